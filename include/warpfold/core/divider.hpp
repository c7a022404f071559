#pragma once

#include <cstdint>
#include <type_traits>

#include "warpfold/core/bits.hpp"

namespace warpfold::detail {

template <class Int>
struct division {
  Int quotient;
  Int remainder;
};

// Divides non-negative numbers by a value known before the launch, with a multiplication and a shift. A GPU
// has no integer division, and takes 20 instructions for it in 32 bits and about 100 in 64.
template <class Int>
class divider {
 public:
  divider() = default;
  explicit divider(Int divisor) : divisor_(divisor), shift_(0) {
    while ((word{1} << shift_) < static_cast<word>(divisor)) ++shift_;
    // 2^(bits - 1 + shift) / divisor, rounded up by so little that no numerator under 2^(bits - 1) shows it.
    magic_ = static_cast<word>((double_word{1} << (bits - 1 + shift_)) /
                               static_cast<word>(greater<Int>(divisor, 1))) +
             1;
  }

  [[nodiscard]] WARPFOLD_INLINE Int value() const { return divisor_; }

  [[nodiscard]] WARPFOLD_INLINE division<Int> divide(Int numerator) const {
    const auto high = static_cast<word>((double_word{static_cast<word>(numerator) * 2} * magic_) >> bits);
    const auto quotient = static_cast<Int>(high >> shift_);
    return {quotient, numerator - quotient * divisor_};
  }

 private:
  static constexpr int bits = 8 * sizeof(Int);
  using word = std::make_unsigned_t<Int>;
  using double_word = std::conditional_t<bits == 32, std::uint64_t, uint128>;

  Int divisor_;
  word magic_;
  int shift_;
};

}  // namespace warpfold::detail
