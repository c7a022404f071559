// Sums: of the values, of their squares and of products. `A` is the accumulator's type.
#pragma once

#include "warpfold/ops/operator.hpp"

namespace warpfold::ops {

template <class A>
struct sum {
  static constexpr bool exactly_associative = std::integral<A>;
  static constexpr bool commutative = true;

  [[nodiscard]] WARPFOLD_INLINE A identity() const { return 0; }
  [[nodiscard]] WARPFOLD_INLINE A neutral() const { return static_cast<A>(-0.0); }  // -0 + +0 would be +0.
  [[nodiscard]] WARPFOLD_INLINE A combine(A left, A right) const { return detail::add(left, right); }
  [[nodiscard]] WARPFOLD_INLINE A finish(A total, std::int64_t /*count*/) const {
    return detail::canonical(total);
  }
};

template <std::floating_point A>
struct mean : sum<A> {
  [[nodiscard]] WARPFOLD_INLINE double finish(A total, std::int64_t count) const {
    return detail::canonical(detail::divide(detail::convert<double>(total), static_cast<double>(count)));
  }
};

template <class A>
struct sum_of_squares : sum<A> {
  template <class T>
  [[nodiscard]] WARPFOLD_INLINE A lift(T value, std::int64_t /*index*/) const {
    const A wide = detail::convert<A>(value);
    return detail::multiply(wide, wide);
  }
};

template <class A>
struct dot : sum<A> {
  template <class T>
  [[nodiscard]] WARPFOLD_INLINE A lift(value_pair<T> values, std::int64_t /*index*/) const {
    return detail::multiply(detail::convert<A>(values.first), detail::convert<A>(values.second));
  }
};

}  // namespace warpfold::ops

namespace warpfold::detail {

template <class A>
inline constexpr bool passes_for_sum<ops::mean<A>> = true;
template <class A>
inline constexpr bool passes_for_sum<ops::sum_of_squares<A>> = true;

// A few dozen small integers, or their products, add up without rounding in any accumulator of 64 bits. So
// they can be added in the narrowest integer that holds them, and converted once.
template <class Narrow, int N, class Term>
WARPFOLD_INLINE Narrow narrow_sum(const Term& term) {
  static_assert(N <= 1024);
  Narrow total = 0;
  WARPFOLD_UNROLL
  for (int i = 0; i < N; ++i) total += term(i);
  return total;
}

template <class T>
WARPFOLD_INLINE auto narrow_product(T a, T b) {
  using product = std::conditional_t<sizeof(T) == 1, std::int32_t, std::int64_t>;
  return static_cast<product>(convert<std::int32_t>(a)) * convert<std::int32_t>(b);
}

template <class A>
  requires(sizeof(A) == 8)
struct shortcut<ops::sum<A>> {
  static constexpr padding pads_with = padding::zero;

  template <int N, integer_of_16_bits_or_fewer T>
  WARPFOLD_INLINE static A fold(const ops::sum<A>& /*op*/, const T* values, std::int64_t /*first*/) {
    return static_cast<A>(
        narrow_sum<std::int32_t, N>([&](int i) { return convert<std::int32_t>(values[i]); }));
  }
};

template <class A>
  requires(sizeof(A) == 8)
struct shortcut<ops::sum_of_squares<A>> {
  static constexpr padding pads_with = padding::zero;

  template <int N, integer_of_16_bits_or_fewer T>
  WARPFOLD_INLINE static A fold(const ops::sum_of_squares<A>& /*op*/, const T* values,
                                std::int64_t /*first*/) {
    const auto term = [&](int i) { return narrow_product(values[i], values[i]); };
    return static_cast<A>(narrow_sum<decltype(term(0)), N>(term));
  }
};

// Not for a float accumulator, where 0 * -1 is -0.
template <>
struct shortcut<ops::dot<std::uint64_t>> {
  static constexpr padding pads_with = padding::zero;

  template <int N, integer_of_16_bits_or_fewer T>
  WARPFOLD_INLINE static std::uint64_t fold(const ops::dot<std::uint64_t>& /*op*/,
                                            const value_pair<T>* values, std::int64_t /*first*/) {
    const auto term = [&](int i) { return narrow_product(values[i].first, values[i].second); };
    return static_cast<std::uint64_t>(narrow_sum<decltype(term(0)), N>(term));
  }
};

}  // namespace warpfold::detail
