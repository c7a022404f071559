// The parts into which a plan divides its values: segments, windows or sorted groups.
#pragma once

#include <cstdint>

#include "plan/reduction_plan.hpp"

namespace warpfold::detail::cpu {

// Segments are the windows that end where the next begins. The plan must have one or the other.
inline window_plan parts_of(const reduction_plan& plan) {
  if (!plan.segments) return plan.windows.value();
  const segment_offsets& offsets = *plan.segments;
  const void* second = static_cast<const char*>(offsets.data) + offsets.stride * (offsets.wide ? 8 : 4);
  return {
      {offsets.data, offsets.stride, offsets.wide}, {second, offsets.stride, offsets.wide}, offsets.count};
}

// The values of all the parts together, for one index of the kept axes.
inline std::int64_t total_length(const reduction_plan& plan) {
  if (plan.segments) return (*plan.segments)[plan.segments->count];
  if (!plan.windows) return index_count(plan.shape.reduced);
  std::int64_t total = 0;
  for (std::int64_t i = 0; i < plan.windows->count; ++i)
    total += plan.windows->ends[i] - plan.windows->begins[i];
  return total;
}

// The axis that the parts cut. For groups it runs along the order, and its strides in the inputs only tell
// how far apart neighbouring positions lie.
inline axis divided_axis(const reduction_plan& plan) {
  return {index_count(plan.shape.reduced), plan.shape.reduced.back().stride};
}

}  // namespace warpfold::detail::cpu
