// The loops over one chunk of a row. A formula gives the chunk's values: `formula(first, lane)` is the one at
// `first + lane`. It is scalar code, which the compiler turns into vectors.
//
// No loop passes the end of a chunk that fills a vector: its last vector overlaps the one before.
#pragma once

#include <bit>
#include <cstdint>

#include "cpu/rows/task.hpp"
#include "cpu/simd/shuffles.hpp"

WARPFOLD_TARGET_BEGIN
namespace warpfold::detail::cpu::WARPFOLD_TARGET {

template <class A>
inline constexpr int lanes_of = vector_bytes / sizeof(A);

// Where the vector that ends at `end` starts.
template <class A>
WARPFOLD_INLINE std::int64_t last_vector(std::int64_t end) {
  return greater<std::int64_t>(end - lanes_of<A>, 0);
}

template <class A, class Formula>
WARPFOLD_INLINE vector<A> vector_at(const Formula& formula, std::int64_t first) {
  alignas(vector_bytes) A values[lanes_of<A>];
  WARPFOLD_LANE_LOOP
  for (int lane = 0; lane < lanes_of<A>; ++lane) values[lane] = formula(first, lane);
  return read_vector<A>(values);
}

// Writes the values from `begin` to `end`, the first of them at `to`. The last vector is computed first,
// since `to` may be what the formula reads. If there is less than a vector, that one starts before `to`.
template <class A, class Formula>
[[gnu::flatten]] void evaluate(const Formula formula, std::int64_t begin, std::int64_t end, A* to) {
  const std::int64_t last = last_vector<A>(end);
  const vector<A> at_end = vector_at<A>(formula, last);
  for (std::int64_t i = begin; i < last; i += lanes_of<A>)
    write_vector(to + (i - begin), vector_at<A>(formula, i));
  write_vector(to + (last - begin), at_end);
}

// The vector at `first` of `count` values, with `padding` after their end.
template <class A>
WARPFOLD_INLINE vector<A> read_padded(const A* values, int first, int count, A padding) {
  if (first >= count) return repeat(padding);
  return lane_numbers<A>() < repeat(static_cast<A>(count - first)) ? read_vector<A>(values + first)
                                                                   : repeat(padding);
}

// NaN on the left is left out.
template <class A>
WARPFOLD_INLINE vector<A> higher_lanes(vector<A> values, vector<A> peaks) {
  return values > peaks ? values : peaks;
}

template <class A>
A peak_of(const A* values, std::int64_t count) {
  constexpr int lanes = lanes_of<A>;
  const vector<A> none = repeat(-infinity<A>);
  const vector<A> at_end = count < lanes ? read_padded(values, 0, static_cast<int>(count), -infinity<A>)
                                         : read_vector<A>(values + count - lanes);
  vector<A> peaks[4] = {higher_lanes<A>(at_end, none), none, none, none};
  std::int64_t i = 0;
  for (; i + 4 * lanes <= count; i += 4 * lanes) {
    WARPFOLD_UNROLL
    for (int k = 0; k < 4; ++k) peaks[k] = higher_lanes<A>(read_vector<A>(values + i + k * lanes), peaks[k]);
  }
  for (; i + lanes < count; i += lanes) peaks[0] = higher_lanes<A>(read_vector<A>(values + i), peaks[0]);
  const vector<A> all =
      higher_lanes<A>(higher_lanes<A>(peaks[0], peaks[1]), higher_lanes<A>(peaks[2], peaks[3]));
  return combine_lanes<higher_lanes<A>>(all)[0];
}

// The sums of neighbouring lanes: those of `left`, then those of `right`.
template <class A>
WARPFOLD_INLINE vector<A> add_neighbours(vector<A> left, vector<A> right) {
  alignas(vector_bytes) A parts[4][lanes_of<A>];
  write_vector(parts[0], left);
  write_vector(parts[1], right);
  unzip_vectors(parts[0], parts[1], parts[2], parts[3]);
  return read_vector<A>(parts[2]) + read_vector<A>(parts[3]);
}

template <class A, int Bytes = sizeof(A)>
WARPFOLD_INLINE A tree_over_lanes(vector<A> values) {
  if constexpr (Bytes == vector_bytes) {
    return values[0];
  } else {
    return tree_over_lanes<A, 2 * Bytes>(values + swap_pairs<Bytes>(values));
  }
}

// The tree over `count` values, whose last vector is read whole. Each pass climbs two levels, and leaves its
// sums in `partials`, which may be `values`. Padding with -0 changes no sum.
template <class A>
A tree_sum(const A* values, int count, A* partials) {
  constexpr int lanes = lanes_of<A>;
  for (; count > lanes; count = ceil_div(count, 4), values = partials) {
    int i = 0;
    vector<A> four[4];
    for (; i + 4 * lanes <= count; i += 4 * lanes) {
      WARPFOLD_UNROLL
      for (int k = 0; k < 4; ++k) four[k] = read_vector<A>(values + i + k * lanes);
      write_vector(partials + i / 4, add_neighbours<A>(add_neighbours<A>(four[0], four[1]),
                                                       add_neighbours<A>(four[2], four[3])));
    }
    if (i == count) continue;
    WARPFOLD_UNROLL
    for (int k = 0; k < 4; ++k) four[k] = read_padded(values, i + k * lanes, count, -A{0});
    write_vector(partials + i / 4,
                 add_neighbours<A>(add_neighbours<A>(four[0], four[1]), add_neighbours<A>(four[2], four[3])));
  }
  return tree_over_lanes<A>(read_padded(values, 0, count, -A{0}));
}

// Gives one of the stacks, which holds `rows` rows, one more.
template <class A, class Formula>
[[gnu::flatten]] void push_row(const Formula terms, std::int64_t count, const column_stacks& stacks,
                               int stack, std::int64_t rows) {
  const int top = std::countr_one(static_cast<std::uint64_t>(rows));
  const std::int64_t pitch = stacks.level_bytes / std::int64_t{sizeof(A)};
  A* const levels = stacks.level<A>(stack, 0);
  const std::int64_t last = last_vector<A>(count);
  for (std::int64_t next = 0; next < count; next += lanes_of<A>) {
    const std::int64_t i = lesser(next, last);
    vector<A> sums = vector_at<A>(terms, i);
    for (int level = 0; level < top; ++level) sums = read_vector<A>(levels + level * pitch + i) + sums;
    write_vector(levels + top * pitch + i, sums);
  }
}

}  // namespace warpfold::detail::cpu::WARPFOLD_TARGET
WARPFOLD_TARGET_END
