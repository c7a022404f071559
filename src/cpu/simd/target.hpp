// The files under this folder are compiled once for each instruction set, each time into a namespace of its
// own. No compiler flag names the set: only what stands between WARPFOLD_TARGET_BEGIN and _END may use it. So
// an inline function that the rest of the library shares stays safe, whichever copy the linker keeps.
#pragma once

#include <cstdint>
#include <cstdlib>

#include "cpu/kernels.hpp"
#include "cpu/tuning.hpp"

#ifdef HWY_COMPILE_ONLY_STATIC
#include <hwy/highway.h>
#define WARPFOLD_HIGHWAY 1
#define WARPFOLD_TARGET_BEGIN HWY_BEFORE_NAMESPACE();
#define WARPFOLD_TARGET_END HWY_AFTER_NAMESPACE();
#else
#define WARPFOLD_HIGHWAY 0
#define WARPFOLD_TARGET_BEGIN
#define WARPFOLD_TARGET_END
#endif

// Precedes a loop that the compiler is to turn into vector instructions. Unrolling it first would hide it
// from the vectoriser.
#ifdef __clang__
#define WARPFOLD_LANE_LOOP _Pragma("clang loop vectorize(assume_safety) interleave(disable) unroll(disable)")
#else
#define WARPFOLD_LANE_LOOP _Pragma("GCC ivdep") _Pragma("GCC unroll 1")
#endif

namespace warpfold::detail::cpu::WARPFOLD_TARGET {

#if WARPFOLD_HIGHWAY
namespace hn = hwy::HWY_NAMESPACE;
inline constexpr int vector_bytes = HWY_MAX_BYTES;
#else
inline constexpr int vector_bytes = 16;
#endif
static_assert(vector_bytes <= widest_vector_bytes);

// Prefetches `Bytes` of a row for those that are loaded from `from` on. In streams, consecutive cache lines
// go in turn to the four quarters of the next span. Otherwise a distance of 0 prefetches nothing.
template <int Bytes>
WARPFOLD_INLINE void prefetch_row(const void* from, std::int64_t distance, bool in_streams) {
  constexpr std::uintptr_t span = tuning::streams_bytes;
  constexpr std::uintptr_t round = 4 * cache_line_bytes;
  if (in_streams) {
    const std::uintptr_t at = address_of(from) & -std::uintptr_t{greater(Bytes, cache_line_bytes)};
    const std::uintptr_t first = (at & -span) + (at & (span - round)) / 4 + at % round * (span / round);
    WARPFOLD_UNROLL
    for (int i = 0; i < Bytes; i += cache_line_bytes)
      prefetch(first, span + i % round * (span / round) + i / round * cache_line_bytes);
  } else if (distance != 0) {
    WARPFOLD_UNROLL
    for (int i = 0; i < Bytes; i += cache_line_bytes) prefetch(address_of(from), distance + i);
  }
}

// For `rows` rows of `length` bytes that start `pitch` bytes apart. Rows that lie far apart are prefetched
// some rows ahead: at least the height of a tile of columns.
WARPFOLD_INLINE std::int64_t distance_to_prefetch(std::int64_t rows, std::int64_t pitch,
                                                  std::int64_t length) {
  const std::int64_t rows_ahead =
      (length < 8 * cache_line_bytes ? tuning::rows_to_prefetch : tuning::min_column_tile_height) * pitch;
  const bool far_apart =
      rows > 1 && std::abs(pitch) > 2 * length && std::abs(rows_ahead) >= tuning::prefetch_bytes;
  return far_apart ? rows_ahead : tuning::prefetch_bytes;
}

reduction_kernels find_kernels(const reduction_plan& plan);
reduction_kernels find_plain_norm(const reduction_plan& plan);
reduction_kernels find_associative_kernels(reduction op, dtype type);
scan_function* find_scan(reduction op, dtype type, direction orientation);
recurrence_function* find_recurrence(dtype type);
key_function compare_keys;
copy_function* find_loader(dtype from, dtype to);
copy_function* find_mover(int element_bytes, array_side array);
block_function* find_block_mover(std::int64_t item_bytes);
copy_function* find_storer(dtype from, dtype to);
exact_function* find_exact(dtype value_type);
row_kernels find_row_kernels(dtype real);
elementwise_function* find_elementwise(formula chosen, dtype real);
matmul_kernels find_matmul_kernels(dtype real);

}  // namespace warpfold::detail::cpu::WARPFOLD_TARGET
