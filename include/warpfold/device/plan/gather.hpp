// The order in which a block's threads take the units of a tile that load/gather.cuh copies piece by piece.
//
// A row's positions are cut into lines. Neighbouring lanes take the same unit of neighbouring lines, and a
// thread takes that unit of a few lines at once. Usually a line is one unit, so lanes follow the logical
// order. Where that runs against memory, a line is a whole logical row, and lanes follow memory instead.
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
    int line_length;  // In positions, as is the next.
    int unit_length;
    int units_across;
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

  // The batches of the first few rows. Each is copied again from every `row_groups()`-th row after its own.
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
