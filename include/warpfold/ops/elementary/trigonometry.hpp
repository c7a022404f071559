// The sine and the cosine, in integer arithmetic and IEEE steps alone. float32 goes through float64.
#pragma once

#include <cstdint>

#include "warpfold/core/exponential.hpp"
#include "warpfold/ops/elementary/extended.hpp"

namespace warpfold::detail {

// An angle of `quarters` times pi / 2, plus a rest of at most pi / 4 in size.
struct reduced_angle {
  int quarters;
  extended rest;
};

// Payne and Hanek's reduction, for a finite x that is not negative. x is an integer times a power of two, so
// only a window of the bits of 2 / pi matters. Earlier bits add whole turns, and later ones too little.
WARPFOLD_INLINE reduced_angle reduce_angle(double x) {
  if (x < 0.785) return {0, {x, 0}};
  // 2 / pi. The binary point follows the first word.
  static constexpr std::uint64_t words[] = {
      0x0000000000000000, 0xa2f9836e4e441529, 0xfc2757d1f534ddc0, 0xdb6295993c439041, 0xfe5163abdebbc561,
      0xb7246e3a424dd2e0, 0x06492eea09d1921c, 0xfe1deb1cb129a73e, 0xe88235f52ebb4484, 0xe99c7026b45f7e41,
      0x3991d639835339f4, 0x9c845f8bbdf9283b, 0x1ff897ffde05980f, 0xef2f118b5a0a6d1f, 0x6d367ecf27cb09b7,
      0x4f463f669e5fea2d, 0x7527bac7ebe5f17b, 0x3d0739f78a5292ea, 0x6bfb5fb11f8d5d08, 0x56033046fc7b6bab};
  constexpr std::uint64_t unit = std::uint64_t{1} << 52;
  const auto bits = bit_cast<std::uint64_t>(x);
  const uint128 significand = (bits & (unit - 1)) | unit;
  const int first_bit = static_cast<int>(bits >> 52) - 1075 + 62;
  uint128 products[3];
  for (int i = 0; i < 3; ++i) {
    const uint128 pair = uint128{words[first_bit / 64 + i]} << 64 | words[first_bit / 64 + i + 1];
    products[i] = significand * static_cast<std::uint64_t>(pair >> (64 - first_bit % 64));
  }

  // The angle as a fraction of a whole turn. Without its first two bits it is the rest, in two's complement.
  const uint128 turn = (products[0] << 64) + products[1] + (products[2] >> 64);
  const auto high = static_cast<std::int64_t>(turn >> 62);
  const auto middle = static_cast<std::int64_t>(turn >> 20) & static_cast<std::int64_t>(2 * unit - 1);
  const auto low = static_cast<std::int64_t>(turn & 0xfffff);
  extended rest = extended_sum(multiply(static_cast<double>(high >> 11), 0x1p-53),
                               multiply(static_cast<double>(middle), 0x1p-106));
  rest.low = multiply_add(static_cast<double>(low), 0x1p-126, rest.low);
  constexpr extended half_pi = {0x1.921fb54442d18p+0, 0x1.1a62633145c07p-54};
  return {static_cast<int>(turn >> 126) + (high < 0 ? 1 : 0), extended_product(rest, half_pi)};
}

// sin(x + quarters pi / 2), for an x that is not negative. The polynomials are Taylor's.
WARPFOLD_OUTLINED double shifted_sine(double x, int quarters) {
  if (!is_finite(x)) return quiet_nan<double>;
  const reduced_angle angle = reduce_angle(x);
  const auto [r, error] = angle.rest;
  const double z = multiply(r, r);
  const extended parabola = extended_sum(1, multiply(z, -0.5));
  quarters += angle.quarters;
  double result = 0;
  if (quarters % 2 == 0) {
    const double series = polynomial(z, 1, -1.0 / 6, 1.0 / 120, -1.0 / 5040, 1.0 / 362880, -1.0 / 39916800,
                                     1.0 / 6227020800, -1.0 / 1307674368000, 1.0 / 355687428096000);
    result = add(r, multiply_add(multiply(r, z), series, multiply(error, parabola.high)));
  } else {
    const double series = polynomial(z, 1, 1.0 / 24, -1.0 / 720, 1.0 / 40320, -1.0 / 3628800, 1.0 / 479001600,
                                     -1.0 / 87178291200, 1.0 / 20922789888000);
    result = add(parabola.high, multiply_add(multiply(z, z), series, multiply_add(-r, error, parabola.low)));
  }
  return quarters % 4 < 2 ? result : -result;
}

template <std::floating_point T>
WARPFOLD_INLINE T sine(T x) {
  return times_sign_of(convert<T>(shifted_sine(convert<double>(magnitude(x)), 0)), x);
}

template <std::floating_point T>
WARPFOLD_INLINE T cosine(T x) {
  return convert<T>(shifted_sine(convert<double>(magnitude(x)), 1));
}

}  // namespace warpfold::detail
