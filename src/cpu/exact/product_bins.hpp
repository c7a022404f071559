// A sum of float64 products for every few exponents, so that a product costs one multiplication and one
// addition to memory however widely the exponents range.
#pragma once

#include <algorithm>
#include <cstdint>

#include "warpfold/exact/terms.hpp"
#include "warpfold/exact/wide.hpp"

namespace warpfold::detail::cpu {

class product_bins {
 public:
  // left * right * 2^(4 bin) units of the products' band.
  struct factors {
    std::int64_t left;
    std::int64_t right;
    std::int64_t bin;
  };

  // Of finite values. It has no branch, so a loop of it is vectorised.
  WARPFOLD_INLINE static factors factors_of(double x, double y) {
    const auto a = exact::term_of(x);
    const auto b = exact::term_of(y);
    const std::int64_t position = a.position + b.position;
    const auto right = static_cast<std::int64_t>(b.magnitude);
    return {static_cast<std::int64_t>(a.magnitude << position % bin_width),
            a.negative != b.negative ? -right : right, position / bin_width};
  }

  // The bins empty into `limbs` before one can overflow.
  void add(const std::int64_t* left, const std::int64_t* right, const std::int64_t* bin, int count,
           std::int64_t* limbs) {
    if (held_ + count > capacity) empty_into(limbs);
    if (held_ == 0) std::ranges::fill(bins_, 0);
    held_ += count;
    WARPFOLD_UNROLL
    for (int i = 0; i < count; ++i) bins_[bin[i]] += exact::int128{left[i]} * right[i];
  }

  void empty_into(std::int64_t* limbs) {
    for (int bin = 0; held_ != 0 && bin < std::ssize(bins_); ++bin) {
      const exact::int128 total = bins_[bin];
      if (total == 0) continue;
      exact::add_digits(limbs, exact::term<5>{static_cast<uint128>(total < 0 ? -total : total),
                                              bin * bin_width, total < 0, 0});
    }
    held_ = 0;
  }

 private:
  static constexpr int bin_width = 4;
  static constexpr int capacity = 1 << (127 - 2 * 53 - (bin_width - 1));

  int held_ = 0;
  exact::int128 bins_[2 * 2048 / bin_width];
};

}  // namespace warpfold::detail::cpu
