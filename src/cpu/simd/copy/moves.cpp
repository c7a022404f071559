// Copies between an array and a buffer that keep each element's bits, and so depend only on its size.
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <utility>

#include "cpu/simd/copy/transpose.hpp"
#include "cpu/tuning.hpp"

WARPFOLD_TARGET_BEGIN
namespace warpfold::detail::cpu::WARPFOLD_TARGET {
namespace {

// Contiguous rows, with every size in bytes.
struct byte_rows {
  const std::byte* from;
  std::byte* to;
  copy_axis outer;
  std::int64_t length;
  array_side array;
};

// Rows of at least `Step` bytes. The last step of each overlaps the one before.
template <int Step>
void copy_rows(const byte_rows work) {
  const bool reads = work.array == array_side::source;
  const std::int64_t ahead =
      distance_to_prefetch(work.outer.extent, reads ? work.outer.from : work.outer.to, work.length);
  const std::int64_t last = work.length - Step;
  for (std::int64_t row = 0; row < work.outer.extent; ++row) {
    const std::byte* from = work.from + row * work.outer.from;
    std::byte* to = work.to + row * work.outer.to;
    const std::uintptr_t in_array = address_of(reads ? from : to);
    constexpr int part = lesser(Step, vector_bytes);
    for (std::int64_t i = 0; i < (Step == cache_line_bytes ? last : 1); i += Step) {
      prefetch(in_array, ahead + i);
      WARPFOLD_UNROLL
      for (int k = 0; k < Step; k += part) write_vector(to + i + k, read_vector<char, part>(from + i + k));
    }
    if constexpr (Step == cache_line_bytes) prefetch(in_array, ahead + last);
    WARPFOLD_UNROLL
    for (int k = 0; k < Step; k += part)
      write_vector(to + last + k, read_vector<char, part>(from + last + k));
  }
}

template <int Step = cache_line_bytes>
void copy_rows_of_any_length(const byte_rows& work) {
  if constexpr (Step > 1) {
    if (work.length < Step) return copy_rows_of_any_length<Step / 2>(work);
  }
  copy_rows<Step>(work);
}

// One side's rows run backwards, as in a reverse scan.
template <class T, int FromStride>
void reverse_rows(const T* from, T* to, const copy_axis outer, std::int64_t length, array_side array) {
  constexpr int line = cache_line_bytes / sizeof(T);
  const bool reads = array == array_side::source;
  const std::int64_t ahead = (reads ? FromStride : -FromStride) * tuning::prefetch_bytes;
  for (std::int64_t row = 0; row < outer.extent; ++row) {
    for (std::int64_t next = 0; next < length; next += line) {
      const std::int64_t first = lesser(next, length - line) * FromStride;
      const T* source = from + row * outer.from + first;
      T* destination = to + row * outer.to - first;
      prefetch(address_of(reads ? source : destination), ahead);
      WARPFOLD_LANE_LOOP
      for (int i = 0; i < line; ++i) destination[-i * FromStride] = source[i * FromStride];
    }
  }
}

template <class T>
[[gnu::noinline]] void copy_along(const T* from, T* to, const copy_axis outer, const copy_axis inner,
                                  array_side array) {
  const bool reads = array == array_side::source;
  constexpr std::int64_t size = sizeof(T);
  const std::int64_t stride_bytes = (reads ? inner.from : inner.to) * size;
  const std::int64_t ahead = distance_to_prefetch(inner.extent, stride_bytes, cache_line_bytes / 2);
  for (std::int64_t row = 0; row < outer.extent; ++row) {
    const T* source = from + row * outer.from;
    T* destination = to + row * outer.to;
    const std::uintptr_t in_array = address_of(reads ? source : destination);
    std::int64_t i = 0;
    for (; i + 4 <= inner.extent; i += 4) {
      prefetch(in_array, ahead + i * stride_bytes);
      WARPFOLD_UNROLL
      for (int k = 0; k < 4; ++k) destination[(i + k) * inner.to] = source[(i + k) * inner.from];
    }
    for (; i < inner.extent; ++i) destination[i * inner.to] = source[i * inner.from];
  }
}

// A loop along a row of a few elements would be all overhead, and one that takes a cache line for each
// element would evict them before the next rows used them. Either goes across the rows instead, for as many
// at a time as stay in the first-level cache.
template <class T>
void copy_singly(const T* from, T* to, const copy_axis outer, const copy_axis inner, array_side array) {
  constexpr std::int64_t line = cache_line_bytes / sizeof(T);
  const bool is_short = inner.extent < 8 && outer.extent > 2 * inner.extent;
  const bool crosses_lines = array == array_side::source && outer.extent >= 8 &&
                             std::abs(outer.from) < line && std::abs(inner.from) >= 8 * line;
  if (!is_short && !crosses_lines) return copy_along(from, to, outer, inner, array);
  for (std::int64_t first = 0; first < outer.extent; first += tuning::transposed_length) {
    const copy_axis rows{lesser(tuning::transposed_length, outer.extent - first), outer.from, outer.to};
    copy_along(from + first * outer.from, to + first * outer.to, inner, rows, array);
  }
}

template <class T>
[[gnu::noinline]] void move(const T* from, T* to, copy_axis outer, copy_axis inner, array_side array) {
  constexpr std::int64_t size = sizeof(T);
  if (outer.extent > 1 && (inner.extent == 1 || (outer.to == 1 && inner.to != 1))) std::swap(outer, inner);
  if (inner.from == 1 && inner.to == 1) {
    copy_rows_of_any_length({reinterpret_cast<const std::byte*>(from),
                             reinterpret_cast<std::byte*>(to),
                             {outer.extent, outer.from * size, outer.to * size},
                             inner.extent * size,
                             array});
  } else if (outer.extent > 1 && outer.from == 1 && inner.to == 1) {
    const transposition<T> rest =
        transposer<T>::run({from, to, inner.extent, outer.extent, inner.from, outer.to}, array);
    if (rest.height == 0) return;
    const copy_axis down{rest.height, rest.from_pitch, 1};
    const copy_axis across{rest.width, 1, rest.to_pitch};
    const bool reads = array == array_side::source;
    copy_singly(rest.from, rest.to, reads ? down : across, reads ? across : down, array);
  } else if (std::abs(inner.from) == 1 && inner.to == -inner.from &&
             inner.extent * size >= cache_line_bytes) {
    (inner.from == 1 ? reverse_rows<T, 1> : reverse_rows<T, -1>)(from, to, outer, inner.extent, array);
  } else {
    copy_singly(from, to, outer, inner, array);
  }
}

template <class T, array_side Array>
void move_as(const void* from, void* to, const copy_axis& outer, const copy_axis& inner) {
  move(static_cast<const T*>(from), static_cast<T*>(to), outer, inner, Array);
}

template <array_side Array>
constexpr copy_function* movers[] = {move_as<std::uint8_t, Array>, move_as<std::uint16_t, Array>,
                                     move_as<std::uint32_t, Array>, move_as<std::uint64_t, Array>};

}  // namespace

copy_function* find_mover(int element_bytes, array_side array) {
  return (array == array_side::source ? movers<array_side::source>
                                      : movers<array_side::destination>)[log2_of(element_bytes)];
}

}  // namespace warpfold::detail::cpu::WARPFOLD_TARGET
WARPFOLD_TARGET_END
