// Most exact sums by interval arithmetic. The true sum lies between one that rounds every addition down and
// one that rounds every addition up. Rounding is monotonic, so where those two round to the same result, so
// does the true sum. This is an ordinary operator, and costs a few additions where a table costs hundreds.
#pragma once

#include <cstdint>

#include "warpfold/core/layout.hpp"
#include "warpfold/core/storage.hpp"
#include "warpfold/ops/masked.hpp"

namespace warpfold::detail {

struct interval {
  double low;
  double high;

  WARPFOLD_DEVICE static interval unbounded() { return {lowest<double>, highest<double>}; }
  WARPFOLD_DEVICE friend interval operator+(interval a, interval b) {
    return {__dadd_rd(a.low, b.low), __dadd_ru(a.high, b.high)};
  }
  WARPFOLD_DEVICE friend interval operator-(interval a, interval b) { return a + interval{-b.high, -b.low}; }
  WARPFOLD_DEVICE friend interval operator*(interval a, double factor) {
    return {__dmul_rd(factor < 0 ? a.high : a.low, factor), __dmul_ru(factor < 0 ? a.low : a.high, factor)};
  }
  // The divisor must be positive.
  WARPFOLD_DEVICE friend interval operator/(interval a, double divisor) {
    return {__ddiv_rd(a.low, divisor), __ddiv_ru(a.high, divisor)};
  }
  [[nodiscard]] WARPFOLD_DEVICE interval squared() const {
    const double least = low > 0 ? low : high < 0 ? high : 0;
    const double most = -low > high ? low : high;
    return {__dmul_rd(least, least), __dmul_ru(most, most)};
  }

  // Bounds on a * b + c.
  WARPFOLD_DEVICE static interval of_fma(double a, double b, double c) {
    return {__fma_rd(a, b, c), __fma_ru(a, b, c)};
  }
};

// `finish` gives two doubles. Once rounded to the result's type, they enclose the correctly rounded result.
template <class Value>
struct interval_sum;

// Doubles have 29 bits to spare, so the bounds on a short sum are nearly always equal. They cannot overflow.
template <>
struct interval_sum<float> {
  static constexpr dtype_set result_types = float_types;
  // The order can change the bounds, but not a result that they decide.
  static constexpr bool exactly_associative = true;
  static constexpr bool commutative = true;

  bool is_mean;

  [[nodiscard]] WARPFOLD_DEVICE interval identity() const { return {-0.0, -0.0}; }
  [[nodiscard]] WARPFOLD_DEVICE interval neutral() const { return identity(); }
  template <class T>
  [[nodiscard]] WARPFOLD_DEVICE interval lift(T value, std::int64_t /*index*/) const {
    const auto wide = convert<double>(value);
    return {wide, wide};
  }
  [[nodiscard]] WARPFOLD_DEVICE interval combine(interval left, interval right) const { return left + right; }

  [[nodiscard]] WARPFOLD_DEVICE interval finish(interval total, std::int64_t count) const {
    if (count == 0) total = {0.0, 0.0};
    // Where the bounds are equal, the upper one is the sum, because rounding down makes x - x a -0. A NaN is
    // the sum's own.
    const bool is_exact = !(total.low < total.high);
    if (!is_mean) return {is_exact ? total.high : total.low, total.high};
    // A quotient is rounded twice, to a double and then to the result. That is harmless while the count times
    // any halfway case of the result's type is a double, since no other dividend then rounds to that case.
    if (count > 1 << 28) return interval::unbounded();
    const double high = divide(total.high, static_cast<double>(count));
    return {is_exact ? high : divide(total.low, static_cast<double>(count)), high};
  }
};

template <>
struct shortcut<interval_sum<float>> {
  static constexpr padding pads_with = padding::negative_zero;
};

// The state is a sum rounded to nearest, and bounds on its error. After an overflow the bounds are NaN.
template <>
struct interval_sum<double> {
  static constexpr dtype_set result_types = set_of(dtype::float64);

  struct state {
    double sum;
    interval error;
  };

  bool is_mean;

  [[nodiscard]] WARPFOLD_DEVICE state identity() const { return {0.0, {}}; }
  [[nodiscard]] WARPFOLD_DEVICE state neutral() const { return {-0.0, {}}; }
  [[nodiscard]] WARPFOLD_DEVICE state lift(double value, std::int64_t /*index*/) const { return {value, {}}; }
  [[nodiscard]] WARPFOLD_DEVICE state combine(const state& left, const state& right) const {
    const state both = two_sum(left.sum, right.sum);
    return {both.sum, left.error + right.error + both.error};
  }

  [[nodiscard]] WARPFOLD_DEVICE interval finish(state total, std::int64_t count) const {
    const auto n = static_cast<double>(count);
    const double head = is_mean ? divide(total.sum, n) : total.sum;
    interval rest = total.error;
    if (rest.low == 0 && rest.high == 0) return {head, head};
    if (is_mean) rest = (rest + interval::of_fma(-head, n, total.sum)) / n;
    const double low = add(head, rest.low);
    return low == add(head, rest.high) ? interval{low, low} : interval::unbounded();
  }

  // Knuth's TwoSum: the rounded sum, and its exact error.
  WARPFOLD_DEVICE static state two_sum(double a, double b) {
    const double sum = add(a, b);
    const double of_b = subtract(sum, a);
    const double error = add(subtract(a, subtract(sum, of_b)), subtract(b, of_b));
    return {sum, {error, error}};
  }
};

template <>
struct shortcut<interval_sum<double>> {
  template <int N>
    requires(N == 2)
  WARPFOLD_DEVICE static auto fold(const interval_sum<double>& op, const double* values,
                                   std::int64_t /*first*/) {
    return op.two_sum(values[0], values[1]);
  }
};

// The Writer of an interval sum. It marks an undecided result by setting every bit, which no result's NaN
// does.
template <dtype_set Types>
struct interval_results {
  dtype type;
  void* output;
  int* any_undecided;
  bool has_empty;
  element_bits empty;

  template <class Op>
  WARPFOLD_DEVICE void operator()(const Op& op, const state_of<Op>& total, std::int64_t count,
                                  const offset_set& at) const {
    const auto kept = unmask(op, total, count);
    const interval result = kept.op.finish(kept.state, kept.count);
    visit_storage<Types>(type, [&]<class T>(std::type_identity<T>) {
      auto bits = bit_cast<bits_of<T>>(to_element<T>(result.high));
      if (kept.count == 0 && has_empty) {
        bits = static_cast<bits_of<T>>(empty.word);
      } else if (bits != bit_cast<bits_of<T>>(to_element<T>(result.low))) {
        bits = highest<bits_of<T>>;
        *any_undecided = 1;
      }
      static_cast<bits_of<T>*>(output)[at.output] = bits;
    });
  }

  [[nodiscard]] WARPFOLD_DEVICE bool is_undecided(std::int64_t index) const {
    bool marked = false;
    visit_storage<Types>(type, [&]<class T>(std::type_identity<T>) {
      marked = static_cast<const bits_of<T>*>(output)[index] == highest<bits_of<T>>;
    });
    return marked;
  }
};

}  // namespace warpfold::detail
