// The least and greatest value, held as `V`. NaN wins, and -0 is below +0.
#pragma once

#include "warpfold/ops/operator.hpp"

namespace warpfold::detail {

template <class V, bool Maximum>
struct extreme_value {
  static constexpr bool exactly_associative = true;
  static constexpr bool commutative = true;

  [[nodiscard]] WARPFOLD_INLINE V identity() const { return Maximum ? lowest<V> : highest<V>; }
  [[nodiscard]] WARPFOLD_INLINE V neutral() const { return identity(); }
  [[nodiscard]] WARPFOLD_INLINE V combine(V left, V right) const { return extreme<Maximum>(left, right); }
  [[nodiscard]] WARPFOLD_INLINE V finish(V value, std::int64_t /*count*/) const { return canonical(value); }
};

}  // namespace warpfold::detail

namespace warpfold::ops {

template <class V>
struct min : detail::extreme_value<V, false> {};

template <class V>
struct max : detail::extreme_value<V, true> {};

template <class V>
struct minmax {
  static constexpr bool exactly_associative = true;
  static constexpr bool commutative = true;

  struct state {
    V min;
    V max;
  };

  [[nodiscard]] WARPFOLD_INLINE state identity() const { return {detail::highest<V>, detail::lowest<V>}; }
  [[nodiscard]] WARPFOLD_INLINE state neutral() const { return identity(); }
  template <class T>
  [[nodiscard]] WARPFOLD_INLINE state lift(T value, std::int64_t /*index*/) const {
    return {detail::convert<V>(value), detail::convert<V>(value)};
  }
  [[nodiscard]] WARPFOLD_INLINE state combine(state left, state right) const {
    return {detail::extreme<false>(left.min, right.min), detail::extreme<true>(left.max, right.max)};
  }
  [[nodiscard]] WARPFOLD_INLINE state finish(state range, std::int64_t /*count*/) const {
    return {detail::canonical(range.min), detail::canonical(range.max)};
  }
};

}  // namespace warpfold::ops

namespace warpfold::detail {

template <class V>
struct shortcut<ops::minmax<V>> {
  static constexpr padding pads_with = padding::any_of_the_values;

  // Narrow integers are compared in 32 bits.
  template <int N, class T>
    requires(std::same_as<V, std::int64_t> && sizeof(T) <= 4)
  WARPFOLD_INLINE static auto fold(const ops::minmax<V>& /*op*/, const T* values, std::int64_t /*first*/) {
    const ops::minmax<std::conditional_t<sizeof(T) == 4, T, std::int32_t>> narrow;
    auto range = narrow.lift(values[0], 0);
    WARPFOLD_UNROLL
    for (int i = 1; i < N; ++i) range = narrow.combine(range, narrow.lift(values[i], 0));
    return typename ops::minmax<V>::state{range.min, range.max};
  }
};

}  // namespace warpfold::detail
