// Merging words, and bringing them to the one form that their values have.
#pragma once

#include <cstdint>

#include "warpfold/exact/format.hpp"

namespace warpfold::detail::exact {

// Takes the low digit, from -2^31 to 2^31 - 1, off `carry`. With signed digits a negative number has as few
// non-zero ones as its magnitude.
WARPFOLD_INLINE std::int32_t take_digit(std::int64_t& carry) {
  const auto digit = static_cast<std::int32_t>(carry);
  carry = (carry >> digit_bits) + (digit < 0 ? 1 : 0);
  return digit;
}

// Leaves one digit in each limb. Returns whether any is not zero.
WARPFOLD_INLINE bool propagate_carries(std::int64_t* limbs, int size) {
  std::int64_t carry = 0;
  std::int64_t any = 0;
  for (int i = 0; i < size; ++i) {
    carry = add(carry, limbs[i]);
    limbs[i] = take_digit(carry);
    any |= limbs[i];
  }
  return any != 0;
}

// The header's part of normalising, for limbs that are all zero or not. A negative term shows in the total,
// so whoever added the terms need only have set word::not_minus_zero for one with a clear sign bit.
WARPFOLD_INLINE void normalize_header(std::int64_t* words, const format& form, bool non_zero) {
  const bool nan = words[word::nan] != 0;
  const bool some_integer = form.integers && words[word::count] != 0;
  words[word::states] = is_sound(words) ? 1 : headroom + 1;
  words[word::not_minus_zero] =
      words[word::not_minus_zero] != 0 || non_zero || has_special(words) || some_integer;
  words[word::nan] = nan;
  words[word::plus_infinity] = !nan && words[word::plus_infinity] != 0;
  words[word::minus_infinity] = !nan && words[word::minus_infinity] != 0;
}

// Makes the words one state again, which depends only on the terms. Unsound words stay so.
WARPFOLD_INLINE void normalize(std::int64_t* words, const format& form) {
  const auto normalize_band = [&](const band& own, bool is_meaningless) {
    for (int i = own.first; is_meaningless && i < own.end(); ++i) words[i] = 0;
    return propagate_carries(words + own.first, own.size);
  };
  // Beside an infinite product, the sign of the weights still matters.
  const bool values =
      normalize_band(form.values, form.is_weighted ? words[word::nan] != 0 : has_special(words));
  const bool products = normalize_band(form.products, has_special(words));
  normalize_header(words, form, products || (values && !form.is_weighted));
}

// word::states after a merge. It stops just past the headroom, so that it cannot wrap back into it.
WARPFOLD_INLINE std::int64_t merged_states(const std::int64_t* words, const std::int64_t* other) {
  if (!is_sound(words) || !is_sound(other)) return headroom + 1;
  return lesser(words[word::states] + other[word::states], headroom + 1);
}

// `other` may be `words` itself.
WARPFOLD_INLINE void merge(std::int64_t* words, const std::int64_t* other, const format& form) {
  words[word::states] = merged_states(words, other);
  for (int i = word::count; i < form.words(); ++i) words[i] = add(words[i], other[i]);
}

}  // namespace warpfold::detail::exact
