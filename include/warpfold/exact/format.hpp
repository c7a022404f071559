// The words of an exact accumulator: a header of counters, then one or two fixed-point numbers wide enough
// for any 2^63 terms. Every word merges by addition, and zeros are the empty state.
#pragma once

#include <cstdint>

#include "warpfold/core/reduction.hpp"

namespace warpfold::detail::exact {

// The header. Only whether one of the last four is zero matters.
namespace word {
inline constexpr int states = WF_EXACT_STATES_WORD;  // No limb exceeds this many times 2^32.
inline constexpr int count = WF_EXACT_COUNT_WORD;
inline constexpr int nan = 2;
inline constexpr int plus_infinity = 3;
inline constexpr int minus_infinity = 4;
inline constexpr int not_minus_zero = 5;  // Some term is other than -0.
}  // namespace word

inline constexpr int header_words = 6;
inline constexpr int digit_bits = 32;
inline constexpr std::int64_t headroom = WF_EXACT_HEADROOM;

// A number within the words: the sum of words[first + i] * 2^(unit + 32 i) for i below `size`.
struct band {
  int first;
  int size;
  int unit;

  [[nodiscard]] WARPFOLD_INLINE constexpr int end() const { return first + size; }
};

struct format {
  band values;    // Of size 0 for products. The weights, for a weighted mean.
  band products;  // The squares, for moments. Of size 0 for sums.
  bool integers;
  bool is_weighted;  // The header then describes the products.

  [[nodiscard]] WARPFOLD_INLINE constexpr int words() const { return products.end(); }
};

// The unit is the least subnormal, or its square. The 16-bit floats have float32's format, and every
// weighted mean has float64's.
WARPFOLD_INLINE constexpr format format_of(exact_kind kind, dtype type) {
  if (kind == exact_kind::weighted) type = dtype::float64;
  const bool integers = contains(integer_types, type);
  const auto pick = [&](int of_integers, int of_float32, int of_float64) {
    if (integers) return of_integers;
    return type == dtype::float64 ? of_float64 : of_float32;
  };
  const int unit = pick(0, -149, -1074);
  const band values = {header_words, kind == exact_kind::products ? 0 : pick(5, 11, 68), unit};
  return {values,
          {values.end(), kind == exact_kind::sums ? 0 : pick(7, 20, 134), 2 * unit},
          integers,
          kind == exact_kind::weighted};
}

inline constexpr int most_value_limbs = format_of(exact_kind::sums, dtype::float64).values.size;
inline constexpr int most_words = format_of(exact_kind::moments, dtype::float64).words();

// Past the headroom a limb may have overflowed, and the words mean nothing.
WARPFOLD_INLINE bool is_sound(const std::int64_t* words) {
  return words[word::states] >= 0 && words[word::states] <= headroom && words[word::count] >= 0;
}

WARPFOLD_INLINE bool has_special(const std::int64_t* words) {
  return (words[word::nan] | words[word::plus_infinity] | words[word::minus_infinity]) != 0;
}

// Whether words of this kind can be rounded to `op`.
WARPFOLD_INLINE constexpr bool gives(exact_kind kind, reduction op) {
  if (kind == exact_kind::weighted) return op == reduction::mean;
  switch (op) {
    case reduction::sum:
    case reduction::mean: return kind != exact_kind::products;
    case reduction::sum_of_squares:
    case reduction::norm: return kind != exact_kind::sums;
    case reduction::dot: return kind == exact_kind::products;
    case reduction::var:
    case reduction::std: return kind == exact_kind::moments;
    default: return false;
  }
}

}  // namespace warpfold::detail::exact
