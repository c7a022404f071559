// Splits a range of row-major indices into rectangular subarrays, each of which is one strided copy.
#pragma once

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <span>

#include "cpu/kernels.hpp"

namespace warpfold::detail::cpu {

using axis_span = std::span<const axis>;

// `count` consecutive indices over at least one axis.
struct index_range {
  axis_span axes;
  std::int64_t first;
  std::int64_t count;

  // The offsets of the first index in each operand.
  [[nodiscard]] offset_set start() const {
    offset_set at{};
    std::int64_t index = first;
    for (std::size_t i = axes.size() - 1; i > 0; index /= axes[i--].extent)
      at = at + axes[i].stride * (index % axes[i].extent);
    return at + axes[0].stride * index;
  }

  // Whether only the innermost axis moves.
  [[nodiscard]] bool is_straight() const {
    return axes.size() == 1 || first % axes.back().extent + count <= axes.back().extent;
  }
};

// Stands in where a list of axes is empty.
inline constexpr axis unit_axis[] = {{1, {}}};

// One array's strides, such as &offset_set::input.
using array_choice = std::int64_t offset_set::*;

// The axes of a copy between an array (`from`) and a buffer (`to`), and where it starts in each.
struct subarray {
  std::int64_t from = 0;
  std::int64_t to = 0;
  per_axis<copy_axis> axes;
};

// Splits `range` into the fewest subarrays, and for each calls `visit()` with its axes appended to `into`.
// Consecutive indices lie `step` apart in the buffer.
template <class Visit>
void for_each_subarray(const index_range& range, array_choice array, std::int64_t step, subarray& into,
                       const Visit& visit) {
  const axis_span axes = range.axes;
  for (std::int64_t done = 0; done < range.count;) {
    const std::int64_t index = range.first + done;
    const std::int64_t left = range.count - done;
    // The subarray spans all of each axis after `level`. Together those axes have `inner` indices.
    std::size_t level = axes.size() - 1;
    std::int64_t inner = 1;
    while (level > 0 && inner * axes[level].extent <= left && index % (inner * axes[level].extent) == 0)
      inner *= axes[level--].extent;
    const std::int64_t extent =
        std::min(left / inner, axes[level].extent - index / inner % axes[level].extent);

    const int outer_axes = into.axes.size();
    const std::int64_t from = index_range{axes, index, 1}.start().*array;
    if (extent > 1) into.axes.push_back({extent, axes[level].stride.*array, inner * step});
    for (std::int64_t pitch = inner; ++level < axes.size();) {
      pitch /= axes[level].extent;
      into.axes.push_back({axes[level].extent, axes[level].stride.*array, pitch * step});
    }
    into.from += from;
    into.to += done * step;
    visit();
    into.from -= from;
    into.to -= done * step;
    while (into.axes.size() > outer_axes) into.axes.erase(into.axes.size() - 1);
    done += extent * inner;
  }
}

// Calls `visit(from, to)` with the offsets of each index of `axes`.
template <class Visit>
void for_each_offset(std::span<const copy_axis> axes, std::int64_t from, std::int64_t to,
                     const Visit& visit) {
  if (axes.empty()) return visit(from, to);
  for (std::int64_t i = 0; i < axes[0].extent; ++i)
    for_each_offset(axes.subspan(1), from + i * axes[0].from, to + i * axes[0].to, visit);
}

// A subarray's axes, divided into the two that a copy function loops over and the rest.
struct copy_plan {
  copy_axis inner{1, 1, 1};
  copy_axis outer{1, 0, 0};
  per_axis<copy_axis> rest;

  explicit copy_plan(const subarray& whole);

  // Whether the copy transposes: the array's fastest axis is `outer`, and the buffer's is `inner`.
  [[nodiscard]] bool crosses() const {
    return outer.extent > 1 && outer.from != 0 && std::abs(outer.from) < std::abs(inner.from);
  }
};

}  // namespace warpfold::detail::cpu
