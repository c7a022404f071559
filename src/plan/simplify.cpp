#include "plan/simplify.hpp"

#include <algorithm>
#include <cstdint>

namespace warpfold::detail {

void merge_axes(per_axis<axis>& axes) {
  for (int i = axes.size() - 1; i >= 0; --i) {
    if (axes[i].extent == 1) {
      axes.erase(i);
    } else if (i + 1 < axes.size() && axes[i].stride == axes[i + 1].stride * axes[i + 1].extent) {
      axes[i + 1].extent *= axes[i].extent;
      axes.erase(i);
    }
  }
}

offset_set turn_round(axis& turned) {
  const offset_set moved = turned.stride * (turned.extent - 1);
  turned.stride = turned.stride * -1;
  return moved;
}

offset_set sort_into_memory_order(per_axis<axis>& axes) {
  offset_set moved{};
  for (axis& each : axes) {
    if (each.stride.input < 0) moved = moved + turn_round(each);
  }
  // Less one and unsigned, a stride of 0 is the largest.
  const auto rank = [](const axis& each) { return static_cast<std::uint64_t>(each.stride.input) - 1; };
  // An insertion sort: stable, and std::stable_sort would allocate.
  const auto outer = [&](const axis& a, const axis& b) { return rank(a) > rank(b); };
  for (axis* next = axes.begin(); next != axes.end(); ++next) {
    std::rotate(std::upper_bound(axes.begin(), next, *next, outer), next, next + 1);
  }
  return moved;
}

}  // namespace warpfold::detail
