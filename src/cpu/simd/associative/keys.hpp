// Keys are signed integers as wide as the values that they stand for, and compare as those do. So all the
// types of one size and kind share their comparisons, and 16-bit floats need no conversion. Each kind of key
// has:
//   of(values), value_of(keys)     from the values' bits to keys, and back;
//   lower(a, b), higher(a, b)      the lesser and the greater key;
//   top()                          the greatest key that a result can have, whose complement is the least;
//   rank(values, flip)             what argmax maximises, and with `flip` all ones what argmin does.
#pragma once

#include <cstdint>
#include <type_traits>

#include "cpu/simd/vectors.hpp"

WARPFOLD_TARGET_BEGIN
namespace warpfold::detail::cpu::WARPFOLD_TARGET {

template <class Word>
struct ordered_keys {
  using word = Word;
  using words = vector<Word>;
  static constexpr bool saturates = false;

  WARPFOLD_INLINE static words lower(words a, words b) { return a < b ? a : b; }
  WARPFOLD_INLINE static words higher(words a, words b) { return a > b ? a : b; }
};

template <class Word>
class integer_keys : public ordered_keys<Word> {
 public:
  using words = vector<Word>;

  WARPFOLD_INLINE explicit integer_keys(dtype type) : bias_(is_unsigned(type) ? lowest<Word> : 0) {}

  [[nodiscard]] WARPFOLD_INLINE words of(words values) const { return values ^ bias_; }
  [[nodiscard]] WARPFOLD_INLINE words value_of(words keys) const { return of(keys); }
  [[nodiscard]] WARPFOLD_INLINE Word top() const { return highest<Word>; }
  [[nodiscard]] WARPFOLD_INLINE words rank(words values, Word flip) const {
    return values ^ static_cast<Word>(bias_ ^ flip);
  }

 private:
  Word bias_;
};

// -0 is below +0, and NaNs lie beyond both infinities.
template <class Word>
class float_keys : public ordered_keys<Word> {
 public:
  using words = vector<Word>;

  WARPFOLD_INLINE explicit float_keys(dtype type)
      : infinity_(highest<Word> >> traits_of(type).fraction_bits << traits_of(type).fraction_bits) {}

  [[nodiscard]] WARPFOLD_INLINE words of(words values) const {
    return values ^ ((values < 0) & highest<Word>);
  }
  [[nodiscard]] WARPFOLD_INLINE words value_of(words keys) const { return of(keys); }
  [[nodiscard]] WARPFOLD_INLINE Word top() const { return infinity_; }
  [[nodiscard]] WARPFOLD_INLINE Word nan_bits() const { return infinity_ | infinity_ >> 1; }

  // The two zeros tie, and so do all NaNs, which beat every number.
  [[nodiscard]] WARPFOLD_INLINE words rank(words values, Word flip) const {
    const words magnitudes = values & highest<Word>;
    const words negative = (values ^ flip) < 0;
    return magnitudes > infinity_ ? repeat(highest<Word>) : (magnitudes ^ negative) - negative;
  }

 private:
  Word infinity_;
};

// -1 for a zero and 0 for any other value, so `all` is a minimum and `any` a maximum.
template <class Word>
class truth_keys {
 public:
  using word = Word;
  using words = vector<Word>;
  // With only two keys, an extreme is soon reached, and no later value can change it.
  static constexpr bool saturates = true;

  WARPFOLD_INLINE explicit truth_keys(dtype type) : magnitude_(is_float(type) ? highest<Word> : -1) {}

  [[nodiscard]] WARPFOLD_INLINE words of(words values) const { return (values & magnitude_) == 0; }
  [[nodiscard]] WARPFOLD_INLINE words value_of(words keys) const { return ~keys & 1; }
  WARPFOLD_INLINE static words lower(words a, words b) { return a | b; }
  WARPFOLD_INLINE static words higher(words a, words b) { return a & b; }
  [[nodiscard]] WARPFOLD_INLINE Word top() const { return 0; }
  [[nodiscard]] WARPFOLD_INLINE words rank(words values, Word flip) const { return of(values) ^ flip; }

 private:
  Word magnitude_;
};

}  // namespace warpfold::detail::cpu::WARPFOLD_TARGET
WARPFOLD_TARGET_END
