// Loading a warp's tile of contiguous values into registers, at any alignment. A pack is the neighbouring
// values that one lane takes at a time.
#pragma once

#include <cstdint>
#include <cstring>

#include "warpfold/device/ptx.cuh"
#include "warpfold/device/source.cuh"
#include "warpfold/warp/shuffle.cuh"

namespace warpfold::detail {

// Packs that start `skew` bytes into a word spill into one more. If Bounded, nothing past them is read.
template <bool Bounded, class T, int N, int Loads, class PackAt>
WARPFOLD_DEVICE void shift_into_place(raw_pack<T, N> (&packs)[Loads], int skew, const PackAt& pack_at) {
  constexpr int count = raw_pack<T, N>::word_count;
  WARPFOLD_UNROLL
  for (int load = 0; load < Loads; ++load) {
    const unsigned char* const last = pack_at(load) - skew + 4 * count;
    const std::uint32_t spill = Bounded ? last[0] | (last[skew / 2] << 8) | (last[skew - 1] << 16)
                                        : *reinterpret_cast<const std::uint32_t*>(last);
    std::uint32_t* const words = packs[load].words;
    WARPFOLD_UNROLL
    for (int i = 0; i < count; ++i)
      words[i] = __funnelshift_r(words[i], i + 1 < count ? words[lesser(i + 1, count - 1)] : spill, 8 * skew);
  }
}

// Packs of two vectors that start `skew` bytes into one are cut out of three. Single words at that spacing
// would take as long in the cache as the data takes to arrive.
template <int Skip = 0, class T, int N, int Loads>
WARPFOLD_DEVICE void cut_out(raw_pack<T, N> (&packs)[Loads], const std::uint32_t (&windows)[Loads][12],
                             int skew) {
  if constexpr (Skip < 3) {
    if (skew / 4 > Skip) return cut_out<Skip + 1>(packs, windows, skew);
  }
  WARPFOLD_UNROLL
  for (int i = 0; i < 8 * Loads; ++i) {
    const std::uint32_t* const from = &windows[i / 8][Skip + i % 8];
    packs[i / 8].words[i % 8] = alignof(T) >= 4 ? from[0] : __funnelshift_r(from[0], from[1], 8 * skew);
  }
}

// Loads `packs[i]` from `pack_at(i)`. All of those addresses have the alignment of `first`.
template <bool Bounded, class T, int N, int Loads, class PackAt>
WARPFOLD_DEVICE void load_packs(raw_pack<T, N> (&packs)[Loads], const T* first, const PackAt& pack_at) {
  constexpr int count = raw_pack<T, N>::word_count;
  const auto address = static_cast<unsigned>(reinterpret_cast<std::uintptr_t>(first));
  if constexpr (N * sizeof(T) % 16 != 0) {
    static_assert(N == 1);
    WARPFOLD_UNROLL
    for (int load = 0; load < Loads; ++load) {
      const T element = *reinterpret_cast<const T*>(pack_at(load));
      memcpy(packs[load].words, &element, sizeof(T));
    }
  } else if (alignof(T) >= 16 || address % 16 == 0) {
    WARPFOLD_UNROLL
    for (int i = 0; i < Loads * count; i += 4)
      ptx::load_16_bytes(&packs[i / count].words[i % count], pack_at(i / count) + i % count * 4);
  } else if constexpr (count == 8 && N > 1 && !Bounded) {
    const auto skew = static_cast<int>(address % 16);
    std::uint32_t windows[Loads][12];
    WARPFOLD_UNROLL
    for (int i = 0; i < 3 * Loads; ++i)
      ptx::load_16_bytes(&windows[i / 3][i % 3 * 4], pack_at(i / 3) - skew + i % 3 * 16);
    cut_out(packs, windows, skew);
  } else {
    // Aligned words. The cache line that one misses on serves the next.
    const int skew = alignof(T) >= 4 ? 0 : static_cast<int>(address % 4);
    WARPFOLD_UNROLL
    for (int i = 0; i < Loads * count; ++i)
      packs[i / count].words[i % count] = ptx::load_word(pack_at(i / count) - skew + i % count * 4);
    if (skew != 0) shift_into_place<Bounded>(packs, skew, pack_at);
  }
}

template <int N>
WARPFOLD_DEVICE raw_pack<std::uint8_t, N> as_numbers(const raw_pack<stored_bool, N>& bools) {
  auto numbers = bit_cast<raw_pack<std::uint8_t, N>>(bools);
  std::uint32_t seen = 0;
  WARPFOLD_UNROLL
  for (const std::uint32_t word : bools.words) seen |= word;
  if ((seen & 0xfefefefe) == 0) return numbers;  // Nearly always.
  WARPFOLD_UNROLL
  for (std::uint32_t& word : numbers.words)
    word = static_cast<std::uint32_t>(ptx::keep(static_cast<int>(bytes_as_flags(word))));
  return numbers;
}

template <class T, int N>
WARPFOLD_DEVICE raw_pack<T, N> as_numbers(const raw_pack<T, N>& pack) {
  return pack;
}

}  // namespace warpfold::detail
