// The integer arithmetic of rounding: the leading bits of a long number, their quotients and their roots.
#pragma once

#include <cstdint>

#include "warpfold/exact/format.hpp"

namespace warpfold::detail::exact {

__extension__ using int128 = __int128;

// Of a value that is not zero.
WARPFOLD_INLINE int leading_zeros(std::uint64_t value) {
#ifdef __CUDA_ARCH__
  return __clzll(static_cast<long long>(value));
#else
  return __builtin_clzll(value);
#endif
}

WARPFOLD_INLINE std::uint64_t high_half(uint128 value) { return static_cast<std::uint64_t>(value >> 64); }
WARPFOLD_INLINE std::uint64_t low_half(uint128 value) { return static_cast<std::uint64_t>(value); }

WARPFOLD_INLINE int leading_zeros(uint128 value) {
  return high_half(value) != 0 ? leading_zeros(high_half(value)) : 64 + leading_zeros(low_half(value));
}

// significand * 2^exponent in magnitude, and less than one more unit on top if `inexact`.
template <class Significand>
struct truncated {
  Significand significand;
  int exponent;
  bool inexact;
  bool negative;
};

// The top 128 bits of the sum of column(i) * 2^(unit + 32 i) over i in [begin, end); zero, or with the top
// bit set. Carries run up from the bottom, past a window of five digits that is kept at each non-zero one.
// That needs a sum that is not negative, so a wrong guess at its sign costs a second pass. So does
// cancellation in the top columns, since the window at first skips all others.
template <class Column>
WARPFOLD_INLINE truncated<uint128> leading_bits(int begin, int end, int unit, bool guess_negative,
                                                const Column& column) {
  struct window {
    uint128 top;
    std::uint32_t next;
    bool rest;
    int index;
  };
  window kept;
  decltype(column(0)) carry;
  bool negative = guess_negative;
  int start = greater(begin, end - 6);
  while (true) {
    window moving = kept = {};
    carry = 0;
    WARPFOLD_ROLLED
    for (int i = begin; i < start; ++i) {
      carry += negative ? -column(i) : column(i);
      moving.rest = moving.rest || static_cast<std::uint32_t>(carry) != 0;
      carry >>= digit_bits;
    }
    WARPFOLD_ROLLED
    for (int i = start; i < end || carry > 0 || carry < -1; ++i) {
      if (i < end) carry += negative ? -column(i) : column(i);
      const auto digit = static_cast<std::uint32_t>(carry);
      carry >>= digit_bits;
      moving = {(moving.top >> digit_bits) | (uint128{digit} << 96), static_cast<std::uint32_t>(moving.top),
                moving.rest || moving.next != 0, i};
      if (digit != 0) kept = moving;
    }
    if (carry != 0) {
      negative = !negative;
    } else if (start > begin && kept.index < start + 4) {
      start = begin;
    } else {
      break;
    }
  }
  if (kept.top == 0) return {};
  const int shift = leading_zeros(high_half(kept.top));
  const std::uint64_t next = std::uint64_t{kept.next} << shift;
  return {(kept.top << shift) | (next >> digit_bits), unit + digit_bits * (kept.index - 3) - shift,
          kept.rest || static_cast<std::uint32_t>(next) != 0, negative};
}

// The quotient, which must fit, by a divisor whose top bit is set.
WARPFOLD_INLINE std::uint64_t quotient(uint128 dividend, std::uint64_t divisor) {
  // Schoolbook division in two digits. Each guess is at most two too high.
  std::uint64_t remainder = high_half(dividend);
  std::uint64_t result = 0;
  WARPFOLD_ROLLED
  for (int shift = digit_bits; shift >= 0; shift -= digit_bits) {
    const uint128 part =
        (uint128{remainder} << digit_bits) | static_cast<std::uint32_t>(low_half(dividend) >> shift);
    std::uint64_t digit = lesser<std::uint64_t>(remainder / (divisor >> digit_bits), 0xffffffff);
    while (uint128{digit} * divisor > part) --digit;
    remainder = low_half(part) - digit * divisor;
    result = (result << digit_bits) | digit;
  }
  return result;
}

// `value`, whose top bit is set, over a divisor that is not zero: 62 or 63 bits.
WARPFOLD_INLINE truncated<std::uint64_t> divided(const truncated<uint128>& value, std::uint64_t divisor) {
  const int shift = leading_zeros(divisor);
  const std::uint64_t result = quotient(value.significand >> 2, divisor << shift);
  const bool inexact = (uint128{result} * (divisor << shift)) << 2 != value.significand;
  return {result, value.exponent + 2 + shift, value.inexact || inexact, value.negative};
}

// The root of `value`, whose top bit is set: 63 bits. Floating point only guesses it.
WARPFOLD_INLINE truncated<std::uint64_t> root_of(const truncated<uint128>& value) {
  const int shift = 2 + (value.exponent & 1);
  const uint128 square = value.significand >> shift;
  const double guess = square_root(static_cast<double>(high_half(square)));
  auto root = static_cast<std::uint64_t>(guess * 0x1p32);
  const auto excess = static_cast<std::int64_t>(static_cast<int128>(square - uint128{root} * root) >> 33);
  root += static_cast<std::int64_t>(static_cast<double>(excess) / guess);
  while (uint128{root} * root > square) --root;
  while (uint128{root + 1} * (root + 1) <= square) ++root;
  const bool inexact = (uint128{root} * root) << shift != value.significand;
  return {root, (value.exponent + shift) / 2, value.inexact || inexact, false};
}

WARPFOLD_INLINE truncated<std::uint64_t> shortened(const truncated<uint128>& value) {
  return {high_half(value.significand), value.exponent + 64,
          value.inexact || low_half(value.significand) != 0, value.negative};
}

// The bit patterns of a float type that is chosen at run time.
class float_bits {
 public:
  WARPFOLD_INLINE explicit float_bits(dtype type)
      : fraction_(traits_of(type).fraction_bits), exponent_(8 * traits_of(type).bytes - 1 - fraction_) {}

