// Moving values of any type between the lanes of a warp.
#pragma once

#include "warpfold/core/bits.hpp"
#include "warpfold/core/warp_size.hpp"

namespace warpfold::detail {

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

template <class T>
struct words_of {
  static constexpr std::size_t count = ceil_div(sizeof(T), sizeof(std::uint32_t));
  std::uint32_t word[count];
};

// `a` with each of its words replaced by `change(word of a, word of b)`. It is an expansion and not a loop,
// so that the compiler sees constant indices early enough to keep large states in registers.
template <class T, class Change, std::size_t... Index>
WARPFOLD_DEVICE T change_words(const T& a, const T& b, const Change& change,
                               std::index_sequence<Index...> /*all*/) {
  words_of<T> first{};
  words_of<T> second{};
  memcpy(&first, &a, sizeof(T));
  memcpy(&second, &b, sizeof(T));
  const words_of<T> changed{{change(first.word[Index], second.word[Index])...}};
  T result = a;
  memcpy(static_cast<void*>(&result), &changed, sizeof(T));
  return result;
}

template <class T, class Move>
WARPFOLD_DEVICE T move_words(const T& value, const Move& move) {
  return change_words(
      value, value, [&](std::uint32_t word, std::uint32_t /*same*/) { return move(word); },
      std::make_index_sequence<words_of<T>::count>{});
}

// The `value` of lane `source`. Every lane in `members` must call.
template <class T>
WARPFOLD_DEVICE T shuffle(const T& value, int source, unsigned members = whole_warp) {
  return move_words(value, [&](std::uint32_t word) { return __shfl_sync(members, word, source); });
}

template <class T>
WARPFOLD_DEVICE T shuffle_xor(const T& value, int bits) {
  return move_words(value, [&](std::uint32_t word) { return __shfl_xor_sync(whole_warp, word, bits); });
}

// The `value` of the lane `distance` further on, or this lane's own where there is none. The whole warp must
// call.
template <class T>
WARPFOLD_DEVICE T shuffle_down(const T& value, int distance) {
  return move_words(value, [&](std::uint32_t word) { return __shfl_down_sync(whole_warp, word, distance); });
}

// `condition ? a : b`, word by word. On structs the operator picks an address, which sends both to local
// memory.
template <class T>
WARPFOLD_DEVICE T pick(bool condition, const T& a, const T& b) {
  if constexpr (std::is_arithmetic_v<T>) {
    return condition ? T{a} : T{b};
  } else {
    return change_words(
        a, b, [&](std::uint32_t own, std::uint32_t other) { return condition ? own : other; },
        std::make_index_sequence<words_of<T>::count>{});
  }
}

}  // namespace warpfold::detail
