// Moving values of any type between the lanes of a warp.
#pragma once

#include <cstdint>
#include <cstring>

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

// The `value` of lane `source`. Every lane in `members` must call.
template <class T>
WARPFOLD_DEVICE T shuffle(T value, int source, unsigned members = whole_warp) {
  std::uint32_t words[ceil_div(sizeof(T), sizeof(std::uint32_t))] = {};
  memcpy(words, &value, sizeof(T));
  WARPFOLD_UNROLL
  for (std::uint32_t& word : words) word = __shfl_sync(members, word, source);
  memcpy(static_cast<void*>(&value), words, sizeof(T));
  return value;
}

// `condition ? a : b` by value. On structs the operator picks an address, which sends both to local memory.
template <class T>
WARPFOLD_DEVICE T pick(bool condition, T a, const T& b) {
  if (!condition) a = b;
  return a;
}

}  // namespace warpfold::detail
