// A sum of significands for each sign and exponent of a float64, so that a value costs one addition to memory
// however widely the exponents range.
#pragma once

#include <algorithm>
#include <cstdint>

#include "warpfold/exact/terms.hpp"

namespace warpfold::detail::cpu {

class exponent_bins {
 public:
  // Adds finite values. A bin that overflows carries into `limbs`.
  void add(const double* values, int count, std::int64_t* limbs) {
    if (!in_use_) std::ranges::fill(bins_, 0);
    in_use_ = true;
    WARPFOLD_UNROLL
    for (int i = 0; i < count; ++i) {
      const auto bits = bit_cast<std::uint64_t>(values[i]);
      const std::uint64_t bin = bits >> fraction_bits;
      // Zeros and subnormals have no hidden bit.
      if ((bin & exponent_mask) == 0) [[unlikely]] {
        exact::add_digits(limbs, exact::term_of(values[i]));
      } else if (__builtin_add_overflow(bins_[bin], (bits & (hidden_bit - 1)) | hidden_bit, &bins_[bin]))
          [[unlikely]] {
        deposit(limbs, bin, 1, 64);
      }
    }
  }

  void empty_into(std::int64_t* limbs) {
    if (!in_use_) return;
    in_use_ = false;
    for (std::uint64_t bin = 0; bin < std::size(bins_); ++bin) {
      if (bins_[bin] != 0) deposit(limbs, bin, bins_[bin], 0);
    }
  }

 private:
  static constexpr int fraction_bits = 52;
  static constexpr std::uint64_t hidden_bit = std::uint64_t{1} << fraction_bits;
  static constexpr std::uint64_t exponent_mask = 0x7ff;

  static void deposit(std::int64_t* limbs, std::uint64_t bin, std::uint64_t magnitude, int shift) {
    const int position = static_cast<int>(bin & exponent_mask) - 1 + shift;
    exact::add_digits(limbs, exact::term<3>{magnitude, position, bin > exponent_mask, 0});
  }

  bool in_use_ = false;
  std::uint64_t bins_[2 * (exponent_mask + 1)];
};

}  // namespace warpfold::detail::cpu
