// Loading a warp's tile of contiguous values into registers, at any alignment. A vector is the neighbouring
// values that one lane takes at a time.
#pragma once

#include <cstdint>
#include <cstring>

#include "warpfold/device/load/runs.cuh"
#include "warpfold/ops/operator.hpp"

namespace warpfold::detail {

// 16 bytes of any type.
using word_vector = raw_vector<std::uint32_t, 4>;

// A vector that starts `skew` bytes into a word ends in one more word. This reads that word and shifts the
// vector into place. If Bounded, it reads no byte past the vector.
template <bool Bounded, class T, int N, int Loads, class AddressOf>
WARPFOLD_DEVICE void shift_into_place(raw_vector<T, N> (&vectors)[Loads], int skew,
                                      const AddressOf& address_of) {
  constexpr int count = raw_vector<T, N>::word_count;
  WARPFOLD_UNROLL
  for (int load = 0; load < Loads; ++load) {
    const unsigned char* const last = address_of(load) - skew + 4 * count;
    const std::uint32_t extra = Bounded ? last[0] | (last[skew / 2] << 8) | (last[skew - 1] << 16)
                                        : *reinterpret_cast<const std::uint32_t*>(last);
    std::uint32_t* const words = vectors[load].words;
    WARPFOLD_UNROLL
    for (int i = 0; i < count; ++i)
      words[i] = __funnelshift_r(words[i], i + 1 < count ? words[lesser(i + 1, count - 1)] : extra, 8 * skew);
  }
}

// Takes each misaligned vector of 32 bytes out of the 48 aligned bytes that cover it. The recursion turns the
// number of words to skip into a constant.
template <int Skip = 0, class T, int N, int Loads>
WARPFOLD_DEVICE void extract_vectors(raw_vector<T, N> (&vectors)[Loads],
                                     const std::uint32_t (&covers)[Loads][12], int skew) {
  if constexpr (Skip < 3) {
    if (skew / 4 > Skip) return extract_vectors<Skip + 1>(vectors, covers, skew);
  }
  WARPFOLD_UNROLL
  for (int i = 0; i < 8 * Loads; ++i) {
    const std::uint32_t* const from = &covers[i / 8][Skip + i % 8];
    vectors[i / 8].words[i % 8] = alignof(T) >= 4 ? from[0] : __funnelshift_r(from[0], from[1], 8 * skew);
  }
}

// Loads `vectors[i]` from `address_of(i)`. All of those addresses have the alignment of `first`.
template <bool Bounded, class T, int N, int Loads, class AddressOf>
WARPFOLD_DEVICE void load_vectors(raw_vector<T, N> (&vectors)[Loads], const T* first,
                                  const AddressOf& address_of) {
  constexpr int count = raw_vector<T, N>::word_count;
  const auto address = static_cast<unsigned>(reinterpret_cast<std::uintptr_t>(first));
  if constexpr (N * sizeof(T) % 16 != 0) {
    static_assert(N == 1);
    WARPFOLD_UNROLL
    for (int load = 0; load < Loads; ++load) {
      const T element = *reinterpret_cast<const T*>(address_of(load));
      memcpy(vectors[load].words, &element, sizeof(T));
    }
  } else if (alignof(T) >= 16 || address % 16 == 0) {
    WARPFOLD_UNROLL
    for (int i = 0; i < Loads * count; i += 4)
      ptx::load_16_bytes(&vectors[i / count].words[i % count], address_of(i / count) + i % count * 4);
  } else if constexpr (count == 8 && N > 1 && !Bounded) {
    // With lanes 32 bytes apart, loads of single words would keep the cache as busy as the memory.
    const auto skew = static_cast<int>(address % 16);
    std::uint32_t covers[Loads][12];
    WARPFOLD_UNROLL
    for (int i = 0; i < 3 * Loads; ++i)
      ptx::load_16_bytes(&covers[i / 3][i % 3 * 4], address_of(i / 3) - skew + i % 3 * 16);
    extract_vectors(vectors, covers, skew);
  } else {
    // Single aligned words. The first of a vector brings the others into the cache.
    const int skew = alignof(T) >= 4 ? 0 : static_cast<int>(address % 4);
    WARPFOLD_UNROLL
    for (int i = 0; i < Loads * count; ++i)
      vectors[i / count].words[i % count] = ptx::load_word(address_of(i / count) - skew + i % count * 4);
    if (skew != 0) shift_into_place<Bounded>(vectors, skew, address_of);
  }
}

// As much of a vector as lies between `begin` and `end`. Only the array's two ends need this.
WARPFOLD_DEVICE word_vector load_bytes(const unsigned char* vector, const unsigned char* begin,
                                       const unsigned char* end) {
  word_vector loaded{};
  WARPFOLD_ROLLED
  for (const unsigned char* byte = vector; byte < vector + 16; ++byte) {
    const std::uint32_t next = byte >= begin && byte < end ? *byte : 0;
    WARPFOLD_UNROLL
    for (int i = 0; i < 4; ++i)
      loaded.words[i] = __funnelshift_r(loaded.words[i], i < 3 ? loaded.words[lesser(i + 1, 3)] : next, 8);
  }
  return loaded;
}

// The same for an aligned vector.
__device__ __noinline__ inline word_vector load_within(const unsigned char* vector,
                                                       const unsigned char* begin, const unsigned char* end) {
  if (vector >= begin && vector + 16 <= end)
    return bit_cast<word_vector>(*reinterpret_cast<const uint4*>(vector));
  return load_bytes(vector, begin, end);
}

// Loads vectors that may each start anywhere, by cutting them out of the five aligned words that cover them.
// It reads nothing before `begin` or from `end` on.
template <int N>
WARPFOLD_DEVICE void load_unaligned(word_vector (&vectors)[N], const unsigned char* const (&addresses)[N],
                                    const unsigned char* begin, const unsigned char* end) {
  const unsigned char* covers[N];
  bool overhangs = false;
  WARPFOLD_UNROLL
  for (int i = 0; i < N; ++i) {
    covers[i] = addresses[i] - misalignment(addresses[i]) % 4;
    overhangs |= (covers[i] < begin) | (covers[i] > end - 20);
  }
  if (overhangs) {
    WARPFOLD_UNROLL
    for (int i = 0; i < N; ++i) vectors[i] = load_bytes(addresses[i], begin, end);
    return;
  }
  std::uint32_t words[N][5];
  WARPFOLD_UNROLL
  for (int i = 0; i < 5 * N; ++i) words[i / 5][i % 5] = ptx::load_word(covers[i / 5] + i % 5 * 4);
  WARPFOLD_UNROLL
  for (int i = 0; i < 4 * N; ++i) {
    const std::uint32_t* const from = &words[i / 4][i % 4];
    vectors[i / 4].words[i % 4] = __funnelshift_r(from[0], from[1], 8 * misalignment(addresses[i / 4]));
  }
}

// Keeps the bytes from `begin` to `end`, which may lie outside the vector, and takes the others from
// `filler`.
WARPFOLD_DEVICE void keep_bytes(word_vector& vector, int begin, int end, const word_vector& filler) {
  const int low = 8 * greater(begin, 0);
  const int high = 8 * lesser(end, 16);
  const auto from_bit = [](int bit) { return __funnelshift_lc(0, ~0U, greater(bit, 0)); };
  WARPFOLD_UNROLL
  for (int i = 0; i < 4; ++i) {
    const std::uint32_t kept = from_bit(low - 32 * i) & ~from_bit(high - 32 * i);
    vector.words[i] = (vector.words[i] & kept) | (filler.words[i] & ~kept);
  }
}

WARPFOLD_DEVICE std::uint64_t load_element_bits(const unsigned char* element, int bytes) {
  if (bytes == 1) return *element;
  if (bytes == 2) return *reinterpret_cast<const std::uint16_t*>(element);
  return bytes == 4 ? *reinterpret_cast<const std::uint32_t*>(element)
                    : *reinterpret_cast<const std::uint64_t*>(element);
}

// Bools become the numbers 0 and 1, four at a time. Any other vector is left as it is.
template <int N>
WARPFOLD_DEVICE raw_vector<std::uint8_t, N> as_numbers(const raw_vector<stored_bool, N>& bools) {
  auto numbers = bit_cast<raw_vector<std::uint8_t, N>>(bools);
  std::uint32_t seen = 0;
  WARPFOLD_UNROLL
  for (const std::uint32_t word : bools.words) seen |= word;
  if ((seen & 0xfefefefe) == 0) return numbers;  // Nearly all bools are 0 or 1 already.
  WARPFOLD_UNROLL
  for (std::uint32_t& word : numbers.words)
    word = static_cast<std::uint32_t>(ptx::keep(static_cast<int>(bytes_as_flags(word))));
  return numbers;
}

template <class T, int N>
WARPFOLD_DEVICE raw_vector<T, N> as_numbers(const raw_vector<T, N>& vector) {
  return vector;
}

}  // namespace warpfold::detail
