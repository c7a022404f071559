// The exact weighted mean. It uses the words of moments, with the weights in the band of values and each
// weight times its value in that of products. The header describes the products.
#pragma once

#include <cstdint>

#include "warpfold/exact/round.hpp"

namespace warpfold::detail::exact {

// As add_term. A weight that is not finite makes the mean NaN.
WARPFOLD_INLINE void add_weighted(std::int64_t* words, const format& form, double value, double weight) {
  const auto itself = term_of(weight);
  if (itself.special != 0) {
    words[word::nan] = 1;
  } else {
    add_digits(words + form.values.first, itself);
    add_product(words, form, value, weight);
  }
}

WARPFOLD_INLINE std::int64_t limb_or_zero(const limb_span& span, int index) {
  return index >= span.begin && index < span.end ? span.limbs[index] : 0;
}

// The leading bits of products - factor * 2^exponent * weights, or with `adds` of their sum.
WARPFOLD_INLINE truncated<uint128> remainder_of(const limb_span& products, const limb_span& weights,
                                                std::uint64_t factor, int exponent, bool adds) {
  constexpr int digits = 3;
  const int position = exponent + weights.unit - products.unit;
  const int first = position >> 5;
  const uint128 shifted = uint128{factor} << (position & (digit_bits - 1));
  const auto column = [&](int i) {
    int128 taken = 0;
    WARPFOLD_ROLLED
    for (int k = 0; k < digits; ++k)
      taken += int128{limb_or_zero(weights, i - first - k)} *
               static_cast<std::uint32_t>(shifted >> (digit_bits * k));
    return limb_or_zero(products, i) + (adds ? taken : -taken);
  };
  return leading_bits(lesser(products.begin, weights.begin + first),
                      greater(products.end, weights.end + first + digits - 1), 0, false, column);
}

// The bits of the quotient, correctly rounded. Leading bits give it to within a few units in 2^62. Only if a
// rounding boundary is that near are the two long numbers compared.
WARPFOLD_INLINE std::uint64_t round_weighted_mean(const std::int64_t* words, const format& form,
                                                  dtype result) {
  const float_bits type(result);
  const bool falls = words[word::minus_infinity] != 0;
  if (!is_sound(words) || words[word::nan] != 0 || (falls && words[word::plus_infinity] != 0))
    return type.nan();

  const limb_span products = non_zero_limbs(words, form.products);
  const limb_span weights = non_zero_limbs(words, form.values);
  truncated<uint128> above = {};
  truncated<uint128> below = {};
  WARPFOLD_ROLLED  // One copy of the code serves both.
  for (int band = 0; band < 2; ++band) {
    const limb_span span = band == 0 ? products : weights;
    above = below;
    below =
        leading_bits(span.begin, span.end, span.unit, false, [&](int i) { return int128{span.limbs[i]}; });
  }
  if (has_special(words)) return type.infinite(falls != below.negative);
  if (below.significand == 0) return above.significand == 0 ? type.nan() : type.infinite(above.negative);
  if (above.significand == 0) return type.zero((words[word::not_minus_zero] == 0) != below.negative);

  const bool negative = above.negative != below.negative;
  const truncated<std::uint64_t> near = divided(above, high_half(below.significand));
  const int exponent = near.exponent - below.exponent - 64;
  constexpr std::uint64_t slack = 8;  // More than `near` is off.
  const std::uint64_t rounded = type.nearest({near.significand - slack, exponent, false, negative});
  if (rounded == type.nearest({near.significand + slack, exponent, false, negative})) return rounded;

  // Halfway points of 62 bits are multiples of 256. The remainder has the sign of the products if the
  // quotient lies beyond this one.
  const std::uint64_t boundary = (near.significand + 128) & ~std::uint64_t{255};
  const truncated<uint128> rest = remainder_of(products, weights, boundary, exponent, negative);
  const bool falls_short = rest.significand != 0 && rest.negative != above.negative;
  return type.nearest({boundary - (falls_short ? 1 : 0), exponent, rest.significand != 0, negative});
}

}  // namespace warpfold::detail::exact
