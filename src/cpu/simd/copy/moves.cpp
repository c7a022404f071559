// Copies between an array and a buffer that keep each element's bits, and so depend only on its size.
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <iterator>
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

template <int Bytes>
WARPFOLD_INLINE void copy_bytes(const std::byte* from, std::byte* to) {
  constexpr int part = lesser(Bytes, vector_bytes);
  WARPFOLD_UNROLL
  for (int k = 0; k < Bytes; k += part) write_vector(to + k, read_vector<char, part>(from + k));
}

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
    for (std::int64_t i = 0; i < (Step == cache_line_bytes ? last : 1); i += Step) {
      prefetch(in_array, ahead + i);
      copy_bytes<Step>(from + i, to + i);
    }
    if constexpr (Step == cache_line_bytes) prefetch(in_array, ahead + last);
    copy_bytes<Step>(from + last, to + last);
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

// Spreads a block's prefetches over the turns of a loop.
class block_prefetcher {
 public:
  WARPFOLD_INLINE block_prefetcher(const listed_block& work, std::int64_t turns)
      : next_(work.lines),
        end_(work.lines + work.line_count),
        per_turn_(ceil_div(work.line_count, turns)),
        start_(address_of(work.from) + work.ahead) {}

  WARPFOLD_INLINE void take_turn() {
    for (const std::int64_t* end = next_ + lesser<std::int64_t>(per_turn_, end_ - next_); next_ != end;
         ++next_)
      prefetch(start_, *next_);
  }

 private:
  const std::int64_t* next_;
  const std::int64_t* end_;
  std::int64_t per_turn_;
  std::uintptr_t start_;
};

// Copies an item at a time. Each has `Step` bytes or, unless `Exact`, up to twice as many.
template <int Step, bool Exact = false>
void move_items(const listed_block& shared) {
  const listed_block work = shared;  // Stores cannot alias a local copy.
  const std::int64_t size = Exact ? Step : work.item_bytes;
  block_prefetcher ahead(work, work.layers.extent * work.width);
  for (std::int64_t layer = 0; layer < work.layers.extent; ++layer) {
    for (std::int64_t j = 0; j < work.width; ++j) {
      ahead.take_turn();
      const std::byte* from = work.from + layer * work.layers.from + j * size;
      std::byte* to = work.to + layer * work.layers.to + work.columns[j];
#pragma GCC unroll 8
      for (std::int64_t i = 0; i < work.height; ++i) {
        const std::byte* item = from + work.rows[i];
        copy_bytes<Step>(item, to + i * size);
        if constexpr (!Exact) copy_bytes<Step>(item + size - Step, to + (i + 1) * size - Step);
      }
    }
  }
}

// Blocks of registers at the edges overlap their neighbours.
template <class T, int Width, int Height>
[[gnu::noinline]] void transpose_listed(const listed_block work) {
  constexpr std::int64_t size = sizeof(T);
  block_prefetcher ahead(work, ceil_div<std::int64_t>(work.height, Height));
  for (std::int64_t next_row = 0; next_row < work.height; next_row += Height) {
    ahead.take_turn();
    const std::int64_t i = lesser(next_row, work.height - Height);
    for (std::int64_t next = 0; next < work.width; next += Width) {
      const std::int64_t j = lesser(next, work.width - Width);
      const std::byte* from = work.from + j * size;
      std::byte* to = work.to + i * size;
      for (std::int64_t layer = 0; layer < work.layers.extent;
           ++layer, from += work.layers.from, to += work.layers.to)
        register_block<T, Width, Height>::transpose(from, work.rows + i, to, work.columns + j);
    }
  }
}

// Takes the largest block of registers that fits.
template <class T, int Width = transposer<T>::block_width, int Height = transposer<T>::block_height>
void move_block(const listed_block& work) {
  const bool repays = Width * Height * sizeof(T) > 16 || work.layers.extent >= tuning::min_small_block_layers;
  if (work.width >= Width && work.height >= Height && repays) return transpose_listed<T, Width, Height>(work);
  if constexpr (Height > Width) {
    move_block<T, Width, Width>(work);
  } else if constexpr (Width > min_transposed_side(sizeof(T))) {
    move_block<T, Width / 2, Width / 2>(work);
  } else {
    move_items<sizeof(T), true>(work);
  }
}

// By the logarithm of the items' size, rounded up. The first list is for powers of two.
constexpr block_function* exact_movers[] = {move_block<std::uint8_t>,  move_block<std::uint16_t>,
                                            move_block<std::uint32_t>, move_block<std::uint64_t>,
                                            move_items<16, true>,      move_items<32, true>};
constexpr block_function* inexact_movers[] = {nullptr,       nullptr,       move_items<2>,
                                              move_items<4>, move_items<8>, move_items<16>};
static_assert(max_item_bytes == 1 << (std::size(exact_movers) - 1));

}  // namespace

block_function* find_block_mover(std::int64_t item_bytes) {
  const std::int64_t power = ceil_power(item_bytes);
  return (power == item_bytes ? exact_movers : inexact_movers)[log2_of(power)];
}

copy_function* find_mover(int element_bytes, array_side array) {
  return (array == array_side::source ? movers<array_side::source>
                                      : movers<array_side::destination>)[log2_of(element_bytes)];
}

}  // namespace warpfold::detail::cpu::WARPFOLD_TARGET
WARPFOLD_TARGET_END
