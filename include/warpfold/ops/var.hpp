// Variance in one pass, without cancellation.
#pragma once

#include "warpfold/ops/sum.hpp"
#ifdef WARPFOLD_HAS_INT128
#include "warpfold/core/quotient.hpp"
#endif

namespace warpfold::detail {

// From the variance over `count` to that over `count - correction`.
WARPFOLD_INLINE double corrected(double variance, std::int64_t count, double correction) {
  if (count == 0) return quiet_nan<double>;
  if (correction == 0) return variance;
  const auto n = static_cast<double>(count);
  return n <= correction ? quiet_nan<double> : multiply(variance, divide(n, subtract(n, correction)));
}

// `value`, or NaN if `other` is infinite or NaN. A product with zero is exact, so fusing changes no bit.
template <class T>
WARPFOLD_INLINE T nan_unless_finite(T value, T other) {
  if constexpr (std::integral<T>) {
    return value;
  } else {
#ifdef __CUDA_ARCH__
    if constexpr (std::same_as<T, float>) {
      return ptx::multiply_add(other, 0, value);
    } else {
      return __fma_rn(other, 0, value);
    }
#else
    return add(multiply(other, T{0}), value);
#endif
  }
}

}  // namespace warpfold::detail

namespace warpfold::ops {

// Each subtree keeps its first value as a pivot, and its mean as a distance from that. A large common offset
// then cancels exactly in the difference of two pivots, and constant data gives exactly 0. It keeps the
// variance, not the sum of squared distances, which would overflow first. Integers too wide for `A` can be
// their own `Pivot`.
//
// An overflow and an infinite value both leave an infinite or NaN variance. The pivot tells them apart: it is
// finite exactly when every value of the subtree is.
template <std::floating_point A, class Pivot = A>
struct var {
  struct state {
    Pivot pivot;
    A mean;
    A variance;
    A weight;  // The count. It only forms ratios, so it may round.
  };

  double correction = 0;

  [[nodiscard]] WARPFOLD_INLINE state identity() const { return {0, 0, 0, 0}; }
  [[nodiscard]] WARPFOLD_INLINE state neutral() const { return identity(); }
  template <class T>
  [[nodiscard]] WARPFOLD_INLINE state lift(T value, std::int64_t /*index*/) const {
    return {detail::convert<Pivot>(value), 0, 0, 1};
  }

  [[nodiscard]] WARPFOLD_INLINE state combine(state left, state right) const {
    using detail::add, detail::multiply;
    if (left.weight == right.weight) return combine_equals(left, right);
    if (left.weight == 0) return right;
    if (right.weight == 0) return left;
    const A gap = gap_between(left, right);
    const A weight = left.weight + right.weight;
    const A inverse = detail::reciprocal(weight);
    const A left_share = multiply(left.weight, inverse);
    const A right_share = multiply(right.weight, inverse);
    const A shift = multiply(gap, right_share);
    const A within = add(multiply(left.variance, left_share), multiply(right.variance, right_share));
    return {detail::nan_unless_finite(left.pivot, right.pivot), add(left.mean, shift),
            add(within, multiply(shift, multiply(gap, left_share))), weight};
  }

  [[nodiscard]] WARPFOLD_INLINE double finish(state moments, std::int64_t count) const {
    return detail::corrected(detail::convert<double>(uncorrected(moments)), count, correction);
  }

  WARPFOLD_INLINE static A uncorrected(state moments) {
    // Among finite values, a NaN is the difference of two distances that overflowed.
    const A variance = detail::is_nan(moments.variance) ? detail::infinity<A> : moments.variance;
    return detail::is_finite(detail::convert<A>(moments.pivot)) ? variance : detail::quiet_nan<A>;
  }

  // Nearly every node of the tree, and the case that needs no division.
  WARPFOLD_INLINE static state combine_equals(state left, state right) {
    using detail::add, detail::multiply;
    const A shift = multiply(gap_between(left, right), A{0.5});
    const A within = multiply(add(left.variance, right.variance), A{0.5});
    return {detail::nan_unless_finite(left.pivot, right.pivot), add(left.mean, shift),
            add(within, multiply(shift, shift)), left.weight * 2};
  }

  // From the left mean to the right one.
  WARPFOLD_INLINE static A gap_between(state left, state right) {
    return detail::add(distance(left.pivot, right.pivot), detail::subtract(right.mean, left.mean));
  }

