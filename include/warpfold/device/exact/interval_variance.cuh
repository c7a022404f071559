// Most exact variances by interval arithmetic, from bounds on the sums of the values and of their squares. As
// in interval_sum.cuh, `finish` gives two doubles that enclose the result once they are rounded to its type.
#pragma once

#include <cstdint>

#include "warpfold/device/exact/interval_sum.cuh"

namespace warpfold::detail {

template <class Value>
struct interval_variance;

// A double holds the square of a float, and has bits to spare for the cancellation.
template <>
struct interval_variance<float> {
  static constexpr dtype_set result_types = float_types & ~set_of(dtype::float64);
  static constexpr std::int64_t max_count = std::int64_t{1} << 53;
  // The order can change the bounds, but not a result that they decide.
  static constexpr bool exactly_associative = true;
  static constexpr bool commutative = true;

  struct state {
    interval sum;
    interval squares;
  };

  double correction;

  [[nodiscard]] WARPFOLD_DEVICE state identity() const { return {}; }
  template <class T>
  [[nodiscard]] WARPFOLD_DEVICE state lift(T value, std::int64_t /*index*/) const {
    const auto wide = convert<double>(value);
    const double square = multiply(wide, wide);
    return {{wide, wide}, {square, square}};
  }
  [[nodiscard]] WARPFOLD_DEVICE state combine(const state& left, const state& right) const {
    return {left.sum + right.sum, left.squares + right.squares};
  }

  [[nodiscard]] WARPFOLD_DEVICE interval finish(const state& total, std::int64_t count) const {
    const auto n = static_cast<double>(count);
    if (n <= correction || !is_finite(total.squares.high)) return {quiet_nan<double>, quiet_nan<double>};
    const interval scaled = total.squares * n - total.sum.squared();
    const interval bounds = {scaled.low > 0 ? scaled.low : 0, scaled.high > 0 ? scaled.high : 0};
    return {__ddiv_rd(bounds.low, __dmul_ru(n, n - correction)),
            __ddiv_ru(bounds.high, __dmul_rd(n, n - correction))};
  }
};

template <>
struct shortcut<interval_variance<float>> {
  static constexpr padding pads_with = padding::zero;
};

// Each sum is a double and bounds on its error. After an overflow, or a value that is not finite, the bounds
// are NaN.
template <>
struct interval_variance<double> {
  static constexpr dtype_set result_types = set_of(dtype::float64);
  static constexpr std::int64_t max_count = 1 << 26;  // A double then holds the divisor.
  using adder = interval_sum<double>;

  struct state {
    adder::state sum;
    adder::state squares;
  };

  double correction;
  // Integers of this magnitude or more may have been rounded as they were read, so they go to the fallback.
  double exact_below;

  [[nodiscard]] WARPFOLD_DEVICE state identity() const { return {}; }
  [[nodiscard]] WARPFOLD_DEVICE state lift(double value, std::int64_t /*index*/) const {
    return {{fabs(value) < exact_below ? value : quiet_nan<double>, {}}, two_product(value, value)};
  }
  [[nodiscard]] WARPFOLD_DEVICE state combine(const state& left, const state& right) const {
    return {adder{}.combine(left.sum, right.sum), adder{}.combine(left.squares, right.squares)};
  }

  [[nodiscard]] WARPFOLD_DEVICE interval finish(const state& total, std::int64_t count) const {
    const auto n = static_cast<double>(count);
    if (n <= correction) return {quiet_nan<double>, quiet_nan<double>};
    // n * squares - sum^2 lies in scaled.sum + rest. Then head estimates the quotient, and tail bounds its
    // error.
    const auto& [sum, sum_error] = total.sum;
    const adder::state spread = two_product(n, total.squares.sum);
    const adder::state offset = two_product(sum, sum);
    const adder::state scaled = adder::two_sum(spread.sum, -offset.sum);
    const interval rest = scaled.error + (spread.error + total.squares.error * n) -
                          (offset.error + sum_error * add(sum, sum) + sum_error.squared());
    const double divisor = multiply(n, n - correction);
    const double head = divide(add(scaled.sum, rest.low), divisor);
    const interval tail = (rest + interval::of_fma(-head, divisor, scaled.sum)) / divisor;
    // The upper bound is the one that gives a zero its positive sign.
    const double high = add(head, tail.high);
    return add(head, tail.low) == high ? interval{high, high} : interval::unbounded();
  }

  // The rounded product, and bounds on its error, which are equal unless that underflows.
  WARPFOLD_DEVICE static adder::state two_product(double a, double b) {
    const double product = multiply(a, b);
    return {product, interval::of_fma(a, b, -product)};
  }
};

}  // namespace warpfold::detail
