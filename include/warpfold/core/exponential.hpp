// The exponential, made of IEEE steps alone, so that it has the same bits on every device. There is no branch
// and no table, so that a compiler can vectorise it. docs/rows.md gives its error.
#pragma once

#include "warpfold/core/arithmetic.hpp"

namespace warpfold::detail {

// log 2 in two parts. The first times any exponent is exact.
template <class T>
inline constexpr T log_2_high = static_cast<T>(sizeof(T) == 4 ? 0x1.62e4p-1 : 0x1.62e42fee00000p-1);
template <class T>
inline constexpr T log_2_low = static_cast<T>(sizeof(T) == 4 ? 0x1.7f7d1cp-20 : 0x1.a39ef35793c76p-33);

// `scale` times the polynomial with these coefficients, the constant first. The scale is a power of two,
// which is folded into them when they are compiled.
template <class T, class... Higher>
WARPFOLD_INLINE T polynomial(T x, double scale, double constant, Higher... higher) {
  if constexpr (sizeof...(Higher) == 0) {
    return static_cast<T>(constant * scale);
  } else {
    return multiply_add(polynomial(x, scale, higher...), x, static_cast<T>(constant * scale));
  }
}

// exp(x) is exp(r) 2^k, where r = x - k log 2 is at most log(2) / 2 in size. 2^k may be too small for a
// normal number, so it is taken 2^headroom times too large, and exp(r) as many times too small. Their product
// then rounds a subnormal result as the hardware does.
template <class T>
struct exponential_steps {
  static constexpr bool is_single = sizeof(T) == 4;
  static constexpr int fraction_bits = is_single ? 23 : 52;
  static constexpr int bias = is_single ? 127 : 1023;
  static constexpr int headroom = is_single ? 32 : 64;
  static constexpr double shrinkage = is_single ? 0x1p-32 : 0x1p-64;

  // At the least argument every bit of the power of two is 0, so no processor takes its slow path for an
  // underflow. The greatest overflows.
  static constexpr T least = static_cast<T>(is_single ? -110.25 : -753.5);
  static constexpr T greatest = is_single ? 89 : 710;

  struct reduced {
    T r;
    T power;  // 2^(k + headroom - lowered)
  };

  // For an x between those two. `lowered` is even.
  WARPFOLD_INLINE static reduced reduce(T x, T lowered) {
    // Adding this rounds to a whole number, and leaves the exponent of the power of two in the low bits.
    const T rounder = static_cast<T>((is_single ? 0x1.8p23 : 0x1.8p52) + bias + headroom) - lowered;
    const T rounded = multiply_add(x, static_cast<T>(1.4426950408889634), rounder);
    const T k = subtract(rounded, rounder);
    return {multiply_add(k, -log_2_low<T>, multiply_add(k, -log_2_high<T>, x)),
            bit_cast<T>(bit_cast<wrapping<T>>(rounded) << fraction_bits)};
  }

  // exp(x) / 2^lowered
  WARPFOLD_INLINE static T apply(T x, T lowered = 0) {
    const reduced parts = reduce(x, lowered);
    return multiply(multiply_add(slope(parts.r, shrinkage), parts.r, static_cast<T>(shrinkage)), parts.power);
  }

  // `scale` times (exp(r) - 1) / r. These minimise the greatest relative error of exp(r), which is 3.2e-9 and
  // 3.8e-18.
  WARPFOLD_INLINE static T slope(T r, double scale) {
    if constexpr (is_single) {
      return polynomial(r, scale, 1, 0x1.fffffcp-2, 0x1.555492p-3, 0x1.5558aep-5, 0x1.123982p-7,
                        0x1.6a4f66p-10);
    } else {
      return polynomial(r, scale, 1, 0x1.000000000000ap-1, 0x1.5555555555503p-3, 0x1.55555555506cap-5,
                        0x1.1111111125a49p-7, 0x1.6c16c18473a77p-10, 0x1.a01a013500c7bp-13,
                        0x1.a019996722f6ep-16, 0x1.71df0e9b2f40fp-19, 0x1.28adf6a19c767p-22,
                        0x1.ada2214a9aec6p-26);
    }
  }
};

template <std::floating_point T>
WARPFOLD_INLINE T exponential(T x) {
  using steps = exponential_steps<T>;
  // Above 0 the headroom is needed at the other end.
  const bool is_positive = x > 0;
  const T bounded = at_least_or_nan(x > steps::greatest ? steps::greatest : x, steps::least);
  return multiply(steps::apply(bounded, is_positive ? 2 * steps::headroom : 0),
                  is_positive ? static_cast<T>(1 / (steps::shrinkage * steps::shrinkage)) : 1);
}

// The same bits in fewer steps, for NaN and for an x of 0 or less.
template <std::floating_point T>
WARPFOLD_INLINE T exponential_of_nonpositive(T x) {
  return exponential_steps<T>::apply(at_least_or_nan(x, exponential_steps<T>::least));
}

// The same for -|x|, but NaN gives 0.
template <std::floating_point T>
WARPFOLD_INLINE T exponential_of_minus_abs(T x) {
  const auto negative = bit_cast<T>(bit_cast<wrapping<T>>(x) | sign_bit<T>);
  return exponential_steps<T>::apply(at_least(negative, exponential_steps<T>::least));
}

}  // namespace warpfold::detail
