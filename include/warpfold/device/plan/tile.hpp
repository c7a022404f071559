// The shape of a tile of a strided array: rows x positions x columns.
//
// Positions are logical indices along the reduced or scanned axes. Columns run along the innermost kept axis,
// if its stride is smaller than that of the positions. Rows run along the next kept axis. Each pair of a row
// and a column is one output of a reduction, or one sequence of a scan.
#pragma once

#include <cstdint>
#include <cstdlib>

#include "warpfold/core/layout.hpp"

namespace warpfold::detail {

struct tile_axes {
  axis rows = {1};
  axis columns = {1};
};

// A stride's size for comparison. That of a broadcast axis is the largest.
inline std::uint64_t memory_distance(const axis& along) {
  return static_cast<std::uint64_t>(std::abs(along.stride.input)) - 1;
}

// The index of the axis with the smallest stride.
inline int densest_axis(const per_axis<axis>& axes) {
  int densest = axes.size() - 1;
  for (int i = densest - 1; i >= 0; --i) {
    if (memory_distance(axes[i]) < memory_distance(axes[densest])) densest = i;
  }
  return densest;
}

inline const axis& densest_of(const per_axis<axis>& axes) { return axes[densest_axis(axes)]; }

// Whether neighbouring outputs lie closer together than the steps along `along`.
inline bool outputs_are_closer(const layout& shape, const axis& along) {
  return !shape.kept.empty() && shape.kept.back().stride.input != 0 &&
         shape.kept.back().stride.input < std::abs(along.stride.input);
}

inline tile_axes choose_tile_axes(const layout& shape) {
  tile_axes axes;
  int next = shape.kept.size() - 1;
  if (outputs_are_closer(shape, shape.reduced.back())) axes.columns = shape.kept[next--];
  if (next >= 0) axes.rows = shape.kept[next];
  return axes;
}

struct tile_extents {
  int rows;
  int positions;
  int columns;
  int chunk_shift;  // A thread folds one chunk of an output, which has 2^this positions.

  [[nodiscard]] WARPFOLD_INLINE int chunks() const {
    return ((greater(positions, 1) - 1) >> chunk_shift) + 1;
  }
};

// The distances between a tile's neighbouring rows, positions and columns.
struct tile_steps {
  int row;
  int position;
  int column;

  // From a tile's first element to its last.
  [[nodiscard]] WARPFOLD_INLINE int across(const tile_extents& tile) const {
    return (tile.rows - 1) * row + (tile.positions - 1) * position + (tile.columns - 1) * column;
  }
};

// One tile of an array. Its extents are smaller than the plan's at the array's edges.
struct placed_tile {
  tile_extents extents;
  offset_set origin;  // The offsets of its first output, and of that output's first value.
  std::int64_t first_position;
};

}  // namespace warpfold::detail
