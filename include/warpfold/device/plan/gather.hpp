// The order in which a block's threads gather a tile; see load/gather.cuh. A unit is the piece that a thread
// locates and copies at once, and is usually 1 to 16 contiguous bytes.
//
// The positions of a tile's row are cut into lines of equal length. Neighbouring lanes take the same unit of
// neighbouring lines. Usually a line is a single unit, so the lanes follow the logical order. In a transposed
// array a line is a whole logical row, so that neighbouring lanes still read neighbouring addresses.
#pragma once

#include "warpfold/core/divider.hpp"

namespace warpfold::detail {

inline constexpr int gather_batch = 4;

// Where the first unit of a thread's batch lies in the tile.
struct gather_place {
  int row;
  int position;  // It may lie outside the tile.
  int across;    // Among the units of that position's columns.
};

class gather_order {
 public:
  struct sizes {
    int line_length;   // In positions.
    int unit_length;   // In positions.
    int units_across;  // The units that cover the columns of one position.
  };

  gather_order() = default;

  gather_order(const sizes& of, int rows, int positions, int threads)
      : line_length_(of.line_length),
        line_step_(lesser(of.line_length, greater(positions, 1))),
        unit_length_(of.unit_length),
        units_across_(of.units_across) {
    // A tile starts at 0 or at a multiple of its length, which is then a power of two. So it can start within
    // a line only if the line's length is not a power of two, or exceeds the tile's.
    const bool is_whole = line_step_ % of.line_length == 0 && floor_power(line_step_) == line_step_;
    spacing_ = divider<int>(ceil_div(ceil_div(positions, line_step_) + (is_whole ? 0 : 1), gather_batch));
    batches_ = divider<int>(spacing_.value() * ceil_div(line_step_, unit_length_) * of.units_across);
    row_groups_ = clamp(threads / greater(batches_.value(), 1), 1, rows);
  }

  // The number of batches in the first `row_groups()` rows. A thread locates a batch once, and then copies it
  // from every `row_groups()`-th row.
  [[nodiscard]] WARPFOLD_INLINE int count() const { return batches_.value() * row_groups_; }
  [[nodiscard]] WARPFOLD_INLINE int row_groups() const { return row_groups_; }

  // The positions from one unit of a batch to the next.
  [[nodiscard]] WARPFOLD_INLINE int step() const { return spacing_.value() * line_step_; }

  // Where the first line starts in a tile. That is at or before its first position.
  [[nodiscard]] WARPFOLD_INLINE int first_line(int first_position) const {
    const int left = line_length_.value() - line_length_.divide(first_position).remainder;
    return lesser(left, line_step_) - line_step_;
  }

  [[nodiscard]] WARPFOLD_INLINE gather_place place(int number, int first_line) const {
    const division<int> by_row = batches_.divide(number);
    const division<int> by_column = units_across_.divide(by_row.remainder);
    const division<int> by_line = spacing_.divide(by_column.quotient);
    return {by_row.quotient, first_line + by_line.remainder * line_step_ + by_line.quotient * unit_length_,
            by_column.remainder};
  }

 private:
  divider<int> line_length_;
  int line_step_;  // A line that is longer than the tile counts as only that long.
  int unit_length_;
  divider<int> units_across_;
  divider<int> spacing_;  // The lines from one unit of a batch to the next.
  divider<int> batches_;  // Of a row.
  int row_groups_;
};

}  // namespace warpfold::detail
