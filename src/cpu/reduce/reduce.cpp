#include "cpu/backend.hpp"

#include <algorithm>
#include <cstdlib>
#include <span>

#include "cpu/reduce/axes.hpp"
#include "cpu/reduce/segments.hpp"
#include "cpu/runtime/float_environment.hpp"
#include "cpu/runtime/scratch.hpp"

namespace warpfold::detail::cpu {

namespace {

// Broadcast axes go first: subtracting 1 from an unsigned stride makes 0 the largest.
void sort_by_falling_stride(std::span<axis> axes, array_choice array) {
  const auto key = [&](const axis& each) {
    return static_cast<std::uint64_t>(std::abs(each.stride.*array)) - 1;
  };
  for (auto next = axes.begin(); next != axes.end(); ++next)
    std::iter_swap(next, std::ranges::max_element(next, axes.end(), {}, key));
}

void run(const reduction_plan& plan, const job& call) {
  if (plan.segments) return reduce_segments(call, *plan.segments);
  const axes_reduction work(
      call, call.whole, call.threads_for(call.whole.outputs * std::max<std::int64_t>(call.whole.length, 1)));
  work.run(thread_scratch(work.scratch_bytes()));
}

void reduce_with(const reduction_plan& plan, const target& simd, const reduction_kernels& kernels) {
  job call(plan, simd, kernels);
  if (plan.results.op != reduction::norm || plan.leaves_values_out()) return run(plan, call);
  const reduction_kernels plain = simd.plain_norm(plan);
  const job plain_norm(plan, simd, plain);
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
  if (writes_in_bands(plan.shape.kept, index_count(reduced)))
    sort_by_falling_stride({kept.begin(), kept.end() - 1}, &offset_set::output);
  reduce_with(sorted, simd, kernels);
}

}  // namespace warpfold::detail::cpu
