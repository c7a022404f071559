// Where a block adds up exact terms: the accumulator's words in shared memory, as rows of 16-bit digits.
//
// A cell has 32 bits, the most that shared memory adds in one instruction, so thousands of digits fit in it
// with no carry. Each lane has a column, and so a bank, of its own. The time of an addition then does not
// depend on which rows it goes to, and the speed of a sum does not depend on its data. All warps share the
// one table.
#pragma once

#include <cstdint>

#include "warpfold/device/plan/exact_table.hpp"
#include "warpfold/device/runtime/launch.cuh"
#include "warpfold/exact/format.hpp"
#include "warpfold/warp/shuffle.cuh"

namespace warpfold::detail {

// The values that a column can take before it must be emptied. A value adds at most one digit to a cell, and
// a digit is under 2^20 in magnitude. The margin is there because lanes do not get quite equal numbers of
// values.
inline constexpr int exact_column_capacity = (1 << 11) - 128;

WARPFOLD_DEVICE int own_group(lane_groups groups) { return lane_index() >> groups.shift; }
WARPFOLD_DEVICE int rank_in_group(lane_groups groups) { return lane_index() & (groups.size() - 1); }

template <int Words>
class exact_table {
  static constexpr int columns = warp_size;
  static constexpr int cell_count = exact_table_shape{Words}.cells();
  static constexpr int word_pitch = exact_table_shape{Words}.word_pitch();

 public:
  static constexpr int max_outputs = exact_table_shape{Words}.max_outputs();

  // A barrier must follow.
  WARPFOLD_DEVICE exact_table()
      : column_(ptx::keep(static_cast<int>(__cvta_generic_to_shared(cells() + lane_index())))) {
    WARPFOLD_ROLLED
    for (unsigned i = threadIdx.x; i < cell_count / 4; i += blockDim.x)
      reinterpret_cast<int4*>(cells())[i] = {};
  }

  WARPFOLD_DEVICE void count(int word, int amount) const { atomicAdd(cell(2 * word), amount); }

  // Adds sign * number * 2^(16 row) to the band that starts at word `first`. The number is given in 32-bit
  // words, lowest first, and its last digit takes all the bits that are left.
  template <int Digits, int Size>
  WARPFOLD_DEVICE void add(int first, int row, const std::uint32_t (&number)[Size], int sign = 1) const {
    int* const first_cell = cell(row) + 2 * first * columns;
    WARPFOLD_UNROLL
    for (int i = 0; i < Digits; ++i) {
      std::uint32_t digit = number[i / 2];
      if (i % 2 == 0) {
        if (i < Digits - 1) digit &= 0xffff;
      } else {
        digit =
            i == Digits - 1 && i / 2 + 1 < Size ? __funnelshift_r(digit, number[Size - 1], 16) : digit >> 16;
      }
      atomicAdd(first_cell + i * columns, static_cast<int>(digit) * sign);
    }
  }

  // Empties each group's columns into its words, which start from zero if `is_first`. The whole block must
  // call, between barriers.
  WARPFOLD_DEVICE void flush(lane_groups groups, bool is_first) const {
    groups.size() >= 4 ? flush_by<int4>(groups, is_first) : flush_by<int>(groups, is_first);
  }

  // A group's words. They are not normalised: one value may add 2^36 to a limb.
  [[nodiscard]] WARPFOLD_DEVICE static std::int64_t* words(int group) {
    return reinterpret_cast<std::int64_t*>(cells() + cell_count) + group * word_pitch;
  }

 private:
  WARPFOLD_DEVICE static int* cells() { return dynamic_shared<int>(0); }

  [[nodiscard]] WARPFOLD_DEVICE int* cell(int row) const {
    return static_cast<int*>(
        __cvta_shared_to_generic(static_cast<std::uint32_t>(column_ + row * columns * 4)));
  }

  WARPFOLD_DEVICE static std::int64_t total_of(int cell) { return cell; }
  WARPFOLD_DEVICE static std::int64_t total_of(int4 four) {
    return std::int64_t{four.x} + four.y + four.z + four.w;
  }

  template <class Cells>
  WARPFOLD_DEVICE static void flush_by(lane_groups groups, bool is_first) {
    constexpr int row_length = columns * sizeof(int) / sizeof(Cells);
    const int width = row_length >> groups.count_shift();
    WARPFOLD_ROLLED
    for (int item = static_cast<int>(threadIdx.x); item < Words * groups.count();
         item += static_cast<int>(blockDim.x)) {
      const int word = item >> groups.count_shift();
      const int group = item & (groups.count() - 1);
      Cells* const row = reinterpret_cast<Cells*>(cells()) + 2 * word * row_length + group * width;
      std::int64_t total = is_first ? 0 : words(group)[word];
      WARPFOLD_ROLLED
      for (int i = 0; i < width; ++i) {
        Cells* const cell = row + ((word + i) & (width - 1));  // Each lane starts in another bank.
        total += total_of(cell[0]) + total_of(cell[row_length]) * 0x10000;
        cell[0] = cell[row_length] = {};
      }
      words(group)[word] = total;
    }
  }

  int column_;  // As an address in shared memory, from which a cell's address takes one instruction.
};

}  // namespace warpfold::detail
