// The errors of the reproducible mode's functions, which docs/reproducible.md states. The reference is the C
// library's long double, which has at least 11 bits more than a float64.
#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <limits>
#include <numbers>
#include <string>

#include "rows/worst_error.hpp"
#include "support/number.hpp"
#include "support/random.hpp"
#include "warpfold/ops/formulas.hpp"

namespace warpfold::test {
namespace {

using detail::formula;

template <class T>
[[gnu::noinline]] T evaluate(formula chosen, T x, T y = 0) {
  return detail::evaluate_formula<T>(chosen, x, y, 1, 0);
}

// In units of the last place of the true value, or of `floor` if that is greater. A NaN, an infinity or a
// zero must be the very one.
template <class T>
double error_of(T got, number truth, number floor = 0) {
  const auto rounded = static_cast<T>(truth);
  if (std::isnan(got) || std::isnan(truth)) return std::isnan(got) && std::isnan(truth) ? 0 : INFINITY;
  if (std::isinf(got) || std::isinf(rounded) || (truth == 0 && floor == 0))
    return got == rounded && std::signbit(got) == std::signbit(rounded) ? 0 : INFINITY;
  const int exponent = std::ilogb(std::max({std::abs(truth), floor, number{std::numeric_limits<T>::min()}}));
  return static_cast<double>(
      std::ldexp(std::abs(got - truth), std::numeric_limits<T>::digits - 1 - exponent));
}

number true_sigmoid(number x) { return 1 / (1 + std::exp(-x)); }
number true_normal_below(number x) { return std::erfc(-x / std::numbers::sqrt2_v<number>) / 2; }
constexpr number root_of_2_over_pi = std::numbers::sqrt2_v<number> * std::numbers::inv_sqrtpi_v<number>;
number tanh_argument(number x) { return root_of_2_over_pi * (x + 0.044715L * x * x * x); }

struct known_function {
  formula chosen;
  number (*truth)(number);
  double limit;
  // Where the function crosses or nears 0 by cancellation, errors are measured in the last place of this.
  number floor = 0;
  number range = inf;  // Arguments are at most this in size.
};

const auto known_functions = std::to_array<known_function>({
    {formula::expm1, [](number x) { return std::expm1(x); }, 2.5},
    {formula::log1p, [](number x) { return std::log1p(x); }, 1.5},
    {formula::rsqrt, [](number x) { return 1 / std::sqrt(x); }, 1.5},
    {formula::tanh, [](number x) { return std::tanh(x); }, 3.5},
    {formula::sigmoid, true_sigmoid, 2.5},
    {formula::erf, [](number x) { return std::erf(x); }, 1.5},
    {formula::sin, [](number x) { return std::sin(x); }, 1},
    {formula::cos, [](number x) { return std::cos(x); }, 1},
    {formula::silu, [](number x) { return x * true_sigmoid(x); }, 3.5, 0, 80},
    {formula::gelu, [](number x) { return x * true_normal_below(x); }, 8, 0, 12},
    {formula::gelu_tanh, [](number x) { return x * true_sigmoid(2 * tanh_argument(x)); }, 3, 1, 1e6},
    {formula::tanh_backward, [](number y) { return (1 - y) * (1 + y); }, 0.51, 0, 1},
    {formula::sigmoid_backward, [](number y) { return y * (1 - y); }, 0.51, 0, 1},
    {formula::silu_backward, [](number x) { return true_sigmoid(x) * (1 + x * true_sigmoid(-x)); }, 3, 1,
     1e6},
    {formula::gelu_backward,
     [](number x) { return true_normal_below(x) + x * std::exp(-x * x / 2) * root_of_2_over_pi / 2; }, 2, 1,
     1e6},
    {formula::gelu_tanh_backward,
     [](number x) {
       const number t = std::tanh(tanh_argument(x));
       return (1 + t + x * (1 - t * t) * root_of_2_over_pi * (1 + 3 * 0.044715L * x * x)) / 2;
     },
     3, 1, 1e6},
});

template <class T>
std::array<T, 19> special_arguments() {
  using limits = std::numeric_limits<T>;
  std::array<T, 19> all = {
      0, 1, 2, 3, T{0.5}, limits::denorm_min(), limits::min(), limits::max(), limits::infinity()};
  for (int i = 0; i < 9; ++i) all[9 + i] = -all[i];
  all[18] = limits::quiet_NaN();
  return all;
}

// Any bits at all, any size up to 1024, or the few units in which the functions bend.
template <class T>
T any_argument(random_source& random) {
  if (random.chance(0.2)) return std::bit_cast<T>(static_cast<detail::wrapping<T>>(random.bits()));
  const double unit = 2 * random.fraction() - 1;
  return static_cast<T>(std::ldexp(unit, random.chance(0.5) ? random.below(4) : 10 - random.below(40)));
}

template <class T>
void measure_functions(const std::string& type) {
  for (const known_function& each : known_functions) {
    random_source random(3);
    worst_error worst;
    const auto measure = [&](T x) {
      if (!(std::abs(x) > each.range))
        worst.add(error_of(evaluate(each.chosen, x), each.truth(x), each.floor), x);
    };
    for (const T x : special_arguments<T>()) measure(x);
    for (int i = 0; i < 300'000; ++i) measure(any_argument<T>(random));
    worst.expect_below(each.limit, (type + ' ' + std::string(name(each.chosen))).c_str());
  }
}

TEST(Functions, OfOneArgument) {
  measure_functions<float>("float32");
  measure_functions<double>("float64");
}

TEST(Functions, AnglesNextToAMultipleOfHalfPiKeepTheirPrecision) {
  worst_error worst;
  const auto measure = [&](double x) {
    worst.add(error_of(evaluate(formula::sin, x), std::sin(number{x})), x);
    worst.add(error_of(evaluate(formula::cos, x), std::cos(number{x})), x);
  };
  for (int k = 1; k < 100'000; ++k) measure(static_cast<double>(k * std::numbers::pi_v<number> / 2));
  measure(std::ldexp(6381956970095103.0, 797));  // No float64 is nearer to one.
  worst.expect_below(1, "float64 sin and cos near their zeros");
}

// `largest` is the greatest size of the result's base-2 logarithm.
template <class T>
void measure_powers(double largest, double limit, const char* subject) {
  random_source random(4);
  worst_error worst;
  const auto measure = [&](T x, T y) {
    worst.add(error_of(evaluate(formula::pow, x, y), std::pow(number{x}, number{y})), x);
  };
  for (const T x : special_arguments<T>()) {
    for (const T y : special_arguments<T>()) measure(x, y);
  }
  for (int i = 0; i < 300'000; ++i) {
    const T x = any_argument<T>(random);
    const double y = largest * (2 * random.fraction() - 1) / std::log2(std::abs(x));
    measure(x, static_cast<T>(x < 0 ? std::trunc(y) : y));
  }
  worst.expect_below(limit, subject);
}

TEST(Functions, Powers) {
  measure_powers<float>(160, 0.51, "float32 pow");
  measure_powers<double>(32, 1.5, "float64 pow, for results within 2^32 of 1");
  measure_powers<double>(1100, 25, "float64 pow");
}

TEST(Functions, SmallWholePowersAreExact) {
  for (int base = -100; base <= 100; ++base) {
    double expected = 1;
    for (int exponent = 0; exponent < 40 && std::abs(expected) < 0x1p40; ++exponent) {
      ASSERT_EQ(evaluate<double>(formula::pow, base, exponent), expected) << base << '^' << exponent;
      expected *= base;
    }
  }
  for (int exponent = -1074; exponent < 1024; ++exponent)
    ASSERT_EQ(evaluate<double>(formula::pow, 2, exponent), std::ldexp(1, exponent));
}

}  // namespace
}  // namespace warpfold::test
