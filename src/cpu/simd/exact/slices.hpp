// Summing a block of float64 terms without rounding. Adding 1.5 * 2^(u + 52) to a term leaves its nearest
// multiple of 2^u as an integer in the low bits, where integer additions can sum it. What remains is exact,
// and is sliced again 51 bits further down. The block's exponents say how many slices it has.
#pragma once

#include <cstdint>
#include <limits>

#include "cpu/simd/target.hpp"
#include "warpfold/exact/terms.hpp"

WARPFOLD_TARGET_BEGIN
namespace warpfold::detail::cpu::WARPFOLD_TARGET {

// Multiples of 2^low, of magnitude at most 2^top.
struct bit_span {
  int top;
  int low;
};

struct exponent_range {
  bit_span bits;
  int least;  // No normal value's magnitude is under 2^least.
  bool special;
  bool all_zero;
};

// No value has a bit under 2^unit.
template <class V>
exponent_range find_range(const V* values, int count, int unit) {
  constexpr int fraction_bits = std::numeric_limits<V>::digits - 1;
  constexpr int bias = std::numeric_limits<V>::max_exponent - 1;
  constexpr int low_bits = 8 * sizeof(V) - 32;
  constexpr int shift = fraction_bits - low_bits;
  constexpr std::int32_t field = (2 * bias + 1) << shift;
  std::int32_t most = 0;
  std::int32_t least = field;
  WARPFOLD_LANE_LOOP
  for (int i = 0; i < count; ++i) {
    const auto bits = bit_cast<wrapping<V>>(values[i]);
    most = greater(most, static_cast<std::int32_t>(bits >> low_bits) & field);
    // One less, so that a zero wraps out of the way.
    least = lesser(least, static_cast<std::int32_t>((bits - 1) >> low_bits) & field);
  }
  const int least_exponent = (least >> shift) - bias;
  return {{(most >> shift) - bias + 1, greater(least_exponent - fraction_bits, unit)},
          least_exponent,
          most == field,
          most == 0 && least == field};
}

inline constexpr int slice_bits = 51;
inline constexpr int max_sliced_terms = 4096;  // So many slices of 2^50 fit an int64.

constexpr int slices_in(bit_span bits) { return ceil_div(greater(bits.top - bits.low, 0) + 1, slice_bits); }

// The top slice's constant must be finite.
constexpr bool can_slice(bit_span bits, int max_slices) {
  return slices_in(bits) <= max_slices && bits.top <= 970;
}

struct slice {
  int unit;
  double offset;
  std::uint64_t total = 0;

  explicit slice(int exponent)
      : unit(exponent),
        offset(bit_cast<double>(static_cast<std::uint64_t>(exponent + 52 + 1023) << 52 | std::uint64_t{1}
                                                                                             << 51)) {}

  WARPFOLD_INLINE void take_from(double& rest) {
    const double shifted = rest + offset;
    total += bit_cast<std::uint64_t>(shifted);
    rest -= shifted - offset;
  }

  WARPFOLD_INLINE void add_to(std::int64_t* words, const exact::band& to, int count) const {
    const auto sum =
        exact::term_of(static_cast<std::int64_t>(total - count * bit_cast<std::uint64_t>(offset)));
    exact::add_digits(words + to.first, exact::term<3>{sum.magnitude, unit - to.unit, sum.negative, 0});
  }
};

// The highest slice comes first. Inlined deep in the branches below, GCC would leave the loop scalar.
template <class Term, class... Slices>
[[gnu::noinline]] void add_slices(const Term term, int count, std::int64_t* words, const exact::band& to,
                                  Slices... slices) {
  WARPFOLD_LANE_LOOP
  for (int i = 0; i < count; ++i) {
    double rest = term(i);
    (slices.take_from(rest), ...);
  }
  (slices.add_to(words, to, count), ...);
}

// Adds term(0) to term(count - 1), whose bits take at most `Most` slices, to a band.
template <int MaxSlices, int... Lower, class Term>
void add_sliced(const Term& term, int count, bit_span bits, std::int64_t* words, const exact::band& to) {
  constexpr int top = sizeof...(Lower);
  if constexpr (top + 1 < MaxSlices) {
    if (slices_in(bits) > top + 1) return add_sliced<MaxSlices, top, Lower...>(term, count, bits, words, to);
  }
  add_slices(term, count, words, to, slice(bits.low + top * slice_bits),
             slice(bits.low + Lower * slice_bits)...);
}

// x * y less its rounded value, for factors within 2^-480 to 2^480.
WARPFOLD_INLINE double product_error(double x, double y) {
#if WARPFOLD_HIGHWAY || defined(__FP_FAST_FMA)
  return __builtin_fma(x, y, -(x * y));
#else
  // Dekker's: halves of 26 bits multiply exactly.
  const auto upper_half = [](double value) {
    const double scaled = value * (0x1p27 + 1);
    return scaled - (scaled - value);
  };
  const double x_high = upper_half(x);
  const double y_high = upper_half(y);
  const double x_low = x - x_high;
  const double y_low = y - y_high;
  return x_high * y_high - x * y + x_high * y_low + x_low * y_high + x_low * y_low;
#endif
}

}  // namespace warpfold::detail::cpu::WARPFOLD_TARGET
WARPFOLD_TARGET_END
