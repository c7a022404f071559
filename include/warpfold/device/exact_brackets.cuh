// A short way to most exact sums. The true sum lies between one that rounds every addition down and one that
// rounds every addition up. Rounding is monotonic, so where those two round to the same result, so does the
// true sum. That is an ordinary operator, and costs a few additions where a table costs hundreds.
#pragma once

#include <cstdint>

#include "warpfold/core/float16.hpp"
#include "warpfold/core/layout.hpp"
#include "warpfold/ops/operator.hpp"

namespace warpfold::detail {

struct bracket {
  double low;
  double high;

  WARPFOLD_DEVICE static bracket anything() { return {lowest<double>, highest<double>}; }
  WARPFOLD_DEVICE friend bracket operator+(bracket a, bracket b) {
    return {__dadd_rd(a.low, b.low), __dadd_ru(a.high, b.high)};
  }
};

// Of each operator, `finish` gives two doubles. As the result's type, they enclose the correctly rounded one.
template <class Value>
struct bracketed_sum;

// Doubles have 29 bits to spare, so the bounds on a short sum are nearly always equal. They cannot overflow.
template <>
struct bracketed_sum<float> {
  bool is_mean;

  [[nodiscard]] WARPFOLD_DEVICE bracket identity() const { return {0.0, 0.0}; }
  [[nodiscard]] WARPFOLD_DEVICE bracket neutral() const { return {-0.0, -0.0}; }
  [[nodiscard]] WARPFOLD_DEVICE bracket lift(float value, std::int64_t /*index*/) const {
    const auto wide = convert<double>(value);
    return {wide, wide};
  }
  [[nodiscard]] WARPFOLD_DEVICE bracket combine(bracket left, bracket right) const { return left + right; }

  [[nodiscard]] WARPFOLD_DEVICE bracket finish(bracket total, std::int64_t count) const {
    // Rounding down makes -0 of x - x. And a NaN here is the sum's own.
    const bool is_exact = !(total.low < total.high);
    if (!is_mean) return {is_exact ? total.high : total.low, total.high};
    // A quotient is rounded twice. That is harmless while the count times any halfway case of the result's
    // type is a double, since no other dividend then has that halfway case for its quotient.
    if (count > 1 << 28) return bracket::anything();
    const double high = divide(total.high, static_cast<double>(count));
    return {is_exact ? high : divide(total.low, static_cast<double>(count)), high};
  }
};

// A sum rounded to nearest, and bounds on what that has lost. After an overflow they are NaN.
template <>
struct bracketed_sum<double> {
  struct state {
    double sum;
    bracket lost;
  };

  bool is_mean;

  [[nodiscard]] WARPFOLD_DEVICE state identity() const { return {0.0, {}}; }
  [[nodiscard]] WARPFOLD_DEVICE state neutral() const { return {-0.0, {}}; }
  [[nodiscard]] WARPFOLD_DEVICE state lift(double value, std::int64_t /*index*/) const { return {value, {}}; }
  [[nodiscard]] WARPFOLD_DEVICE state combine(const state& left, const state& right) const {
    const state both = two_sum(left.sum, right.sum);
    return {both.sum, left.lost + right.lost + both.lost};
  }

  [[nodiscard]] WARPFOLD_DEVICE bracket finish(state total, std::int64_t count) const {
    const auto n = static_cast<double>(count);
    const double head = is_mean ? divide(total.sum, n) : total.sum;
    bracket rest = total.lost;
    if (rest.low == 0 && rest.high == 0) return {head, head};
    if (is_mean) {
      rest = rest + bracket{__fma_rd(-head, n, total.sum), __fma_ru(-head, n, total.sum)};
      rest = {__ddiv_rd(rest.low, n), __ddiv_ru(rest.high, n)};
    }
    const double low = add(head, rest.low);
    return low == add(head, rest.high) ? bracket{low, low} : bracket::anything();
  }

  // Knuth's: the sum, and exactly what it lost.
  WARPFOLD_DEVICE static state two_sum(double a, double b) {
    const double sum = add(a, b);
    const double of_b = subtract(sum, a);
    const double lost = add(subtract(a, subtract(sum, of_b)), subtract(b, of_b));
    return {sum, {lost, lost}};
  }
};

template <>
struct shortcut<bracketed_sum<double>> {
  template <int N>
    requires(N == 2)
  WARPFOLD_DEVICE static auto fold(const bracketed_sum<double>& op, const double* values,
                                   std::int64_t /*first*/) {
    return op.two_sum(values[0], values[1]);
  }
};

// Results of a float type. One that is in doubt has every bit set, which no result's NaN has.
struct bracketed_results {
  dtype type;
  void* output;
  std::int64_t* any_in_doubt;

  template <class Op>
  WARPFOLD_DEVICE void operator()(const Op& op, const state_of<Op>& total, std::int64_t count,
                                  const offset_set& at) const {
    if constexpr (requires { op.unmasked(total); }) {
      store(op.op.finish(op.unmasked(total), total.count), at.output);
    } else {
      store(op.finish(total, count), at.output);
    }
  }

  [[nodiscard]] WARPFOLD_DEVICE bool is_in_doubt(std::int64_t index) const {
    bool marked = false;
    with_type([&]<class Word>(const Word* words, const auto& /*round*/) {
      marked = words[index] == highest<Word>;
    });
    return marked;
  }

 private:
  // Calls `use(words, round)`, where `round(value)` gives a word.
  template <class Use>
  WARPFOLD_DEVICE void with_type(const Use& use) const {
    if (type == dtype::float32) {
      return use(static_cast<std::uint32_t*>(output),
                 [](double value) { return bit_cast<std::uint32_t>(canonical(convert<float>(value))); });
    }
    if (type == dtype::float64) {
      return use(static_cast<std::uint64_t*>(output),
                 [](double value) { return bit_cast<std::uint64_t>(canonical(value)); });
    }
    return use(static_cast<std::uint16_t*>(output), [&](double value) {
      return type == dtype::bfloat16 ? bfloat16(value).bits : float16(value).bits;
    });
  }

  WARPFOLD_DEVICE void store(bracket result, std::int64_t index) const {
    with_type([&]<class Word>(Word* words, const auto& round) {
      Word word = round(result.high);
      if (word != round(result.low)) {
        word = highest<Word>;
        *any_in_doubt = 1;
      }
      words[index] = word;
    });
  }
};

}  // namespace warpfold::detail
