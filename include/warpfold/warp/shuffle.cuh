// Moving values of any type between the lanes of a warp.
#pragma once

#include <cstdint>
#include <cstring>
#include <type_traits>

#include "warpfold/core/bits.hpp"

namespace warpfold::detail {

inline constexpr int warp_size = 32;
inline constexpr unsigned whole_warp = 0xffffffff;

WARPFOLD_DEVICE int lane_index() {
  int lane;  // NOLINT(misc-const-correctness): written by the assembly.
  asm("mov.u32 %0, %%laneid;" : "=r"(lane));
  __builtin_assume(lane >= 0 && lane < warp_size);
  return lane;
}

// The lanes of the aligned group of Width that this one is in.
template <int Width>
WARPFOLD_DEVICE unsigned group_members() {
  static_assert(Width >= 1 && Width <= warp_size && Width == floor_power(Width),
                "a group of lanes is 1, 2, 4, 8, 16 or 32 wide; pass `valid` for any other count");
  return (whole_warp >> (warp_size - Width)) << (lane_index() & -Width);
}

template <class T, class Move>
WARPFOLD_DEVICE T move_words(T value, const Move& move) {
  std::uint32_t words[ceil_div(sizeof(T), sizeof(std::uint32_t))] = {};
  memcpy(words, &value, sizeof(T));
  WARPFOLD_UNROLL
  for (std::uint32_t& word : words) word = move(word);
  memcpy(static_cast<void*>(&value), words, sizeof(T));
  return value;
}

// The `value` of lane `source`. Every lane in `members` must call.
template <class T>
WARPFOLD_DEVICE T shuffle(const T& value, int source, unsigned members = whole_warp) {
  return move_words(value, [&](std::uint32_t word) { return __shfl_sync(members, word, source); });
}

// The `value` of the lane `distance` further on, or this lane's own where there is none. The whole warp must call.
template <class T>
WARPFOLD_DEVICE T shuffle_down(const T& value, int distance) {
  return move_words(value, [&](std::uint32_t word) { return __shfl_down_sync(whole_warp, word, distance); });
}

// `condition ? a : b`, word by word. On structs the operator picks an address, which sends both to local memory.
template <class T>
WARPFOLD_DEVICE T pick(bool condition, const T& a, const T& b) {
  if constexpr (std::is_arithmetic_v<T>) {
    return condition ? a : b;
  } else {
    std::uint32_t others[ceil_div(sizeof(T), sizeof(std::uint32_t))] = {};
    memcpy(others, &b, sizeof(T));
    const std::uint32_t* other = others;
    return move_words(a, [&](std::uint32_t word) {
      const std::uint32_t alternative = *other++;
      return condition ? word : alternative;
    });
  }
}

}  // namespace warpfold::detail
