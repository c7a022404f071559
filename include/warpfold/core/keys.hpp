#pragma once

#include <cstdint>

#include "warpfold/core/dtype.hpp"

namespace warpfold::detail {

// Keys of any type, which only ever meet their neighbours. The two zeros of a float are one key, and so are
// its NaNs.
class key_array {
 public:
  key_array() = default;
  key_array(const void* data, std::int64_t stride, dtype type)
      : data_(data), stride_(stride), bytes_(size_of(type)) {
    const int fraction_bits = traits_of(type).fraction_bits;
    if (is_float(type)) {
      magnitude_ >>= 65 - 8 * bytes_;
      largest_ = magnitude_ >> fraction_bits << fraction_bits;
    } else if (type == dtype::boolean) {
      largest_ = 0;
    }
  }

  [[nodiscard]] WARPFOLD_INLINE bool exists() const { return bytes_ != 0; }

  [[nodiscard]] std::int64_t stride() const { return stride_; }

  // Whether a run starts at `index`.
  [[nodiscard]] WARPFOLD_INLINE bool starts_run(std::int64_t index) const {
    return (*this)[index] != (*this)[greater<std::int64_t>(index - 1, 0)] || index == 0;
  }

  // A number that is the same exactly for equal keys.
  [[nodiscard]] WARPFOLD_INLINE std::uint64_t operator[](std::int64_t index) const {
    index *= stride_;
    const std::uint64_t bits = bytes_ == 8   ? load<std::uint64_t>(index)
                               : bytes_ == 4 ? load<std::uint32_t>(index)
                               : bytes_ == 2 ? load<std::uint16_t>(index)
                                             : load<std::uint8_t>(index);
    if ((bits & magnitude_) == 0) return 0;
    return (bits & magnitude_) > largest_ ? magnitude_ : bits;
  }

  [[nodiscard]] int bytes() const { return bytes_; }

  // Such a number in the keys' own width, so that a loop over them can be vectorised. The stride must be 1.
  template <class Bits>
  [[nodiscard]] WARPFOLD_INLINE Bits contiguous(std::int64_t index) const {
    Bits bits;
    memcpy(&bits, static_cast<const Bits*>(data_) + index, sizeof(Bits));
    const auto magnitude = static_cast<Bits>(bits & static_cast<Bits>(magnitude_));
    const auto is_large = static_cast<Bits>(-static_cast<Bits>(magnitude > static_cast<Bits>(largest_)));
    const auto is_nonzero = static_cast<Bits>(-static_cast<Bits>(magnitude != 0));
    return static_cast<Bits>((bits | is_large) & is_nonzero);
  }

 private:
  template <class Bits>
  [[nodiscard]] WARPFOLD_INLINE Bits load(std::int64_t offset) const {
    Bits bits;
    memcpy(&bits, __builtin_assume_aligned(static_cast<const Bits*>(data_) + offset, sizeof(Bits)),
           sizeof(Bits));
    return bits;
  }

  const void* data_ = nullptr;
  std::int64_t stride_ = 0;
  int bytes_ = 0;
  std::uint64_t magnitude_ = ~std::uint64_t{0};  // The bits that tell a key from zero.
  std::uint64_t largest_ = ~std::uint64_t{0};    // All magnitudes above this are one key.
};

}  // namespace warpfold::detail
