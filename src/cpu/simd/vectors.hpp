// Explicit vectors, as the compiler's own vector types. One source then serves each of Highway's targets and
// the build without Highway.
#pragma once

#include <cstdint>
#include <cstring>
#include <type_traits>
#include <utility>

#include "cpu/simd/target.hpp"

WARPFOLD_TARGET_BEGIN
namespace warpfold::detail::cpu::WARPFOLD_TARGET {

template <class T, int Bytes>
struct vector_of {
  using type [[gnu::vector_size(Bytes)]] = T;
};

template <class T, int Bytes = vector_bytes>
using vector = typename vector_of<T, Bytes>::type;

// Neither `from` here nor `to` below need be aligned.
template <class T, int Bytes = vector_bytes>
WARPFOLD_INLINE vector<T, Bytes> read_vector(const void* from) {
  vector<T, Bytes> values;
  std::memcpy(&values, from, Bytes);
  return values;
}

template <class Vector>
WARPFOLD_INLINE void write_vector(void* to, const Vector& values) {
  std::memcpy(to, &values, sizeof(values));
}

// It subtracts, since adding +0 would change -0.
template <class T>
WARPFOLD_INLINE vector<T> repeat(T value) {
  return value - vector<T>{};
}

template <class T, int... Lane>
WARPFOLD_INLINE vector<T> lane_numbers(std::integer_sequence<int, Lane...> /*lanes*/) {
  return vector<T>{Lane...};
}

// 0, 1, 2, ...
template <class T>
WARPFOLD_INLINE vector<T> lane_numbers() {
  return lane_numbers<T>(std::make_integer_sequence<int, vector_bytes / sizeof(T)>{});
}

// Moves each lane `count` places down. The last `count` are then of no use.
template <class T>
WARPFOLD_INLINE vector<T> drop_first(vector<T> values, int count) {
  static_assert(sizeof(T) >= 4);
  constexpr int lanes = vector_bytes / sizeof(T);
#if WARPFOLD_HIGHWAY
  const hn::ScalableTag<std::uint32_t> tag;
  alignas(vector_bytes) std::uint32_t words[lanes * sizeof(T) / 4];
  write_vector(words, values);
  const auto sources = hn::And(hn::Iota(tag, count * sizeof(T) / 4), hn::Set(tag, vector_bytes / 4 - 1));
  hn::Store(hn::TableLookupLanes(hn::Load(tag, words), hn::IndicesFromVec(tag, sources)), tag, words);
  return read_vector<T>(words);
#else
  T twice[2 * lanes];
  write_vector(twice, values);
  write_vector(twice + lanes, values);
  return read_vector<T>(twice + count);
#endif
}

template <class Order, class Vector, int... Lane>
WARPFOLD_INLINE Vector shuffle(Vector left, Vector right, std::integer_sequence<int, Lane...> /*lanes*/) {
  return __builtin_shufflevector(left, right, Order::source(Lane, sizeof...(Lane))...);
}

// Each lane of the result is lane `Order::source(lane, lanes)` of `left` and `right` laid end to end.
template <class Order, class Vector>
WARPFOLD_INLINE Vector shuffle(Vector left, Vector right) {
  return shuffle<Order>(left, right, std::make_integer_sequence<int, sizeof(left) / sizeof(left[0])>{});
}

template <int Distance>
struct swapped_pairs {
  static constexpr int source(int lane, int /*lanes*/) { return lane ^ Distance; }
};

// Swaps each aligned run of `Bytes` bytes with its neighbour. Runs narrower than 32 bits are rotated instead,
// since SSE2 cannot shuffle them.
template <int Bytes, class Vector>
WARPFOLD_INLINE Vector swap_pairs(Vector values) {
  const auto words =
      reinterpret_cast<vector<std::conditional_t<Bytes == 1, std::uint16_t, std::uint32_t>>>(values);
  if constexpr (Bytes >= 4) {
    return reinterpret_cast<Vector>(shuffle<swapped_pairs<Bytes / 4>>(words, words));
  } else {
    return reinterpret_cast<Vector>(words << 8 * Bytes | words >> 8 * Bytes);
  }
}

// Fills every lane with the combination of them all.
template <auto Combine, int Bytes = vector_bytes / 2, class Vector>
WARPFOLD_INLINE Vector combine_lanes(Vector values) {
  if constexpr (Bytes < int{sizeof(values[0])}) {
    return values;
  } else {
    return combine_lanes<Combine, Bytes / 2>(Combine(values, swap_pairs<Bytes>(values)));
  }
}

// Whether any lane of a comparison's result is true.
template <class Vector>
WARPFOLD_INLINE bool any_true(Vector flags) {
#if WARPFOLD_HIGHWAY
  alignas(vector_bytes) std::uint8_t bytes[vector_bytes];
  write_vector(bytes, flags);
  const hn::ScalableTag<std::uint8_t> tag;
  return !hn::AllFalse(tag, hn::MaskFromVec(hn::Load(tag, bytes)));
#else
  const auto words = reinterpret_cast<vector<std::uint64_t>>(flags);
  return (words[0] | words[1]) != 0;
#endif
}

// The first lane of a comparison's result that is true. There must be one.
template <class T>
WARPFOLD_INLINE int first_true(vector<T> flags) {
#if WARPFOLD_HIGHWAY
  alignas(vector_bytes) T lanes[vector_bytes / sizeof(T)];
  write_vector(lanes, flags);
  const hn::ScalableTag<T> tag;
  return static_cast<int>(hn::FindFirstTrue(tag, hn::MaskFromVec(hn::Load(tag, lanes))));
#else
  int lane = 0;
  while (flags[lane] == 0) ++lane;
  return lane;
#endif
}

// Writes one byte for each lane.
template <class T>
WARPFOLD_INLINE void write_low_bytes(std::uint8_t* to, vector<T> values) {
  constexpr int lanes = vector_bytes / sizeof(T);
  if constexpr (sizeof(T) == 1) {
    write_vector(to, values);
  } else {
#if WARPFOLD_HIGHWAY
    using word = std::make_unsigned_t<T>;
    alignas(vector_bytes) word words[lanes];
    write_vector(words, values);
    const hn::ScalableTag<word> wide;
    const hn::Rebind<std::uint8_t, decltype(wide)> narrow;
    hn::StoreU(hn::TruncateTo(narrow, hn::Load(wide, words)), narrow, to);
#else
    write_vector(to, __builtin_convertvector(values, vector<std::uint8_t, lanes>));
#endif
  }
}

}  // namespace warpfold::detail::cpu::WARPFOLD_TARGET
WARPFOLD_TARGET_END
