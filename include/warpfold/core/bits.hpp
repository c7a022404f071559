// Integer helpers that device code can call, which those of the standard library are not.
#pragma once

#include "warpfold/core/standard.hpp"

namespace warpfold::detail {

#ifdef WARPFOLD_HAS_INT128
using uint128 = __uint128_t;
#endif

template <class To, class From>
WARPFOLD_INLINE To bit_cast(const From& from) {
  static_assert(sizeof(To) == sizeof(From));
  To to;
  memcpy(static_cast<void*>(&to), &from, sizeof(To));
  return to;
}

template <class T>
WARPFOLD_INLINE constexpr T lesser(T a, T b) {
  return b < a ? b : a;
}

template <class T>
WARPFOLD_INLINE constexpr T greater(T a, T b) {
  return a < b ? b : a;
}

template <class T>
WARPFOLD_INLINE constexpr T clamp(T value, T low, T high) {
  return lesser(greater(value, low), high);
}

template <class T>
WARPFOLD_INLINE constexpr T ceil_div(T numerator, T denominator) {
  return (numerator + denominator - 1) / denominator;
}

template <class T>
WARPFOLD_INLINE constexpr T round_up(T value, T multiple) {
  return ceil_div(value, multiple) * multiple;
}

// The least power of two that is at least `value`.
template <class T>
WARPFOLD_INLINE constexpr T ceil_power(T value) {
  T power = 1;
  while (power < value) power *= 2;
  return power;
}

// The base-2 logarithm, rounded up.
template <class T>
WARPFOLD_INLINE constexpr int log2_of(T power) {
  int exponent = 0;
  while ((T{1} << exponent) < power) ++exponent;
  return exponent;
}

// The greatest power of two that is at most `value`, or 1.
template <class T>
WARPFOLD_INLINE constexpr T floor_power(T value) {
  T power = 1;
  while (power <= value / 2) power *= 2;
  return power;
}

}  // namespace warpfold::detail
