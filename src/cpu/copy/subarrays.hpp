// Splits a range of row-major indices into rectangular subarrays, each of which is one strided copy.
#pragma once

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <span>

#include "cpu/kernels.hpp"

namespace warpfold::detail::cpu {

using axis_span = std::span<const axis>;

// One array's strides, such as &offset_set::input.
using array_choice = std::int64_t offset_set::*;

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

  [[nodiscard]] bool is_contiguous(array_choice array) const {
    return axes.back().stride.*array == 1 && is_straight();
  }
};

// Broadcast axes go first.
void sort_by_falling_stride(std::span<axis> axes, array_choice array);

// The axes from the slowest in the input to the fastest. Their output strides are replaced by their steps in
// the row-major index that they had.
per_axis<axis> in_memory_order(axis_span axes);

// Stands in where a list of axes is empty.
inline constexpr axis unit_axis[] = {{1, {}}};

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
};

// Calls `visit(at, place, outer, inner)` for each copy of two axes that a subarray takes. `at` is its offset
// in the array and `place` that in the buffer.
template <class Visit>
void for_each_copy(const subarray& whole, const Visit& visit) {
  const copy_plan plan(whole);
  for_each_offset({plan.rest.begin(), plan.rest.end()}, whole.from, whole.to,
                  [&](std::int64_t at, std::int64_t place) { visit(at, place, plan.outer, plan.inner); });
}

// Calls `visit(subarray)` for each subarray of a matrix, whose rows start `pitch` apart in the buffer.
template <class Visit>
void for_each_subarray(const offset_set& origin, const index_range& rows, const index_range& columns,
                       array_choice array, std::int64_t pitch, const Visit& visit) {
  subarray slab;
  slab.from = origin.*array;
  for_each_subarray(rows, array, pitch, slab,
                    [&] { for_each_subarray(columns, array, 1, slab, [&] { visit(slab); }); });
}

// The copies of two axes that such a matrix takes.
template <class Visit>
void for_each_copy(const offset_set& origin, const index_range& rows, const index_range& columns,
                   array_choice array, std::int64_t pitch, const Visit& visit) {
  if (rows.is_straight() && columns.is_straight()) {
    const std::int64_t at = origin.*array + rows.start().*array + columns.start().*array;
    const copy_axis outer{rows.count, rows.axes.back().stride.*array, pitch};
    const copy_axis inner{columns.count, columns.axes.back().stride.*array, 1};
    const bool one_row = outer.to == inner.extent && outer.from == inner.extent * inner.from;
    return one_row ? visit(at, 0, {1, 0, 0}, {outer.extent * inner.extent, inner.from, 1})
                   : visit(at, 0, outer, inner);
  }
  for_each_subarray(origin, rows, columns, array, pitch,
                    [&](const subarray& slab) { for_each_copy(slab, visit); });
}

// Whether all those copies have contiguous rows that are long enough for a conversion.
inline bool has_convertible_rows(const index_range& rows, const index_range& columns, array_choice array,
                                 std::int64_t pitch) {
  const bool one_row =
      pitch == columns.count && rows.axes.back().stride.*array == pitch && rows.is_straight();
  return columns.is_contiguous(array) && columns.count * (one_row ? rows.count : 1) >= conversion_step;
}

}  // namespace warpfold::detail::cpu
