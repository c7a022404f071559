// The functions of neural networks that are made of the exponential and the logarithm, and their slopes. Like
// those two, they are IEEE steps alone. docs/reproducible.md gives their errors.
#pragma once

#include <concepts>

#include "warpfold/core/logarithm.hpp"

namespace warpfold::detail {

// exp(x) - 1, for an x of at most 40 in size.
template <std::floating_point T>
WARPFOLD_INLINE T small_exponential_minus_one(T x) {
  using steps = exponential_steps<T>;
  const auto [r, power] = steps::reduce(x, steps::headroom);
  return multiply_add(multiply(power, r), steps::slope(r, 1), subtract(power, T{1}));
}

template <std::floating_point T>
WARPFOLD_INLINE T exponential_minus_one(T x) {
  const T small = small_exponential_minus_one(x > 40 ? 40 : at_least_or_nan(x, T{-40}));
  return x > 40 ? exponential(x) : x == 0 ? x : small;
}

// The second term restores what the rounding of 1 + x lost.
template <std::floating_point T>
WARPFOLD_INLINE T logarithm_of_one_plus(T x) {
  const T sum = add(x, T{1});
  const T rough = logarithm(sum);
  return x == 0 ? x : is_finite(rough) ? add(rough, divide(subtract(x, subtract(sum, T{1})), sum)) : rough;
}

template <std::floating_point T>
WARPFOLD_INLINE T hyperbolic_tangent(T x) {
  const T size = magnitude(x);
  const T rise = small_exponential_minus_one(size > 20 ? 40 : add(size, size));
  return times_sign_of(divide(rise, add(rise, T{2})), x);
}

template <std::floating_point T>
WARPFOLD_INLINE T sigmoid(T x) {
  const T small = exponential_of_nonpositive(-magnitude(x));
  return divide(x < 0 ? small : T{1}, add(small, T{1}));
}

// The slope of x sigmoid(u), where x times the slope of u is `lever`.
template <std::floating_point T>
WARPFOLD_INLINE T slope_of_gated(T u, T lever) {
  return multiply(sigmoid(u), multiply_add(lever, sigmoid(-u), T{1}));
}

// GELU's approximation by tanh is x sigmoid(u), for u = c (x + 0.044715 x^3). With a `cubic_factor` of 3,
// this gives x times the slope of u instead.
template <std::floating_point T>
WARPFOLD_INLINE T gelu_gate_argument(T x, double cubic_factor = 1) {
  constexpr double c = 1.5957691216057308;  // 2 sqrt(2 / pi)
  return multiply(x, polynomial(multiply(x, x), 1, c, cubic_factor * 0.044715 * c));
}

// erfc(x) exp(x^2), for an x from 0 up to where erfc(x) underflows. The polynomials here and in
// `error_function` are Chebyshev interpolants. This one is of that product times 1 + 2 x, which hardly
// varies.
template <std::floating_point T>
WARPFOLD_INLINE T scaled_complementary_error(T x) {
  const T u = multiply_add(divide(x, add(x, T{4})), T{2}, T{-1});
  const T flat = sizeof(T) == 4
                     ? polynomial(u, 1, 0x1.3ba592p+0, -0x1.1df1bp-3, 0x1.f7f5bep-7, 0x1.16edeep-4,
                                  -0x1.9dd9c2p-4, 0x1.7fe00ep-4, -0x1.0fcc76p-4, 0x1.30f57p-5, -0x1.065b18p-6,
                                  0x1.4ae8a6p-8, -0x1.2a7ea2p-10, -0x1.5185bap-11)
                     : polynomial(u, 1, 0x1.3ba5916e9fd7fp+0, -0x1.1df1ad154a29bp-3, 0x1.f7f5df66fd9e4p-7,
                                  0x1.16ecefcfa5fb9p-4, -0x1.9ddb23c3e9d0ap-4, 0x1.7fee004df7881p-4,
                                  -0x1.0fb06dfe3ffffp-4, 0x1.3079edf9ecac7p-5, -0x1.09623884ab13p-6,
                                  0x1.49c671903fd24p-8, -0x1.8d4a9ca4ec73bp-11, -0x1.a1de7efe6884ap-13,
                                  0x1.3be0a0c6ca35cp-13, -0x1.996acc1415031p-16, -0x1.78a12d6239b49p-17,
                                  0x1.7fbad3680b3ddp-18, 0x1.4301836b597b9p-22, -0x1.c093caec892a6p-21,
                                  0x1.0f026f52d77f1p-24, 0x1.f15672f9ee645p-24, -0x1.0b0124023b546p-27,
                                  -0x1.dc9761c9e0224p-27, -0x1.02b1f768ebb8fp-29);
  return divide(flat, multiply_add(x, T{2}, T{1}));
}

template <std::floating_point T>
WARPFOLD_INLINE T error_function(T x) {
  const T size = magnitude(x) > 6 ? 6 : magnitude(x);
  const T z = multiply(size, size);
  // erf(x) / x - 1
  const T excess = sizeof(T) == 4
                       ? polynomial(z, 1, 0x1.06eba8p-3, -0x1.81273ep-2, 0x1.ce2d1p-4, -0x1.b7fabap-6,
                                    0x1.54127p-8, -0x1.a45088p-11, 0x1.4a569p-14)
                       : polynomial(z, 1, 0x1.06eba8214db68p-3, -0x1.812746b0379c1p-2, 0x1.ce2f21a040f66p-4,
                                    -0x1.b82ce31203772p-6, 0x1.565bccfa44156p-8, -0x1.c02db0665e53dp-11,
                                    0x1.f9a2be4f731a1p-14, -0x1.f4ca838adb73bp-17, 0x1.b981d78881a5dp-20,
                                    -0x1.5c131500d3f88p-23, 0x1.d76af6ca49787p-27, -0x1.ac9585a44fe29p-31);
  const T near_one = multiply_add(-exponential_of_nonpositive(-z), scaled_complementary_error(size), T{1});
  return times_sign_of(size < 1 ? multiply_add(size, excess, size) : near_one, x);
}

// The standard normal distribution at x. GELU is x times `below`.
template <class T>
struct normal_distribution {
  T below;
  T density;

  WARPFOLD_INLINE static normal_distribution at(T x) {
    constexpr T vanishing = sizeof(T) == 4 ? 14.75 : 38.75;  // From here on, the exponential is 0.
    const T size = magnitude(x) > vanishing ? vanishing : magnitude(x);
    // exp(-x^2 / 2), corrected for the rounding of the square.
    const T half = multiply(size, T{-0.5});
    const T exponent = multiply(half, size);
    const T rough = exponential_of_nonpositive(exponent);
    const T bell = multiply_add(rough, multiply_add(half, size, -exponent), rough);
    const T scaled = scaled_complementary_error(multiply(size, static_cast<T>(0.7071067811865476)));
    const T tail = multiply(bell, multiply(scaled, T{0.5}));
    return {x < 0 ? tail : subtract(T{1}, tail), multiply(bell, static_cast<T>(0.3989422804014327))};
  }
};

}  // namespace warpfold::detail
