// x to the power of y, as exp(y log x) in IEEE steps alone. The steps keep enough extra precision that a
// result such as 10^3 is exact. float32 goes through float64.
#pragma once

#include <cmath>
#include <cstdint>

#include "warpfold/core/logarithm.hpp"
#include "warpfold/ops/elementary/extended.hpp"

namespace warpfold::detail {

// x is positive and finite.
WARPFOLD_INLINE extended extended_logarithm(double x) {
  const auto [f, k] = logarithm_steps<double>::of(x);
  const extended divisor = extended_sum(2, f);
  const double s = divide(f, divisor.high);
  const double s_error =
      divide(multiply_add(-s, divisor.low, multiply_add(-s, divisor.high, f)), divisor.high);
  const double z = multiply(s, s);
  const extended large = extended_sum(multiply(k, log_2_high<double>), add(s, s));
  // The slope of the series in s is about 2 + 2 s^2.
  const double small =
      multiply_add(s_error, multiply_add(z, 2.0, 2.0), multiply_add(k, log_2_low<double>, large.low));
  return extended_sum(large.high, multiply_add(multiply(s, z), logarithm_steps<double>::series(z), small));
}

// The polynomial is Taylor's.
WARPFOLD_INLINE double extended_exponential(extended x) {
  if (magnitude(x.high) > 750) return x.high > 0 ? infinity<double> : 0;
  const double k = ::rint(multiply(x.high, 1.4426950408889634));
  const auto [r, error] =
      extended_sum(multiply_add(k, -log_2_high<double>, x.high), multiply_add(k, -log_2_low<double>, x.low));
  const double series = polynomial(r, 1, 1.0 / 2, 1.0 / 6, 1.0 / 24, 1.0 / 120, 1.0 / 720, 1.0 / 5040,
                                   1.0 / 40320, 1.0 / 362880, 1.0 / 3628800, 1.0 / 39916800, 1.0 / 479001600,
                                   1.0 / 6227020800, 1.0 / 87178291200);
  const extended line = extended_sum(1, r);
  const double near_one =
      add(line.high, multiply_add(multiply(r, r), series, multiply_add(error, line.high, line.low)));
  // 2^k itself may be out of range.
  const int exponent = static_cast<int>(k);
  return multiply(multiply(near_one, power_of_two(exponent / 2)), power_of_two(exponent - exponent / 2));
}

// The special cases are those of C's pow.
WARPFOLD_OUTLINED double power(double x, double y) {
  if (y == 0 || x == 1) return 1;
  const bool is_whole = ::trunc(y) == y;
  if (is_nan(x) || is_nan(y) || (x < 0 && is_finite(x) && !is_whole)) return quiet_nan<double>;
  const double base = magnitude(x);
  double result = 1;
  if (base != 0 && is_finite(base) && is_finite(y)) {
    result = extended_exponential(extended_product(extended_logarithm(base), {y, 0}));
  } else if (base != 1) {
    result = (base > 1) == (y > 0) ? infinity<double> : 0;
  }
  const double half = multiply(y, 0.5);
  return is_whole && ::trunc(half) != half ? times_sign_of(result, x) : result;
}

WARPFOLD_INLINE float power(float x, float y) { return narrow(power(widen(x), widen(y))); }

}  // namespace warpfold::detail
