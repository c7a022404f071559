// What the kernels share that go along the rows of a tile of columns, a group of rows at a time. The
// hardware's prefetchers can follow that order, and no cache line is fetched twice.
#pragma once

#include <cstdint>
#include <cstdlib>

#include "cpu/simd/target.hpp"
#include "cpu/tuning.hpp"

WARPFOLD_TARGET_BEGIN
namespace warpfold::detail::cpu::WARPFOLD_TARGET {

inline constexpr int group_rows = tuning::min_column_tile_height;

// Prefetches for one group of rows, a vector of `Bytes` at a time: the next group, or after the last the next
// tile.
template <int Bytes>
class group_prefetcher {
 public:
  // The group starts at `row` of a strip of this height and this many vectors.
  WARPFOLD_INLINE group_prefetcher(const plane& from, int element_bytes, std::int64_t row,
                                   std::int64_t height, std::int64_t vectors)
      : pitch_(from.pitch * element_bytes) {
    const bool narrow = height > group_rows && std::abs(group_rows * pitch_) < tuning::prefetch_bytes;
    const bool is_last = row + group_rows >= height;
    ahead_ = narrow    ? tuning::prefetch_bytes
             : is_last ? from.prefetch_bytes - row * pitch_
                       : group_rows * pitch_;
    if (height > tuning::few_streams && vectors * Bytes >= tuning::long_stream_bytes) ahead_ = 0;
    in_order_ = height > group_rows && pitch_ > 0 && pitch_ <= vectors * Bytes;
  }

  // For vector number `index` of N rows, the first of which is at `first`.
  template <int N>
  WARPFOLD_INLINE void prefetch_for(const void* first, std::int64_t index) const {
    if (ahead_ == 0) return;
    // Memory is fastest if packed rows are fetched in its own order. Otherwise the vectors that share cache
    // lines take turns at the rows.
    constexpr int sharers = lesser(cache_line_bytes / Bytes, N);
    const std::int64_t start = in_order_ ? index * (N - 1) * Bytes : (index & (sharers - 1)) * pitch_;
    const std::int64_t step = in_order_ ? cache_line_bytes : sharers * pitch_;
    WARPFOLD_UNROLL
    for (int k = 0; k < N / sharers; ++k) prefetch(address_of(first), ahead_ + start + k * step);
  }

 private:
  std::int64_t pitch_;  // In bytes, as is `ahead_`.
  std::int64_t ahead_;  // 0 for no prefetching.
  bool in_order_;
};

}  // namespace warpfold::detail::cpu::WARPFOLD_TARGET
WARPFOLD_TARGET_END
