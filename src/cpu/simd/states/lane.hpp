// What one lane computes. Each function has a general form, which is the operator's own, and cheaper ways to
// the same bits for the operators that would otherwise fall behind memory.
#pragma once

#include <bit>
#include <concepts>
#include <cstdint>
#include <type_traits>

#include "cpu/simd/states/traits.hpp"

namespace warpfold::detail::cpu {

// As a cast, which has no vector instruction before AVX-512. Each half converts exactly, so only their sum
// rounds.
template <std::integral T>
  requires(sizeof(T) == 8)
WARPFOLD_INLINE double to_double(T value) {
  constexpr std::uint64_t bias = std::signed_integral<T> ? std::uint64_t{1} << 63 : 0;
  const std::uint64_t bits = static_cast<std::uint64_t>(value) ^ bias;
  const auto high = bit_cast<double>(bits >> 32 | std::bit_cast<std::uint64_t>(0x1p84));
  const auto low = bit_cast<double>((bits & 0xffffffff) | std::bit_cast<std::uint64_t>(0x1p52));
  return (high - (0x1p84 + 0x1p52 + bias)) + low;
}

// `combine`, for subtrees that have equally many values, where `left` has the earlier ones.
template <class Op, class State>
WARPFOLD_INLINE State combine_equal_sizes(const Op& op, const State& left, const State& right) {
  return op.combine(left, right);
}

// Constant weights let the compiler drop the general case, and its division.
template <class Op, class State>
  requires requires(State state) { state.weight; }
WARPFOLD_INLINE State combine_equal_sizes(const Op& op, const State& left, const State& right) {
  const State total =
      op.combine({left.pivot, left.mean, left.variance, 1}, {right.pivot, right.mean, right.variance, 1});
  return {total.pivot, total.mean, total.variance, left.weight + right.weight};
}

// The variance of 64-bit integers, whose distances it converts in vectors. Only the distance between two
// pivots matters, so the left one can stand at 0.
template <class T>
struct wide_integer_var : ops::var<double, T> {
  using state = typename ops::var<double, T>::state;

  [[nodiscard]] WARPFOLD_INLINE state combine(state left, state right) const {
    const std::uint64_t up = static_cast<std::uint64_t>(right.pivot) - static_cast<std::uint64_t>(left.pivot);
    const bool falls = right.pivot < left.pivot;
    const double magnitude = to_double(falls ? 0 - up : up);
    const auto total = ops::var<double>{}.combine(
        {0, left.mean, left.variance, left.weight},
        {falls ? -magnitude : magnitude, right.mean, right.variance, right.weight});
    return {left.weight == 0 ? right.pivot : left.pivot, total.mean, total.variance, total.weight};
  }
};

// The operator that runs in place of `Op` on values of type V. Comparisons need be no wider than those.
template <class Op, class V>
struct adapted : std::type_identity<Op> {};
template <class Wide, class V>
struct adapted<ops::minmax<Wide>, V> : std::type_identity<ops::minmax<V>> {};
template <class Wide, class V>
struct adapted<arg_extreme<Wide>, V> : std::type_identity<arg_extreme<V>> {};
template <std::integral T>
struct adapted<ops::var<double, T>, T> : std::type_identity<wide_integer_var<T>> {};

}  // namespace warpfold::detail::cpu