  // to - from, rounded once.
  WARPFOLD_INLINE static A distance(Pivot from, Pivot to) {
    if constexpr (std::integral<Pivot>) {
      const std::uint64_t up = static_cast<std::uint64_t>(to) - static_cast<std::uint64_t>(from);
      const auto magnitude = static_cast<A>(to < from ? 0 - up : up);
      return to < from ? -magnitude : magnitude;
    } else {
      return detail::subtract(to, from);
    }
  }
};

// Not named `std`, which would hide the namespace.
template <std::floating_point A, class Pivot = A>
struct standard_deviation : var<A, Pivot> {
  [[nodiscard]] WARPFOLD_INLINE double finish(typename var<A, Pivot>::state moments,
                                              std::int64_t count) const {
    return detail::canonical(detail::square_root(var<A, Pivot>::finish(moments, count)));
  }
};

}  // namespace warpfold::ops

namespace warpfold::detail {

template <class A, class Pivot>
struct shortcut<ops::var<A, Pivot>> {
  using state = typename ops::var<A, Pivot>::state;

  WARPFOLD_INLINE static state join(const ops::var<A, Pivot>& op, const state& left, const state& right) {
    return op.combine_equals(left, right);
  }

  // Two single values have no mean or variance of their own to merge.
  template <int N, class T>
    requires(N == 2)
  WARPFOLD_INLINE static auto fold(const ops::var<A, Pivot>& op, const T* values, std::int64_t /*first*/) {
    const auto left = convert<Pivot>(values[0]);
    const auto right = convert<Pivot>(values[1]);
    const A shift = multiply(op.distance(left, right), A{0.5});
    return state{nan_unless_finite(left, right), shift, multiply(shift, shift), 2};
  }
};

#ifdef WARPFOLD_HAS_INT128
// The variance of integers of up to 16 bits, from the exact sums of the values and of their squares.
struct small_integer_var {
  static constexpr bool exactly_associative = true;
  static constexpr bool commutative = true;

  struct state {
    std::int64_t sum;
    std::uint64_t squares_low;
    std::uint64_t squares_high;
  };

  double correction = 0;

  [[nodiscard]] WARPFOLD_INLINE state identity() const { return {0, 0, 0}; }
  [[nodiscard]] WARPFOLD_INLINE state neutral() const { return identity(); }
  template <class T>
  [[nodiscard]] WARPFOLD_INLINE state lift(T value, std::int64_t /*index*/) const {
    const auto wide = convert<std::int64_t>(value);
    return {wide, static_cast<std::uint64_t>(multiply(wide, wide)), 0};
  }
  [[nodiscard]] WARPFOLD_INLINE state combine(state left, state right) const {
    const std::uint64_t low = left.squares_low + right.squares_low;
    return {add(left.sum, right.sum), low,
            left.squares_high + right.squares_high + (low < left.squares_low ? 1 : 0)};
  }
  [[nodiscard]] WARPFOLD_INLINE double finish(state sums, std::int64_t count) const {
    const auto n = static_cast<double>(count);
    return corrected(divide(to_double(scaled_variance(sums, count)), multiply(n, n)), count, correction);
  }

  // The true variance, rounded once. The correction must be 0 or 1.
  [[nodiscard]] WARPFOLD_INLINE double finish_exactly(state sums, std::int64_t count) const {
    const std::int64_t freedom = count - static_cast<std::int64_t>(correction);
    if (freedom <= 0) return quiet_nan<double>;
    return rounded_quotient(scaled_variance(sums, count),
                            uint128{static_cast<std::uint64_t>(count)} * static_cast<std::uint64_t>(freedom));
  }

  // count^2 times the variance. It fits in 128 bits for any count under 2^47.
  WARPFOLD_INLINE static uint128 scaled_variance(state sums, std::int64_t count) {
    const auto magnitude = static_cast<std::uint64_t>(sums.sum < 0 ? -sums.sum : sums.sum);
    const uint128 squares = (uint128{sums.squares_high} << 64) | sums.squares_low;
    return squares * static_cast<std::uint64_t>(count) - uint128{magnitude} * magnitude;
  }
};

template <>
struct shortcut<small_integer_var> {
  static constexpr padding pads_with = padding::zero;

  template <int N, integer_of_16_bits_or_fewer T>
  WARPFOLD_INLINE static small_integer_var::state fold(const small_integer_var& /*op*/, const T* values,
                                                       std::int64_t first) {
    using squares = ops::sum_of_squares<std::uint64_t>;
    return {shortcut<ops::sum<std::int64_t>>::fold<N>({}, values, first),
            shortcut<squares>::fold<N>(squares{}, values, first), 0};
  }
};
#endif

}  // namespace warpfold::detail
