// Comparing values of one or two bytes a word at a time. Each becomes a key: an unsigned integer of its own
// size, with the same order. NaNs lie beyond the infinities, at the end that their sign gives them.
#pragma once

#include <cstdint>

#include "warpfold/core/dtype.hpp"
#include "warpfold/device/load/runs.cuh"

namespace warpfold::detail {

template <int Bytes>
WARPFOLD_DEVICE std::uint32_t least_keys(std::uint32_t a, std::uint32_t b) {
  return Bytes == 1 ? __vminu4(a, b) : __vminu2(a, b);
}

template <int Bytes>
WARPFOLD_DEVICE std::uint32_t greatest_keys(std::uint32_t a, std::uint32_t b) {
  return Bytes == 1 ? __vmaxu4(a, b) : __vmaxu2(a, b);
}

struct packed_keys {
  static constexpr std::uint32_t magnitudes = 0x7fff7fff;

  std::uint32_t kept_bits = ~0U;   // All but a float's sign, if only whether it is zero matters.
  std::uint32_t flipped_bits = 0;  // The sign bits of a signed type, which put negative values first.
  std::uint32_t if_negative =
      0;  // The bits to flip in a negative float, whose magnitude has the reverse order.
  std::uint32_t infinities = 0;  // 0 unless the keys are those of floats.
  std::uint32_t nans = 0;

  // If `as_truth`, a key tells only whether its value is zero.
  packed_keys(dtype type, bool as_truth) {
    const std::uint32_t signs = size_of(type) == 1 ? 0x80808080 : 0x80008000;
    if (as_truth) {
      if (is_float(type)) kept_bits = magnitudes;
      return;
    }
    if (!is_unsigned(type)) flipped_bits = signs;
    if (is_float(type)) {
      if_negative = 0x7fff;
      infinities = type == dtype::bfloat16 ? 0x7f807f80 : 0x7c007c00;
      nans = type == dtype::bfloat16 ? 0x7fc07fc0 : 0x7e007e00;
    }
  }

  template <int Bytes>
  [[nodiscard]] WARPFOLD_DEVICE std::uint32_t encode(std::uint32_t values) const {
    return (Bytes == 1 ? values : turn_negatives(values & kept_bits)) ^ flipped_bits;
  }

  template <int Bytes>
  [[nodiscard]] WARPFOLD_DEVICE std::uint32_t decode(std::uint32_t keys) const {
    return Bytes == 1 ? keys ^ flipped_bits : turn_negatives(keys ^ flipped_bits);
  }

  // A pair of floats, with the canonical NaN wherever `tested` has the magnitude of a NaN.
  [[nodiscard]] WARPFOLD_DEVICE std::uint32_t nan_where(std::uint32_t tested, std::uint32_t pair) const {
    const std::uint32_t carries = (tested + (magnitudes - infinities)) >> 15 & 0x00010001;
    const std::uint32_t is_nan = carries * 0xffff;
    return (pair & ~is_nan) | (nans & is_nan);
  }

 private:
  [[nodiscard]] WARPFOLD_DEVICE std::uint32_t turn_negatives(std::uint32_t pair) const {
    return pair ^ ((pair >> 15 & 0x00010001) * if_negative);
  }
};

// The operator of a scan that takes a word of neighbouring columns as one value. It finds their maxima, or
// their minima by reversing the keys.
template <int Bytes>
struct packed_extreme {
  static constexpr bool exactly_associative = true;
  static constexpr bool commutative = true;

  packed_keys keys;
  bool are_bools;
  // For floats, the least key that is not a NaN's. Subtracting it makes the lower keys wrap around to the
  // top, so that every NaN wins.
  std::uint32_t least;

  packed_extreme(dtype type, bool is_minimum)
      : keys(type, type == dtype::boolean),
        are_bools(type == dtype::boolean),
        least(is_float(type) ? packed_keys::magnitudes - keys.infinities : 0) {
    if (is_minimum) keys.flipped_bits = ~keys.flipped_bits;
  }

  [[nodiscard]] WARPFOLD_INLINE std::uint32_t identity() const { return 0; }

  [[nodiscard]] WARPFOLD_DEVICE std::uint32_t lift(std::uint32_t values, std::int64_t /*index*/) const {
    return Bytes == 1 ? keys.encode<1>(values) : __vsub2(keys.encode<2>(values), least);
  }

  [[nodiscard]] WARPFOLD_DEVICE std::uint32_t combine(std::uint32_t left, std::uint32_t right) const {
    return greatest_keys<Bytes>(left, right);
  }

  [[nodiscard]] WARPFOLD_DEVICE std::uint32_t finish(std::uint32_t state, std::int64_t /*count*/) const {
    if constexpr (Bytes == 1) {
      return are_bools ? bytes_as_flags(keys.decode<1>(state)) : keys.decode<1>(state);
    } else {
      const std::uint32_t pair = keys.decode<2>(__vadd2(state, least));
      return least == 0 ? pair : keys.nan_where(pair & packed_keys::magnitudes, pair);
    }
  }
};

}  // namespace warpfold::detail
