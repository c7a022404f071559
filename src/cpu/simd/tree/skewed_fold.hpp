// Reduces runs of values that lie interleaved in memory, as in the total of a transposed matrix, without
// transposing them. Each lane follows one run down the rows. A run may start anywhere in the tree, so a lane
// pairs each even row with the next or with the one before, as the lowest bit of its run's first index says:
//
//   row          -1   0   1   2   3
//   even start       (a   b) (c   d)
//   odd start    (z   a) (b   c)  d       z ends the run before, and d is carried to the next group of rows.
//
// Each further level does the same by the next bit. The operators commute, so only the pairing matters.
#pragma once

#include <concepts>
#include <cstdint>

#include "cpu/simd/masks.hpp"
#include "cpu/simd/states/traits.hpp"
#include "cpu/simd/vector_operators.hpp"

WARPFOLD_TARGET_BEGIN
namespace warpfold::detail::cpu::WARPFOLD_TARGET {

// The rows hold values of type T.
template <class Op, class T>
class skewed_folder {
  using A = state_of<Op>;
  using states = vector<A>;
  using number = lane_number<A>;
  static constexpr int lanes = vector_bytes / sizeof(A);
  static constexpr auto lowest_bits = static_cast<number>(0x0101010101010101);  // Of each byte.
  static constexpr bool paired = std::same_as<Op, ops::dot<A>>;

 public:
  // The last vector overlaps the one before.
  static void fold(const skewed_group& group) {
    const std::int64_t runs = group.runs;
    const auto* carried = static_cast<const A*>(group.carry_in);
    auto* carry = static_cast<A*>(group.carry_out);
    for (std::int64_t next = 0; next < runs; next += lanes) {
      const std::int64_t run = lesser(next, runs - lanes);
      if (group.prefetch_bytes != 0 && (next * sizeof(T)) % cache_line_bytes == 0) prefetch_rows(group, run);
      states nodes[skewed_rows];
      WARPFOLD_UNROLL
      for (int row = 0; row < skewed_rows; ++row) {
        nodes[row] = read_as<A>(static_cast<const T*>(group.values[row]) + run);
        if constexpr (paired) nodes[row] *= read_as<A>(static_cast<const T*>(group.partner[row]) + run);
      }
      const vector<number> starts = read_mask<A>(group.starts + run);
      WARPFOLD_UNROLL
      for (int level = 0; level < skewed_levels; ++level) {
        const vector<number> is_odd = (starts & (lowest_bits << level)) != 0;
        states before = read_vector<A>(carried + level * group.carry_pitch + run);
        const int pairs = skewed_rows >> (level + 1);
        WARPFOLD_UNROLL
        for (int i = 0; i < pairs; ++i) {
          const states after = nodes[2 * i + 1];
          nodes[i] = combine_vectors<Op>(nodes[2 * i], is_odd ? before : after);
          before = after;
        }
        write_vector(carry + level * group.carry_pitch + run, before);
      }
      write_vector(carry + skewed_levels * group.carry_pitch + run, nodes[0]);
    }
  }

 private:
  WARPFOLD_INLINE static void prefetch_rows(const skewed_group& group, std::int64_t run) {
    const std::int64_t ahead = group.prefetch_bytes + run * std::int64_t{sizeof(T)};
#pragma GCC unroll 4
    for (int row = 0; row < skewed_rows; ++row) {
      prefetch(address_of(group.values[row]), ahead);
      if constexpr (paired) prefetch(address_of(group.partner[row]), ahead);
    }
  }
};

}  // namespace warpfold::detail::cpu::WARPFOLD_TARGET
WARPFOLD_TARGET_END
