// Rewriting lists of axes without changing what they address, for any list of operands.
#pragma once

#include <algorithm>
#include <cstdint>

#include "warpfold/core/layout.hpp"

namespace warpfold::detail {

// Drops axes of extent 1, and joins neighbours that every array steps through as if they were one.
template <class Axis>
void merge_axes(per_axis<Axis>& axes) {
  for (int i = axes.size() - 1; i >= 0; --i) {
    if (axes[i].extent == 1) {
      axes.erase(i);
    } else if (i + 1 < axes.size() && axes[i].stride == axes[i + 1].stride * axes[i + 1].extent) {
      axes[i + 1].extent *= axes[i].extent;
      axes.erase(i);
    }
  }
}

// Makes an axis run the other way. Returns how far that moves the first element of each array.
template <class Axis>
auto turn_round(Axis& turned) {
  const auto moved = turned.stride * (turned.extent - 1);
  turned.stride = turned.stride * -1;
  return moved;
}

// Turns each axis to run forwards through the first operand, and sorts them so that the smallest stride is
// last. Broadcast axes go first. Returns how far that moves the first element of each array.
template <class Axis>
auto sort_into_memory_order(per_axis<Axis>& axes) {
  const auto stride = [](const Axis& each) { return field_of<1>(each.stride, 0); };
  decltype(Axis::stride) moved{};
  for (Axis& each : axes) {
    if (stride(each) < 0) moved = moved + turn_round(each);
  }
  // Subtracting 1 from an unsigned stride makes 0 the largest.
  const auto outer = [&](const Axis& a, const Axis& b) {
    return static_cast<std::uint64_t>(stride(a)) - 1 > static_cast<std::uint64_t>(stride(b)) - 1;
  };
  // An insertion sort: it is stable, and std::stable_sort would allocate.
  for (Axis* next = axes.begin(); next != axes.end(); ++next)
    std::rotate(std::upper_bound(axes.begin(), next, *next, outer), next, next + 1);
  return moved;
}

}  // namespace warpfold::detail
