// exp(-|x|), the one transcendental function in a hot loop. Results under the least normal number are 0, and
// so is that of NaN. There is no branch and no library call, so that a compiler can vectorise it.
#pragma once

#include <cmath>
#include <concepts>
#include <cstdint>

#include "warpfold/core/arithmetic.hpp"

namespace warpfold::detail {

// Fused on a GPU, where that is free; not on a CPU, where its presence would depend on the instruction set.
template <std::floating_point T>
WARPFOLD_INLINE T multiply_add(T a, T b, T c) {
#ifdef __CUDA_ARCH__
  if constexpr (sizeof(T) == 4) return __fmaf_rn(a, b, c);
  return __fma_rn(a, b, c);
#else
  return a * b + c;
#endif
}

// The terms of degree First to Last of the Taylor series of exp, divided by r^First. `coefficient` is 1 /
// First!.
template <int First, int Last, class T>
WARPFOLD_INLINE T exp_series(T r, double coefficient = 1) {
  if constexpr (First == Last) {
    return static_cast<T>(coefficient);
  } else {
    return multiply_add(exp_series<First + 1, Last>(r, coefficient / (First + 1)), r,
                        static_cast<T>(coefficient));
  }
}

template <std::floating_point T>
WARPFOLD_INLINE T exp_of_minus_abs(T value) {
  constexpr bool single = sizeof(T) == 4;
  constexpr auto log2_e = static_cast<T>(1.4426950408889634);
#ifdef __CUDA_ARCH__
  if constexpr (single) return ptx::approximate_exp2(fmaxf(multiply(fabsf(value), -log2_e), -1000.0F));
#endif
  // x = k log 2 + r with |r| <= log(2) / 2. Adding `rounder` leaves the integer k in the low bits.
  constexpr int fraction_bits = single ? 23 : 52;
  constexpr auto rounder = static_cast<T>(single ? 0x1.8p23 : 0x1.8p52);
  constexpr auto log_2_high = static_cast<T>(single ? 0x1.62e4p-1 : 0x1.62e42fee00000p-1);
  constexpr auto log_2_low = static_cast<T>(single ? 0x1.7f7d1cp-20 : 0x1.a39ef35793c76p-33);
  using word = wrapping<T>;
  const auto x = bit_cast<T>(bit_cast<word>(value) | (word{1} << (8 * sizeof(T) - 1)));
  const T shifted = multiply_add(x, log2_e, rounder);
  const T k = subtract(shifted, rounder);
  const T r = multiply_add(k, -log_2_low, multiply_add(k, -log_2_high, x));
  const T mantissa = exp_series<0, single ? 7 : 13>(r);
  const word scaled = bit_cast<word>(mantissa) + (bit_cast<word>(shifted) << fraction_bits);
  return bit_cast<T>(x > (single ? -87 : -708) ? scaled : word{0});
}

}  // namespace warpfold::detail
