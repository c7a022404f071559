// What one lane computes. Each function has a general form, which is the operator's own, and cheaper ways to
// the same bits for the operators that would otherwise fall behind memory.
#pragma once

#include <bit>
#include <concepts>
#include <cstdint>

#include "cpu/simd/traits.hpp"
#include "warpfold/ops/tree.hpp"

namespace warpfold::detail::cpu {

// `combine`, for subtrees that have equally many values, where `left` has the earlier ones.
template <class Op, class State>
WARPFOLD_INLINE State combine_equal_sizes(const Op& op, const State& left, const State& right) {
  return op.combine(left, right);
}

// Constant weights let the compiler drop the general case, and its division.
template <class A, class Pivot, class State>
WARPFOLD_INLINE State combine_equal_sizes(const ops::var<A, Pivot>& op, const State& left,
                                          const State& right) {
  const State total =
      op.combine({left.pivot, left.mean, left.variance, 1}, {right.pivot, right.mean, right.variance, 1});
  return {total.pivot, total.mean, total.variance, left.weight + right.weight};
}

// `left` has the earlier indices, so it wins a tie without comparing them.
template <class V, class State>
WARPFOLD_INLINE State combine_equal_sizes(const arg_extreme<V>& op, const State& left, const State& right) {
  const bool right_wins = op.beats(right.key, left.key);
  return {right_wins ? right.key : left.key, right_wins ? right.index : left.index};
}

// N items, whose indices are `first`, `first + Step`, ...
template <int N, int Step, class Op, class Item>
WARPFOLD_INLINE state_of<Op> fold_lane(const Op& op, const Item* items, std::int64_t first) {
  static_assert(Step == 1 || order_free<Op>);
  return fold_values<N>(op, items, first);
}

template <class V>
struct contender {
  V key;
  lane_number<V> index;
};

// A tree, since each comparison of a chain would wait for the one before.
template <int N, int Step, int First = 0, class V>
WARPFOLD_INLINE contender<V> tournament(const arg_extreme<V>& op, const V* values) {
  if constexpr (N == 1) {
    return {op.key(values[First]), First * Step};
  } else {
    return combine_equal_sizes(op, tournament<N / 2, Step, First>(op, values),
                               tournament<N / 2, Step, First + N / 2>(op, values));
  }
}

template <int N, int Step, class V>
WARPFOLD_INLINE state_of<arg_extreme<V>> fold_lane(const arg_extreme<V>& op, const V* values,
                                                   std::int64_t first) {
  const contender<V> best = tournament<N, Step>(op, values);
  return {best.key, first + best.index};
}

// Reorders the bits of a float so that they compare as integers do, with -0 below +0. It is its own inverse.
template <std::signed_integral Word>
WARPFOLD_INLINE Word sortable(Word bits) {
  return bits ^ ((bits >> (8 * sizeof(Word) - 1)) & highest<Word>);
}

// IEEE 754's minimum takes a CPU four instructions, and that of integers one. As integers, NaNs lie at both
// ends.
template <int N, int Step, std::floating_point V>
  requires(N > 2)
WARPFOLD_INLINE state_of<ops::minmax<V>> fold_lane(const ops::minmax<V>& /*op*/, const V* values,
                                                   std::int64_t first) {
  using word = lane_number<V>;
  word keys[N];
  WARPFOLD_UNROLL
  for (int k = 0; k < N; ++k) keys[k] = sortable(std::bit_cast<word>(values[k]));
  const auto range = fold_values<N>(ops::minmax<word>{}, keys, first);
  const auto low = std::bit_cast<V>(sortable(range.min));
  const auto high = std::bit_cast<V>(sortable(range.max));
  return {is_nan(high) ? high : low, is_nan(low) ? low : high};
}

}  // namespace warpfold::detail::cpu
