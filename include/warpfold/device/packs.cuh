// Loading a warp's tile of contiguous values into registers, at any alignment. A pack is the neighbouring
// values that one lane takes at a time.
#pragma once

#include <cstdint>
#include <cstring>

#include "warpfold/device/ptx.cuh"
#include "warpfold/device/source.cuh"
#include "warpfold/warp/shuffle.cuh"

namespace warpfold::detail {

// Loads packs `lane`, `lane + 32`, ... of those at `first`. A lane past `last` loads that one again, which is
// cheaper than a branch and keeps all the loads in flight together.
template <class T, int N, int Loads>
WARPFOLD_DEVICE void load_packs(raw_pack<T, N> (&packs)[Loads], const T* first, int last) {
  const auto pack_at = [&](int load) { return first + lesser(load * warp_size + lane_index(), last) * N; };
  if constexpr (N * sizeof(T) % 16 != 0) {
    WARPFOLD_UNROLL
    for (int load = 0; load < Loads; ++load) {
      static_assert(N == 1);
      const T element = *pack_at(load);
      memcpy(packs[load].words, &element, sizeof(T));
    }
  } else {
    constexpr int count = N * sizeof(T) / 4;
    std::uint32_t words[Loads][count + 1];
    const auto address = static_cast<unsigned>(reinterpret_cast<std::uintptr_t>(first));
    const auto bytes_at = [&](int load) { return reinterpret_cast<const unsigned char*>(pack_at(load)); };
    if (alignof(T) >= 16 || address % 16 == 0) {
      WARPFOLD_UNROLL
      for (int load = 0; load < Loads; ++load) {
        WARPFOLD_UNROLL
        for (int word = 0; word < count; word += 4)
          ptx::load_16_bytes(&words[load][word], bytes_at(load) + 4 * word);
      }
    } else {
      // Aligned words. The cache line that a word misses on serves the next three.
      const int skew = alignof(T) >= 4 ? 0 : static_cast<int>(address % 4);
      WARPFOLD_UNROLL
      for (int load = 0; load < Loads; ++load) {
        WARPFOLD_UNROLL
        for (int word = 0; word < count; ++word)
          words[load][word] = ptx::load_word(bytes_at(load) - skew + 4 * word);
      }
      if (skew != 0) {
        // The pack spills into one more word, of which the rest may lie past the array's end.
        WARPFOLD_UNROLL
        for (int load = 0; load < Loads; ++load) {
          const unsigned char* const spill = bytes_at(load) - skew + 4 * count;
          if constexpr (alignof(T) == 2) {
            words[load][count] = *reinterpret_cast<const std::uint16_t*>(spill);
          } else {
            words[load][count] = spill[0] | (spill[skew / 2] << 8) | (spill[skew - 1] << 16);
          }
        }
        WARPFOLD_UNROLL
        for (auto& pack : words) {
          WARPFOLD_UNROLL
          for (int word = 0; word < count; ++word)
            pack[word] = __funnelshift_r(pack[word], pack[word + 1], 8 * skew);
        }
      }
    }
    WARPFOLD_UNROLL
    for (int load = 0; load < Loads; ++load) memcpy(packs[load].words, words[load], N * sizeof(T));
  }
}

}  // namespace warpfold::detail
