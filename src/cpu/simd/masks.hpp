// Reads the bytes of a mask.
#pragma once

#include <bit>
#include <cstdint>
#include <cstring>

#include "cpu/simd/states/traits.hpp"
#include "cpu/simd/vectors.hpp"

WARPFOLD_TARGET_BEGIN
namespace warpfold::detail::cpu::WARPFOLD_TARGET {

// One byte for each lane of a vector of V. Each lane of the result holds its byte at some place, among zeros.
template <class V>
WARPFOLD_INLINE vector<lane_number<V>> read_mask(const std::uint8_t* bytes) {
  using word = wrapping<V>;
  constexpr int lanes = vector_bytes / sizeof(V);
  if constexpr (lanes <= sizeof(word)) {
    // Every lane gets all the bytes, and keeps its own.
    word all = 0;
    std::memcpy(&all, bytes, lanes);
    const vector<word> own =
        lane_numbers<word>() ^ (std::endian::native == std::endian::big ? sizeof(word) - 1 : 0);
    return reinterpret_cast<vector<lane_number<V>>>(repeat(all) & repeat<word>(0xff) << 8 * own);
  } else {
#if WARPFOLD_HIGHWAY
    const hn::ScalableTag<word> wide;
    const hn::Rebind<std::uint8_t, decltype(wide)> narrow;
    alignas(vector_bytes) word words[lanes];
    hn::Store(hn::PromoteTo(wide, hn::LoadU(narrow, bytes)), wide, words);
    return read_vector<lane_number<V>>(words);
#endif
  }
}

// Whether a mask leaves out all of `Count` consecutive values.
template <int Count>
WARPFOLD_INLINE bool keeps_none(const std::uint8_t* bytes) {
  std::uint64_t any = 0;
  WARPFOLD_UNROLL
  for (int i = 0; i < Count; i += sizeof(any)) {
    std::uint64_t word = 0;
    std::memcpy(&word, bytes + i, sizeof(word));
    any |= word;
  }
  return any == 0;
}

}  // namespace warpfold::detail::cpu::WARPFOLD_TARGET
WARPFOLD_TARGET_END
