// The loops over one chunk of a row, whose values a formula gives.
//
// No loop passes the end of a chunk that fills a vector: its last vector overlaps the one before.
#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <functional>

#include "cpu/rows/task.hpp"
#include "cpu/simd/rows/formulas.hpp"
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
  const auto own = formula.from(first);
  alignas(vector_bytes) A values[lanes_of<A>];
  WARPFOLD_LANE_LOOP
  for (int lane = 0; lane < lanes_of<A>; ++lane) values[lane] = own[lane];
  return read_vector<A>(values);
}

// The loops that take an address `ahead` also prefetch as many values from there.
template <class A>
WARPFOLD_INLINE void prefetch_value(std::uintptr_t ahead, std::int64_t index) {
  if (ahead != no_prefetch) prefetch(ahead, index * std::int64_t{sizeof(A)});
}

// The last vector is computed first, since `to` may be what the formula reads.
template <class A, class Formula>
WARPFOLD_INLINE void evaluate(const Formula formula, std::int64_t count, A* to, std::uintptr_t ahead) {
  const std::int64_t last = last_vector<A>(count);
  const vector<A> at_end = vector_at<A>(formula, last);
  for (std::int64_t i = 0; i < last; i += lanes_of<A>) {
    prefetch_value<A>(ahead, i);
    write_vector(to + i, vector_at<A>(formula, i));
  }
  write_vector(to + last, at_end);
}

// The first `count` lanes, then `padding`.
template <class A>
WARPFOLD_INLINE vector<A> pad_lanes(vector<A> values, int count, A padding) {
  return lane_numbers<A>() < repeat(static_cast<A>(count)) ? values : repeat(padding);
}

// From `end` on there is -0, which changes no sum.
template <class A, class Formula>
WARPFOLD_INLINE vector<A> vector_or_padding(const Formula& formula, std::int64_t first, std::int64_t end) {
  if (first >= end) return repeat(-A{0});
  const std::int64_t start = lesser(first, last_vector<A>(end));
  const vector<A> values = vector_at<A>(formula, start);
  if (first + lanes_of<A> <= end) return values;
  return pad_lanes<A>(drop_first<A>(values, static_cast<int>(first - start)), static_cast<int>(end - first),
                      -A{0});
}

// NaN on the left is left out.
template <class A>
WARPFOLD_INLINE vector<A> higher_lanes(vector<A> values, vector<A> peaks) {
  return values > peaks ? values : peaks;
}

template <class A>
WARPFOLD_INLINE A peak_of(const A* values, std::int64_t count) {
  constexpr int lanes = lanes_of<A>;
  const vector<A> none = repeat(-infinity<A>);
  const vector<A> at_end = count < lanes
                               ? pad_lanes<A>(read_vector<A>(values), static_cast<int>(count), -infinity<A>)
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

// Two levels of the tree.
template <class A>
WARPFOLD_INLINE vector<A> add_fours(const vector<A> (&four)[4]) {
  return add_neighbours<A>(add_neighbours<A>(four[0], four[1]), add_neighbours<A>(four[2], four[3]));
}

// Climbs the tree over some vectors of partials and one more, until one vector is left. It overwrites them.
template <class A>
WARPFOLD_INLINE vector<A> join_partials(A* partials, std::int64_t vectors, vector<A> last) {
  constexpr int lanes = lanes_of<A>;
  for (; vectors > 0; vectors /= 2) {
    last = vectors % 2 != 0 ? add_neighbours<A>(read_vector<A>(partials + (vectors - 1) * lanes), last)
                            : add_neighbours<A>(last, repeat(-A{0}));
    for (std::int64_t i = 0; i < vectors / 2 * lanes; i += lanes)
      write_vector(partials + i, add_neighbours<A>(read_vector<A>(partials + 2 * i),
                                                   read_vector<A>(partials + 2 * i + lanes)));
  }
  return last;
}

// The terms of one sum. `partials` has room for a quarter as many.
template <class A, class Formula>
struct summand {
  Formula formula;
  A* partials;
  std::uintptr_t ahead;

  // Takes the four vectors from `first` on.
  WARPFOLD_INLINE void add_step(std::int64_t first) const {
    vector<A> four[4];
    WARPFOLD_UNROLL
    for (int k = 0; k < 4; ++k) {
      prefetch_value<A>(ahead, first + k * lanes_of<A>);
      four[k] = vector_at<A>(formula, first + k * lanes_of<A>);
    }
    write_vector(partials + first / 4, add_fours<A>(four));
  }

  // Takes the last of them, up to four vectors, and gives the sum.
  [[nodiscard]] WARPFOLD_INLINE A finish(std::int64_t first, std::int64_t count) const {
    vector<A> four[4];
    WARPFOLD_UNROLL
    for (int k = 0; k < 4; ++k) {
      prefetch_value<A>(ahead, first + k * lanes_of<A>);
      four[k] = vector_or_padding<A>(formula, first + k * lanes_of<A>, count);
    }
    return tree_over_lanes<A>(join_partials<A>(partials, first / (4 * lanes_of<A>), add_fours<A>(four)));
  }
};

// The tree over `count` terms of each, in one pass. There is at least one term.
template <class A, class... Formulas>
WARPFOLD_INLINE std::array<A, sizeof...(Formulas)> tree_sums(std::int64_t count,
                                                             const summand<A, Formulas>... each) {
  std::int64_t first = 0;
  for (; first + 4 * lanes_of<A> < count; first += 4 * lanes_of<A>) (each.add_step(first), ...);
  return {each.finish(first, count)...};
}

// Gives one of the stacks, which holds `rows` rows, one more. Half of all rows only go on top, and most of
// the others join one subtree.
template <class A, class Formula>
WARPFOLD_INLINE void push_row(const Formula terms, std::int64_t count, const column_stacks& stacks, int stack,
                              std::int64_t rows) {
  const int top = std::countr_one(static_cast<std::uint64_t>(rows));
  A* const sums = stacks.level<A>(stack, top);
  if (top == 0) return evaluate(terms, count, sums, no_prefetch);
  const auto level = [&](int index) { return formulas::stored<A>{stacks.level<A>(stack, index)}; };
  evaluate(formulas::map(std::plus<A>{}, level(0), terms), count, sums, no_prefetch);
  for (int below = 1; below < top; ++below)
    evaluate(formulas::map(std::plus<A>{}, level(below), level(top)), count, sums, no_prefetch);
}

}  // namespace warpfold::detail::cpu::WARPFOLD_TARGET
WARPFOLD_TARGET_END
