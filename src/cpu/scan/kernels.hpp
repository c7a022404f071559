// The interface between the scan's driver and its kernels.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>

#include "cpu/kernels.hpp"

namespace warpfold::detail::cpu {

// An index within a tile, or within one task of a compaction.
using short_index = std::uint16_t;

// What unfinished scans carry from one tile to the next. Each row holds one state for each scan.
struct scan_carry {
  std::byte* latest;       // One row: the inclusive results at the last position.
  std::byte* levels;       // Row k: the last whole subtree of 2^k values, while bit k of the position is set.
  std::int64_t row_bytes;  // A multiple of the widest vector.
};

// The next values of `width` scans, which restart at the same places.
struct scan_tile {
  plane values;
  // A kernel may write one position past a row's end in an exclusive scan, and a kernel for floats one
  // vector.
  void* results;
  std::int64_t results_pitch;
  std::int64_t output_distance;  // In bytes from each value, a place worth prefetching for its result.
  std::int64_t width;
  std::int64_t position;    // Of the first value in its segment: a multiple of the longest tile's length.
  const short_index* ends;  // Rising. A new segment starts at each but the last, which is the tile's length.
  int segments;
  bool exclusive;
  std::uint64_t initial;  // Its first bytes are the state from which an exclusive scan starts.
  scan_carry carry;
};

template <class T>
WARPFOLD_INLINE T initial_of(const scan_tile& tile) {
  T state;
  std::memcpy(&state, &tile.initial, sizeof(T));
  return state;
}

// Values, states and results have one type.
struct scan_kernels {
  dtype value_type;
  scan_function* scan_rows;  // Unless a tile ends its segment, it must be longer than a vector.
  scan_function* scan_columns;
  std::uint64_t initial;
};

scan_kernels find_scan_kernels(const destination& results, dtype input, const target& simd);

}  // namespace warpfold::detail::cpu
