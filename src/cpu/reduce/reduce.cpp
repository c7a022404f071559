#include "cpu/backend.hpp"

#include <algorithm>

#include "cpu/groups/groups.hpp"
#include "cpu/reduce/axes.hpp"
#include "cpu/reduce/segments.hpp"
#include "cpu/runtime/float_environment.hpp"
#include "cpu/runtime/scratch.hpp"

namespace warpfold::detail::cpu {

namespace {

void run(const reduction_plan& plan, const job& call) {
  if (plan.segments || plan.windows) return reduce_segments(call, plan);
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
  if (plan.results.op != reduction::norm || plan.results.measure != magnitude_kind::none ||
      plan.leaves_values_out())
    return run(plan, call);
  const reduction_kernels plain = simd.plain_norm(plan);
  job plain_norm(plan, simd, plain);
  plain_norm.is_plain_norm = true;
  if (plain.pack_bytes < kernels.pack_bytes) call.plain_norm = &plain_norm;
  run(plan, call);
}

// Two inputs of different types are both read as the accumulator.
reduction_kernels choose_kernels(const reduction_plan& plan, const target& simd) {
  if (plan.partner_type == plan.input_type) return simd.kernels(plan);
  reduction_plan converted = plan;
  converted.input_type = converted.partner_type =
      plan.results.type == dtype::float64 ? dtype::float64 : dtype::float32;
  return simd.kernels(converted);
}

void reduce_values(const reduction_plan& plan, const target& simd) {
  const reduction_kernels kernels = choose_kernels(plan, simd);
  if (plan.shape.kept.size() <= 1 && plan.shape.reduced.size() == 1) return reduce_with(plan, simd, kernels);

  reduction_plan sorted = plan;
  auto& [kept, reduced] = sorted.shape;
  // The plan keeps the order of a float64 sum of small integers, which these kernels do not need.
  if (kernels.order == value_order::any && reduced.size() > 1 && !plan.segments) {
    sort_by_falling_stride({reduced.begin(), reduced.end()}, &offset_set::input);
    merge_axes(reduced);
  }
  if (const std::size_t inner = banded_axes(plan.shape.kept, index_count(reduced), size_of(plan.input_type));
      inner > 0)
    sort_by_falling_stride({kept.begin(), kept.end() - inner}, &offset_set::output);
  reduce_with(sorted, simd, kernels);
}

void reduce_without_labels(const reduction_plan& plan, const target& simd) {
  if (!plan.order.exists() || !gives_indices(plan.results.op)) return reduce_values(plan, simd);
  reduction_plan within_groups = plan;
  within_groups.results.has_empty = false;
  reduce_values(within_groups, simd);
  indices_to_positions(plan);
}

}  // namespace

void reduce(const reduction_plan& plan, const target& simd) {
  const default_float_environment environment;
  prepare_group_output(plan);
  plan.labels ? reduce_by_labels(plan, simd, reduce_without_labels) : reduce_without_labels(plan, simd);
}

}  // namespace warpfold::detail::cpu
