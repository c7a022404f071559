// The errors of the exponential and the logarithm, which docs/rows.md states. MPFR is too slow for 2^32
// arguments, so the float32 forms are measured against the C library's float64, and that against MPFR.
#include <gtest/gtest.h>
#include <mpfr.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <limits>

#include "rows/worst_error.hpp"
#include "support/random.hpp"
#include "warpfold/core/logarithm.hpp"

namespace warpfold::test {
namespace {

using detail::exponential, detail::exponential_of_minus_abs, detail::exponential_of_nonpositive;
using detail::logarithm;

using mpfr_function = int(mpfr_ptr, mpfr_srcptr, mpfr_rnd_t);

// In units of the last place of the true value. An infinity is right if the true value rounds to it.
WARPFOLD_INLINE double float32_error(float got, double truth) {
  if (std::isinf(got) || std::isnan(truth))
    return got == static_cast<float>(truth) || (std::isnan(got) && std::isnan(truth)) ? 0 : INFINITY;
  const auto power = std::bit_cast<double>(std::bit_cast<std::uint64_t>(truth) & 0x7ff0'0000'0000'0000);
  return std::abs(got - truth) / (std::max(power, 0x1p-126) * 0x1p-23);
}

double float64_error(double got, mpfr_function* function, double argument) {
  MPFR_DECL_INIT(truth, 96);
  mpfr_set_d(truth, argument, MPFR_RNDN);
  function(truth, truth, MPFR_RNDN);
  if (std::isinf(got) || mpfr_regular_p(truth) == 0)
    return got == mpfr_get_d(truth, MPFR_RNDN) ? 0 : INFINITY;
  const mpfr_exp_t last_place = std::max<mpfr_exp_t>(mpfr_get_exp(truth) - 53, -1074);
  mpfr_sub_d(truth, truth, got, MPFR_RNDN);
  mpfr_mul_2si(truth, truth, -last_place, MPFR_RNDN);
  return std::abs(mpfr_get_d(truth, MPFR_RNDN));
}

// Of each size from 2^-30 up, and across the range in which a result is finite and not 0.
double exponential_argument(double limit, random_source& random) {
  const double unit = 2 * random.fraction() - 1;
  return random.chance(0.3) ? std::ldexp(unit, -random.below(30)) : unit * limit;
}

double logarithm_argument(random_source& random) {
  if (random.chance(0.4)) return std::bit_cast<double>(random.bits() % 0x7ff0'0000'0000'0000);
  return random.chance(0.3) ? 1 + std::ldexp(random.fraction() - 0.5, -random.below(50))
                            : 0.25 + 4 * random.fraction();
}

constexpr std::uint32_t block_length = 1024;

// The float32 arguments whose bits are `first` and the next few. They share a sign and an exponent.
WARPFOLD_INLINE void measure_exponentials(std::uint32_t first, worst_error& worst) {
  std::array<float, block_length> results;
  std::uint32_t differences = 0;
  for (std::uint32_t i = 0; i < block_length; ++i) {
    const auto x = std::bit_cast<float>(first + i);
    results[i] = exponential(x);
    const auto bits = std::bit_cast<std::uint32_t>(results[i]);
    const std::uint32_t others = (bits ^ std::bit_cast<std::uint32_t>(exponential_of_nonpositive(x))) |
                                 (bits ^ std::bit_cast<std::uint32_t>(exponential_of_minus_abs(-x)));
    differences |= x <= 0 ? others : 0;
  }
  const auto start = std::bit_cast<float>(first);
  if (differences != 0) worst.add(INFINITY, start);

  // Most arguments are so small or so large that their results are plain.
  if (std::abs(start) < 0x1p-30F || std::abs(start) >= 128) {
    if (std::isfinite(start)) {
      const float plain = std::abs(start) < 1 ? 1 : start < 0 ? 0 : INFINITY;
      std::uint32_t wrong = 0;
      for (const float each : results) wrong += each != plain ? 1 : 0;
      if (wrong == 0) return;
    }
  }
  for (std::uint32_t i = 0; i < block_length; ++i) {
    const double x = std::bit_cast<float>(first + i);
    worst.add(float32_error(results[i], std::exp(x)), x);
  }
}

WARPFOLD_INLINE worst_error sweep_exponentials(std::uint64_t blocks_a_step) {
  worst_error worst;
  for (std::uint64_t first = 0; first >> 32 == 0; first += blocks_a_step * block_length)
    measure_exponentials(static_cast<std::uint32_t>(first), worst);
  return worst;
}

#ifdef __x86_64__
[[gnu::target("avx2,fma")]] worst_error sweep_with_fma() { return sweep_exponentials(1); }
bool has_fma() { return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"); }
#else
worst_error sweep_with_fma() { return sweep_exponentials(1); }
bool has_fma() { return true; }
#endif

TEST(Elementary, TheCLibraryIsAGoodReferenceForFloat32) {
  random_source random(1);
  worst_error worst;
  for (int i = 0; i < 200'000; ++i) {
    const double x = static_cast<float>(exponential_argument(128, random));
    const double y = std::bit_cast<float>(1 + random.below(0x7f7f'ffffU));
    worst.add(float64_error(std::exp(x), mpfr_exp, x), x);
    worst.add(float64_error(std::log(y), mpfr_log, y), y);
  }
  worst.expect_below(2, "the C library's float64");
}

// Software FMA would take an hour, so without the instruction this is a sample.
TEST(Elementary, TheExponentialOfEveryFloat32) {
  (has_fma() ? sweep_with_fma() : sweep_exponentials(1009)).expect_below(0.9, "float32 exponential");
}

TEST(Elementary, TheLogarithmOfFloat32) {
  worst_error worst;
  // Every argument from 1/4 to 4, where the error is greatest, and a sample of the others.
  for (std::uint32_t bits = 1; bits < 0x7f80'0000;
       bits += bits >= 0x3e80'0000 && bits < 0x4080'0000 ? 1 : 61) {
    const auto x = std::bit_cast<float>(bits);
    worst.add(float32_error(logarithm(x), std::log(double{x})), x);
  }
  worst.expect_below(0.9, "float32 logarithm");
}

TEST(Elementary, BothOfFloat64) {
  random_source random(2);
  worst_error of_exponential;
  worst_error of_logarithm;
  for (int i = 0; i < 1'000'000; ++i) {
    const double x = exponential_argument(760, random);
    const double y = logarithm_argument(random);
    of_exponential.add(float64_error(exponential(x), mpfr_exp, x), x);
    of_logarithm.add(float64_error(logarithm(y), mpfr_log, y), y);
    ASSERT_EQ(exponential_of_nonpositive(-std::abs(x)), exponential(-std::abs(x)));
    ASSERT_EQ(exponential_of_minus_abs(x), exponential(-std::abs(x)));
  }
  of_exponential.expect_below(1, "float64 exponential");
  of_logarithm.expect_below(1, "float64 logarithm");
}

template <class T>
void expect_special_values() {
  using limits = std::numeric_limits<T>;
  for (const T zero : {T{0}, -T{0}}) {
    EXPECT_EQ(exponential(zero), 1);
    EXPECT_EQ(logarithm(zero), -limits::infinity());
  }
  for (const T huge : {limits::max(), limits::infinity()}) {
    EXPECT_EQ(exponential(huge), limits::infinity());
    EXPECT_TRUE(exponential(-huge) == 0 && !std::signbit(exponential(-huge)));
    EXPECT_TRUE(std::isnan(logarithm(-huge)));
  }
  EXPECT_TRUE(logarithm(T{1}) == 0 && !std::signbit(logarithm(T{1})));
  EXPECT_EQ(logarithm(limits::infinity()), limits::infinity());
  EXPECT_EQ(exponential(logarithm(limits::denorm_min())), limits::denorm_min());
  EXPECT_TRUE(std::isnan(logarithm(-limits::denorm_min())));
  EXPECT_TRUE(std::isnan(logarithm(limits::quiet_NaN())));
  EXPECT_TRUE(std::isnan(exponential(limits::quiet_NaN())));
  EXPECT_TRUE(std::isnan(exponential_of_nonpositive(limits::quiet_NaN())));
  EXPECT_EQ(exponential_of_minus_abs(limits::quiet_NaN()), 0);
}

TEST(Elementary, SpecialValues) {
  expect_special_values<float>();
  expect_special_values<double>();
}

}  // namespace
}  // namespace warpfold::test
