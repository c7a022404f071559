// Arithmetic that gives the same bits on every device: each call is one IEEE operation, rounded to nearest
// even, never fused with the next and never flushed. Integers wrap. In device code that holds under any
// compiler flags. On the host it needs -ffp-contract=off and no -ffast-math, as the library is built.
#pragma once

#ifndef __CUDACC_RTC__
#include <cmath>
#endif

#include "warpfold/core/bits.hpp"
#ifdef __CUDA_ARCH__
#include "warpfold/core/ptx_arithmetic.cuh"
#endif

namespace warpfold::detail {

template <class T>
inline constexpr T infinity = std::numeric_limits<T>::infinity();
template <class T>
inline constexpr T quiet_nan = std::numeric_limits<T>::quiet_NaN();
template <class T>
inline constexpr T highest = std::floating_point<T> ? infinity<T> : std::numeric_limits<T>::max();
template <class T>
inline constexpr T lowest = std::floating_point<T> ? T(-infinity<T>) : std::numeric_limits<T>::lowest();

// An unsigned type that holds T and is not promoted to int, so that overflow is defined.
template <class T>
using wrapping = std::conditional_t<sizeof(T) == 8, std::uint64_t, std::uint32_t>;

template <std::integral T>
WARPFOLD_INLINE T add(T a, T b) {
  return static_cast<T>(static_cast<wrapping<T>>(a) + static_cast<wrapping<T>>(b));
}
template <std::integral T>
WARPFOLD_INLINE T multiply(T a, T b) {
  return static_cast<T>(static_cast<wrapping<T>>(a) * static_cast<wrapping<T>>(b));
}
template <class T>
WARPFOLD_INLINE bool less_equal(T a, T b) {
  return a <= b;
}

#ifdef __CUDA_ARCH__
using ptx::add, ptx::subtract, ptx::multiply, ptx::multiply_add, ptx::divide, ptx::reciprocal,
    ptx::square_root;
using ptx::less_equal, ptx::widen, ptx::narrow;
WARPFOLD_DEVICE double add(double a, double b) { return __dadd_rn(a, b); }
WARPFOLD_DEVICE double subtract(double a, double b) { return __dsub_rn(a, b); }
WARPFOLD_DEVICE double multiply(double a, double b) { return __dmul_rn(a, b); }
WARPFOLD_DEVICE double multiply_add(double a, double b, double c) { return __fma_rn(a, b, c); }
WARPFOLD_DEVICE double reciprocal(double value) { return __drcp_rn(value); }
WARPFOLD_DEVICE double divide(double a, double b) { return __ddiv_rn(a, b); }
WARPFOLD_DEVICE double square_root(double value) { return __dsqrt_rn(value); }
#else
template <std::floating_point T>
WARPFOLD_INLINE T add(T a, T b) {
  return a + b;
}
template <std::floating_point T>
WARPFOLD_INLINE T subtract(T a, T b) {
  return a - b;
}
template <std::floating_point T>
WARPFOLD_INLINE T multiply(T a, T b) {
  return a * b;
}
template <std::floating_point T>
WARPFOLD_INLINE T reciprocal(T value) {
  return 1 / value;
}
// These round once. Where the processor has no such instruction, the C library does that in software.
WARPFOLD_INLINE float multiply_add(float a, float b, float c) { return __builtin_fmaf(a, b, c); }
WARPFOLD_INLINE double multiply_add(double a, double b, double c) { return __builtin_fma(a, b, c); }
WARPFOLD_INLINE float divide(float a, float b) { return a / b; }
WARPFOLD_INLINE double divide(double a, double b) { return a / b; }
WARPFOLD_INLINE float square_root(float value) { return ::sqrtf(value); }
WARPFOLD_INLINE double square_root(double value) { return ::sqrt(value); }
WARPFOLD_INLINE double widen(float value) { return value; }
WARPFOLD_INLINE float narrow(double value) { return static_cast<float>(value); }
#endif

template <class T>
WARPFOLD_INLINE bool is_nan(T value) {
  if constexpr (std::floating_point<T>) return value != value;  // NOLINT(misc-redundant-expression)
  return false;
}

template <std::floating_point T>
WARPFOLD_INLINE bool is_finite(T value) {
  return !is_nan(subtract(value, value));
}

template <std::floating_point T>
inline constexpr wrapping<T> sign_bit = wrapping<T>{1} << (8 * sizeof(T) - 1);

template <std::floating_point T>
WARPFOLD_INLINE T magnitude(T value) {
  return bit_cast<T>(bit_cast<wrapping<T>>(value) & ~sign_bit<T>);
}

// `value`, negated if the sign bit of `other` is set.
template <std::floating_point T>
WARPFOLD_INLINE T times_sign_of(T value, T other) {
  return bit_cast<T>(bit_cast<wrapping<T>>(value) ^ (bit_cast<wrapping<T>>(other) & sign_bit<T>));
}

// The result must be a normal number.
WARPFOLD_INLINE double power_of_two(int exponent) {
  return bit_cast<double>(static_cast<std::uint64_t>(1023 + exponent) << 52);
}

// Processors disagree on the sign and payload of a NaN, so every result passes through here.
template <class T>
WARPFOLD_INLINE T canonical(T value) {
  if constexpr (std::floating_point<T>) return is_nan(value) ? quiet_nan<T> : value;
  return value;
}

// IEEE 754's minimum and maximum: NaN wins, and -0 is below +0.
template <bool Maximum, class T>
WARPFOLD_INLINE T extreme(T a, T b) {
  if constexpr (std::floating_point<T>) {
#if __CUDA_ARCH__ >= 800
    if constexpr (std::same_as<T, float>) return Maximum ? ptx::max_or_nan(a, b) : ptx::min_or_nan(a, b);
#endif
    // Each order of the operands picks a different one exactly when they are equal or unordered. OR of the
    // two picks keeps -0 and any NaN; the maximum is the same on negated values.
    using word = wrapping<T>;
    constexpr word flip = Maximum ? word{1} << (8 * sizeof(T) - 1) : 0;
    const word one = bit_cast<word>(less_equal(a, b) != Maximum ? a : b) ^ flip;
    const word other = bit_cast<word>(less_equal(b, a) != Maximum ? b : a) ^ flip;
    return bit_cast<T>(static_cast<word>((one | other) ^ flip));
  } else {
    return Maximum ? greater(a, b) : lesser(a, b);
  }
}

// The greater of a value and a number. NaN gives that number, and which zero wins is left open.
template <std::floating_point T>
WARPFOLD_INLINE T at_least(T value, T least) {
#ifdef __CUDA_ARCH__
  if constexpr (std::same_as<T, float>) return ptx::max_number(value, least);
#endif
  return value > least ? value : least;
}

// The same, but NaN stays NaN.
template <std::floating_point T>
WARPFOLD_INLINE T at_least_or_nan(T value, T least) {
#if __CUDA_ARCH__ >= 800
  if constexpr (std::same_as<T, float>) return ptx::max_or_nan(value, least);
#endif
  return value < least ? least : value;
}

// static_cast, by way of float for the 16-bit float types and without flushing.
template <class To, class From>
WARPFOLD_INLINE To convert(From value) {
  if constexpr (std::same_as<From, float> && std::same_as<To, double>) {
    return widen(value);
  } else if constexpr (std::same_as<From, double> && std::same_as<To, float>) {
    return narrow(value);
  } else if constexpr (std::is_class_v<From> && std::same_as<To, double> && sizeof(From) == 2) {
    return widen(static_cast<float>(value));
  } else {
    return static_cast<To>(value);  // NOLINT(bugprone-signed-char-misuse): int8 is a number here.
  }
}

}  // namespace warpfold::detail
