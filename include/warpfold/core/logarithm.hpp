// The natural logarithm, made of IEEE steps alone, so that it has the same bits on every device. docs/rows.md
// gives its error.
#pragma once

#include "warpfold/core/exponential.hpp"

namespace warpfold::detail {

// x = (1 + f) 2^k, where 1 + f lies between the roots of 1/2 and of 2. With s = f / (2 + f),
// log(1 + f) = 2 s + 2 s^3 / 3 + 2 s^5 / 5 + ...
template <class T>
struct logarithm_steps {
  T f;
  T k;

  // x is positive and finite. If it is subnormal, it is made normal first.
  WARPFOLD_INLINE static logarithm_steps of(T x) {
    using word = std::make_signed_t<wrapping<T>>;
    constexpr int fraction_bits = exponential_steps<T>::fraction_bits;
    const bool is_subnormal = bit_cast<word>(x) >> fraction_bits == 0;
    const auto bits = bit_cast<word>(is_subnormal ? multiply(x, T{0x1p64}) : x);
    const word power = (bits - bit_cast<word>(static_cast<T>(0.7071067811865476))) >> fraction_bits;
    return {subtract(bit_cast<T>(bits - (power << fraction_bits)), T{1}),
            static_cast<T>(static_cast<int>(power) - (is_subnormal ? 64 : 0))};
  }

  // The terms from s^3 on, divided by s^3, where z is s^2.
  WARPFOLD_INLINE static T series(T z) {
    return sizeof(T) == 4 ? polynomial(z, 2, 1.0 / 3, 1.0 / 5, 1.0 / 7, 1.0 / 9)
                          : polynomial(z, 2, 1.0 / 3, 1.0 / 5, 1.0 / 7, 1.0 / 9, 1.0 / 11, 1.0 / 13, 1.0 / 15,
                                       1.0 / 17, 1.0 / 19, 1.0 / 21);
  }
};

template <std::floating_point T>
WARPFOLD_INLINE T logarithm(T x) {
  if (!less_equal(T{0}, x)) return quiet_nan<T>;
  if (less_equal(x, T{0})) return -infinity<T>;
  if (!is_finite(x)) return x;

  // Since 2 s = f - f^2 / 2 + s f^2 / 2, the rounding of s reaches only small terms.
  const auto [f, k] = logarithm_steps<T>::of(x);
  const T s = divide(f, add(f, T{2}));
  const T z = multiply(s, s);
  const T series = logarithm_steps<T>::series(z);
  const T half_square = multiply(multiply(f, T{0.5}), f);
  const T small = multiply_add(s, multiply_add(z, series, half_square), multiply(k, log_2_low<T>));
  return multiply_add(k, log_2_high<T>, add(f, subtract(small, half_square)));
}

}  // namespace warpfold::detail
