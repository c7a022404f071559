// From 128-bit integers to a float64.
#pragma once

#include "warpfold/core/arithmetic.hpp"

namespace warpfold::detail {

// It may round twice.
WARPFOLD_INLINE double to_double(uint128 value) {
  return add(multiply(static_cast<double>(static_cast<std::uint64_t>(value >> 64)), 0x1p64),
             static_cast<double>(static_cast<std::uint64_t>(value)));
}

// The quotient, rounded once. It must be 0, or lie between 2^-60 and 2^60, and the denominator be under
// 2^100.
WARPFOLD_INLINE double rounded_quotient(uint128 numerator, uint128 denominator) {
  const double estimate = divide(to_double(numerator), to_double(denominator));
  if (numerator == 0 || (numerator | denominator) >> 53 == 0) return estimate;

  // Scale the quotient to about 61 bits. The products may wrap, but their difference is small.
  const int shift = 60 - (static_cast<int>(bit_cast<std::uint64_t>(estimate) >> 52) - 1023);
  // The estimate is off by a few thousand at most, so start below it and find the last bits by long division.
  constexpr int last_bits = 14;
  std::uint64_t quotient =
      static_cast<std::uint64_t>(multiply(estimate, power_of_two(shift))) - (1 << (last_bits - 1));
  uint128 remainder = (numerator << shift) - denominator * quotient;
  WARPFOLD_ROLLED
  for (int bit = last_bits - 1; bit >= 0; --bit) {
    if (remainder < denominator << bit) continue;
    remainder -= denominator << bit;
    quotient += 1 << bit;
  }
  // A sticky bit records any remainder, so that the conversion rounds correctly.
  return multiply(static_cast<double>(quotient | (remainder != 0 ? 1 : 0)), power_of_two(-shift));
}

}  // namespace warpfold::detail
