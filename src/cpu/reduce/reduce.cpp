#include "cpu/backend.hpp"

#include <algorithm>

#include "cpu/reduce/axes.hpp"
#include "cpu/reduce/segments.hpp"
#include "cpu/runtime/float_environment.hpp"
#include "cpu/runtime/scratch.hpp"

namespace warpfold::detail::cpu {

namespace {

void run(const reduction_plan& plan, const job& call) {
  if (plan.segments) return reduce_segments(call, *plan.segments);
  const int threads = call.threads_for(call.whole.outputs * std::max<std::int64_t>(call.whole.length, 1));
  const axes_reduction work(call, call.whole, threads);
  if (call.plain_norm != nullptr && !work.tries_plain_norm()) {
    const axes_reduction plain(*call.plain_norm, call.plain_norm->whole, threads);
    if (plain.run(thread_scratch(std::max(plain.scratch_bytes(), work.scratch_bytes())))) return;
  }
  work.run(thread_scratch(work.scratch_bytes()));
}

void reduce_with(const reduction_plan& plan, const target& simd, const reduction_kernels& kernels) {
  job call(plan, simd, kernels);
  if (plan.results.op != reduction::norm || plan.leaves_values_out()) return run(plan, call);
  const reduction_kernels plain = simd.plain_norm(plan);
  job plain_norm(plan, simd, plain);
  plain_norm.is_plain_norm = true;
  if (plain.pack_bytes < kernels.pack_bytes) call.plain_norm = &plain_norm;
  run(plan, call);
}

}  // namespace

void reduce(const reduction_plan& plan, const target& simd) {
  const default_float_environment environment;
  const reduction_kernels kernels = simd.kernels(plan);
  if (plan.shape.kept.size() <= 1 && plan.shape.reduced.size() == 1) return reduce_with(plan, simd, kernels);

  reduction_plan sorted = plan;
  auto& [kept, reduced] = sorted.shape;
  // The plan keeps the order of a float64 sum of small integers, which these kernels do not need.
  if (kernels.order == value_order::any && reduced.size() > 1) {
    sort_by_falling_stride({reduced.begin(), reduced.end()}, &offset_set::input);
    merge_axes(reduced);
  }
  if (const std::size_t inner = banded_axes(plan.shape.kept, index_count(reduced), size_of(plan.input_type));
      inner > 0)
    sort_by_falling_stride({kept.begin(), kept.end() - inner}, &offset_set::output);
  reduce_with(sorted, simd, kernels);
}

}  // namespace warpfold::detail::cpu