  [[nodiscard]] WARPFOLD_INLINE std::uint64_t zero(bool negative) const {
    return static_cast<std::uint64_t>(negative) << (fraction_ + exponent_);
  }
  [[nodiscard]] WARPFOLD_INLINE std::uint64_t infinite(bool negative) const {
    return zero(negative) | (((std::uint64_t{1} << exponent_) - 1) << fraction_);
  }
  [[nodiscard]] WARPFOLD_INLINE std::uint64_t nan() const {
    return infinite(false) | (std::uint64_t{1} << (fraction_ - 1));
  }

  // To nearest even. The significand has more bits than the type's.
  [[nodiscard]] WARPFOLD_INLINE std::uint64_t nearest(const truncated<std::uint64_t>& value) const {
    const int shift = leading_zeros(value.significand);
    const std::uint64_t significand = value.significand << shift;
    const int biased = value.exponent + 63 - shift + (1 << (exponent_ - 1)) - 1;
    if (biased >= (1 << exponent_) - 1) return infinite(value.negative);
    const int dropped = 63 - fraction_ + greater(1 - biased, 0);  // A subnormal drops more.
    if (dropped > 64) return zero(value.negative);
    const std::uint64_t with_half = significand >> (dropped - 1);
    const bool past_half = value.inexact || with_half << (dropped - 1) != significand;
    const std::uint64_t up = with_half & 1 & (past_half ? 1 : with_half >> 1);
    // The hidden bit adds one to the exponent, and so does a carry out of the fraction, even to infinity.
    const auto field = static_cast<std::uint64_t>(greater(biased - 1, 0));
    return zero(value.negative) | ((field << fraction_) + (with_half >> 1) + up);
  }

 private:
  int fraction_;
  int exponent_;
};

}  // namespace warpfold::detail::exact
