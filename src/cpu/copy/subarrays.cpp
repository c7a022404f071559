#include "cpu/copy/subarrays.hpp"

#include <cstdlib>
#include <utility>

#include "cpu/tuning.hpp"

namespace warpfold::detail::cpu {

// Subtracting 1 from an unsigned stride makes 0 the largest.
void sort_by_falling_stride(std::span<axis> axes, array_choice array) {
  const auto key = [&](const axis& each) {
    return static_cast<std::uint64_t>(std::abs(each.stride.*array)) - 1;
  };
  for (auto next = axes.begin(); next != axes.end(); ++next)
    std::iter_swap(next, std::ranges::max_element(next, axes.end(), {}, key));
}

per_axis<axis> in_memory_order(axis_span axes) {
  per_axis<axis> sorted;
  for (const axis& each : axes) {
    for (axis& outer : sorted) outer.stride.output *= each.extent;
    sorted.push_back(each);
    sorted.back().stride.output = 1;
  }
  sort_by_falling_stride({sorted.begin(), sorted.end()}, &offset_set::input);
  return sorted;
}

copy_plan::copy_plan(const subarray& whole) {
  for (const copy_axis& next : whole.axes) {
    const bool continues = !rest.empty() && rest.back().from == next.from * next.extent &&
                           rest.back().to == next.to * next.extent;
    if (continues) {
      rest.back() = {rest.back().extent * next.extent, next.from, next.to};
    } else {
      rest.push_back(next);
    }
  }
  if (!rest.empty() && rest.back().to == 1) {
    inner = rest.back();
    rest.erase(rest.size() - 1);
  }
  if (rest.empty()) return;

  // An axis that is faster in the array than `inner` must be walked with it, or its cache lines are fetched
  // many times. Failing that, the fastest long axis keeps the reads close, and the longest makes for the
  // fewest calls.
  const auto rank = [this](const copy_axis& each) {
    const std::int64_t stride = std::abs(each.from);
    if (stride != 0 && stride < std::abs(inner.from)) return std::pair(0, stride);
    return each.extent >= tuning::min_copied_rows ? std::pair(1, stride) : std::pair(2, -each.extent);
  };
  const copy_axis* best = std::ranges::min_element(rest, {}, rank);
  outer = *best;
  rest.erase(static_cast<int>(best - rest.begin()));
}

}  // namespace warpfold::detail::cpu
