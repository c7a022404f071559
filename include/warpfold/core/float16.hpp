// Storage for the two 16-bit float formats, with the layout of CUDA's __half and __nv_bfloat16 and no need of
// its headers. They convert, correctly rounded, and have no arithmetic.
#pragma once

#include "warpfold/core/arithmetic.hpp"

namespace warpfold {

template <int ExponentBits>
struct basic_float16 {
  std::uint16_t bits;

  basic_float16() = default;

  // Rounds once, to nearest even. Every NaN becomes the positive quiet one.
  template <std::floating_point T>
  WARPFOLD_INLINE explicit basic_float16(T value) : bits(round(value)) {}

  WARPFOLD_INLINE static basic_float16 from_bits(std::uint16_t bits) {
    return detail::bit_cast<basic_float16>(bits);
  }

  WARPFOLD_INLINE explicit operator float() const {
    const std::uint32_t word = bits;
    if constexpr (ExponentBits == 8) {
      return detail::bit_cast<float>(word << 16);
    } else {
#ifdef __CUDA_ARCH__
      return detail::ptx::from_float16(bits);
#else
      const std::uint32_t magnitude = word & 0x7fff;
      const std::uint32_t rebias = magnitude >= infinity_bits ? 224U << 23 : 112U << 23;
      const float subnormal = static_cast<float>(static_cast<std::int32_t>(magnitude)) * 0x1p-24F;
      const auto wide =
          magnitude < 0x400 ? detail::bit_cast<std::uint32_t>(subnormal) : (magnitude << 13) + rebias;
      return detail::bit_cast<float>(wide | ((word & 0x8000) << 16));
#endif
    }
  }

 private:
  static constexpr int fraction_bits = 15 - ExponentBits;
  static constexpr std::uint16_t infinity_bits = ((1 << ExponentBits) - 1) << fraction_bits;
  static constexpr std::uint16_t nan_bits = infinity_bits | (1 << (fraction_bits - 1));

  // The GPU turns every float32 NaN into 0x7fff, which as a signed integer is above all other results.
  template <class T>
  WARPFOLD_INLINE static std::uint16_t with_our_nan(T value, std::uint16_t rounded) {
    if constexpr (sizeof(T) == 4)
      return detail::lesser<std::int16_t>(static_cast<std::int16_t>(rounded), nan_bits);
    return detail::is_nan(value) ? nan_bits : rounded;
  }

  template <class T>
  WARPFOLD_INLINE static std::uint16_t round(T value) {
#ifdef __CUDA_ARCH__
    if constexpr (ExponentBits == 5) return with_our_nan(value, detail::ptx::to_float16(value));
    if constexpr (__CUDA_ARCH__ >= (sizeof(T) == 4 ? 800 : 900))
      return with_our_nan(value, detail::ptx::to_bfloat16(value));
#endif
    if (detail::is_nan(value)) return nan_bits;
    const auto word = detail::bit_cast<std::uint64_t>(detail::convert<double>(value));
    const int exponent = static_cast<int>((word >> 52) & 0x7ff) - 1023 + (1 << (ExponentBits - 1)) - 1;
    // A subnormal result drops more bits. Adding the rounded significand carries into the exponent.
    const int dropped = detail::lesser(52 - fraction_bits + detail::greater(1 - exponent, 0), 63);
    const std::uint64_t significand = (word & ((1ULL << 52) - 1)) | (1ULL << 52);
    const std::uint64_t nudge = (1ULL << (dropped - 1)) - 1 + ((significand >> dropped) & 1);
    const std::uint64_t magnitude =
        (static_cast<std::uint64_t>(detail::greater(exponent - 1, 0)) << fraction_bits) +
        ((significand + nudge) >> dropped);
    return static_cast<std::uint16_t>(((word >> 48) & 0x8000) |
                                      detail::lesser<std::uint64_t>(magnitude, +infinity_bits));
  }
};

}  // namespace warpfold
