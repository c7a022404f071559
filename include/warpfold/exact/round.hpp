// From words, normalised or not, to a correctly rounded result. One thread does it, in time that grows with
// the span of non-zero limbs.
#pragma once

#include <cstdint>

#include "warpfold/core/storage.hpp"
#include "warpfold/exact/variance.hpp"

namespace warpfold::detail::exact {

WARPFOLD_INLINE limb_span non_zero_limbs(const std::int64_t* words, const band& of) {
  limb_span span = {words + of.first, of.size, 0, of.unit};
  for (int i = 0; i < of.size; ++i) {
    const bool used = span.limbs[i] != 0;
    span.begin = used ? lesser(span.begin, i) : span.begin;
    span.end = used ? i + 1 : span.end;
  }
  span.begin = lesser(span.begin, span.end);
  return span;
}

// What to round to.
struct request {
  reduction op;
  dtype type;
  double correction = 0;
};

// The sum, mean, dot, sum_of_squares or norm that `total` gives. With `squared`, the header describes values
// and `total` holds their squares.
WARPFOLD_INLINE std::uint64_t round_total(const std::int64_t* header, const limb_span& total, bool integers,
                                          bool squared, const request& wanted) {
  if (contains(integer_types, wanted.type)) {
    std::uint64_t wrapped = 0;
    for (int i = total.begin; i < lesser(total.end, 2); ++i)
      wrapped += static_cast<std::uint64_t>(total.limbs[i]) << (digit_bits * i);
    return is_sound(header) ? wrapped : 0;
  }
  const float_bits type(wanted.type);
  const bool mean = wanted.op == reduction::mean;
  const bool root = wanted.op == reduction::norm;
  const std::int64_t count = header[word::count];
  if (!is_sound(header) || header[word::nan] != 0 || (mean && count == 0)) return type.nan();
  if (!squared && header[word::minus_infinity] != 0)
    return root || header[word::plus_infinity] != 0 ? type.nan() : type.infinite(true);
  if (has_special(header)) return type.infinite(false);

  const bool guess_negative = total.end > total.begin && total.limbs[total.end - 1] < 0;
  const truncated<uint128> value = leading_bits(total.begin, total.end, total.unit, guess_negative,
                                                [&](int i) { return int128{total.limbs[i]}; });
  if (value.significand == 0)
    return type.zero(!integers && !squared && !root && count > 0 && header[word::not_minus_zero] == 0);
  if (root) return value.negative ? type.nan() : type.nearest(root_of(value));
  return type.nearest(mean ? divided(value, static_cast<std::uint64_t>(count)) : shortened(value));
}

// The result's bits, for a caller that knows where the non-zero limbs are. The kind must give the operation.
// Unsound words give NaN, or the integer 0.
WARPFOLD_INLINE std::uint64_t round_spans(const std::int64_t* header, const format& form,
                                          const limb_span& values, const limb_span& products,
                                          const request& wanted) {
  const bool moments = form.values.size != 0 && form.products.size != 0;
  if (moments && (wanted.op == reduction::var || wanted.op == reduction::std)) {
    const float_bits type(wanted.type);
    if (!is_sound(header) || has_special(header) || header[word::count] == 0) return type.nan();
    return round_variance(values, products, header[word::count], wanted.correction,
                          wanted.op == reduction::std, type);
  }
  const bool of_values =
      moments ? wanted.op == reduction::sum || wanted.op == reduction::mean : form.values.size != 0;
  return round_total(header, of_values ? values : products, form.integers, moments && !of_values, wanted);
}

WARPFOLD_INLINE std::uint64_t round_words(const std::int64_t* words, const format& form,
                                          const request& wanted) {
  return round_spans(words, form, non_zero_limbs(words, form.values), non_zero_limbs(words, form.products),
                     wanted);
}

// Element `index` of `array` takes as many of the low bits as its type has.
WARPFOLD_INLINE void store_bits(dtype type, void* array, std::int64_t index, std::uint64_t bits) {
  store_as(type, array, index, element_bits{bits});
}

}  // namespace warpfold::detail::exact
