// What the reductions and scans of segments share: subtrees, and the merge path.
//
// The tree counts from the start of a segment, so a segment's full subtrees of 2^k values may start anywhere
// in the array. Divide the array into ranges of the same size. At most one full subtree starts in each
// range, and it is the one that holds the range's last value. The range's number is therefore a slot for
// the subtree's total, found without counting or sorting, and the subtrees of one segment have neighbouring
// slots.
//
// Offsets, orders and windows on the device are unchecked. Whatever is read through them is clamped, so bad
// ones cause no stray access.
#pragma once

#include <cstdint>

#include "warpfold/device/plan/kernel_plan.hpp"

namespace warpfold::detail {

template <class Int>
struct index_range {
  Int start;
  Int stop;

  [[nodiscard]] WARPFOLD_INLINE Int length() const { return stop - start; }

  // Where the subtree of `size` values that holds `position` starts, or -1 unless all of it is in the range.
  [[nodiscard]] WARPFOLD_INLINE Int full_subtree_at(Int position, Int size) const {
    const Int first = start + ((position - start) & -size);
    return position >= start && first + size <= stop ? first : -1;
  }
};

// Groups and windows are segments too, whose positions lead to the input's through one of these two arrays.
struct segment_map {
  // The segments cut this list of positions. They need not cover it.
  index_array order = {};
  // The segments are windows laid end to end, and these are their places in the input.
  index_array begins = {};

  [[nodiscard]] WARPFOLD_INLINE bool exists() const { return order.exists() || begins.exists(); }
};

// The segments of `length` values, seen as subtrees of 2^subtree_shift.
struct segmented_axis {
  segment_offsets offsets;
  std::int64_t length;
  int subtree_shift;
  segment_map map = {};
  std::int64_t input_length = 0;  // Only for a map.

  // Only the device knows the total length of windows, so the planner gives the most that it has slots for.
  // This finds the true length, and makes the subtrees large enough for the same slots.
  WARPFOLD_INLINE void measure_windows() {
    if (!map.begins.exists()) return;
    const std::int64_t slots = length >> subtree_shift;
    length = greater<std::int64_t>(offsets[offsets.count], 0);
    WARPFOLD_ROLLED
    while ((length >> subtree_shift) > slots) ++subtree_shift;
  }

  // How far a window lies from its segment.
  [[nodiscard]] WARPFOLD_INLINE std::int64_t window_shift(std::int64_t segment) const {
    return map.begins.exists() ? clamp<std::int64_t>(map.begins[segment], 0, input_length) - offsets[segment]
                               : 0;
  }

  // The input's positions for `count` of the segments' from `start` on. The last of them fills the array.
  template <int N>
  WARPFOLD_INLINE void find_positions(std::int64_t (&positions)[N], std::int64_t start, int count) const {
    const auto read_order = [&](const auto* order) {
      order += start * map.order.stride;
      WARPFOLD_UNROLL
      for (int k = 0; k < N; ++k) {
        const std::uint64_t position = order[lesser(k, count - 1) * map.order.stride];
        positions[k] = static_cast<std::int64_t>(lesser<std::uint64_t>(position, input_length - 1));
      }
    };
    if (!map.order.exists()) {
      WARPFOLD_UNROLL
      for (int k = 0; k < N; ++k) positions[k] = start + lesser(k, count - 1);
    } else if (map.order.wide) {
      read_order(static_cast<const std::uint64_t*>(map.order.data));
    } else {
      read_order(static_cast<const std::uint32_t*>(map.order.data));
    }
  }

  [[nodiscard]] WARPFOLD_INLINE std::int64_t position_of(std::int64_t own) const {
    std::int64_t found[1];
    find_positions(found, own, 1);
    return found[0];
  }

  [[nodiscard]] WARPFOLD_INLINE std::int64_t subtree() const { return std::int64_t{1} << subtree_shift; }
  [[nodiscard]] WARPFOLD_INLINE std::int64_t offset(std::int64_t index) const {
    return clamp<std::int64_t>(offsets[index], 0, length);
  }
  [[nodiscard]] WARPFOLD_INLINE index_range<std::int64_t> bounds(std::int64_t segment) const {
    const std::int64_t start = offset(segment);
    return {start, greater(start, offset(segment + 1))};
  }
};

// The merge path lists the values and the segment ends in order, and tiles divide it evenly. On that path the
// end of a segment counts as this many values.
inline constexpr int segment_end_weight = 2;

// The point of the merge path at which a tile starts.
struct tile_start {
  std::int64_t segment;  // The segments before this one end in earlier tiles.
  std::int64_t position;
  std::int64_t values_before;  // Those of `segment` that lie in earlier tiles.

  // The same for any segment of the tile, counted from its first.
  [[nodiscard]] WARPFOLD_INLINE std::int64_t values_before_in(int own_segment) const {
    return own_segment == 0 ? values_before : 0;
  }
};

struct merge_path {
  int tile_length;  // The distance along the path from one tile to the next.
  std::int64_t tiles;

  merge_path() = default;
  merge_path(std::int64_t length, std::int64_t segments, int distance)
      : tile_length(distance), tiles((length + segments * segment_end_weight) / distance + 1) {}

  // The entries of a tile's table of segment bounds.
  [[nodiscard]] WARPFOLD_INLINE int max_bounds() const { return tile_length / segment_end_weight + 4; }

  // The most segments of over `length` values that can end in a tile.
  [[nodiscard]] int max_segments_longer_than(int length) const {
    return tile_length / (length + 1 + segment_end_weight) + 4;
  }
};

// The start of every tile, and the end of the last.
inline workspace_array reserve_tile_starts(std::int64_t tiles, workspace_layout& workspace) {
  return workspace.reserve(workspace_region::data, (tiles + 1) * std::int64_t{sizeof(tile_start)});
}

}  // namespace warpfold::detail
