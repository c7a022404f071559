// Every size that affects speed alone. None changes a result.
#pragma once

#include <cstdint>

namespace warpfold::detail::cpu::tuning {

// A tile that has to be copied should stay in the first-level cache.
inline constexpr std::int64_t tile_bytes = 32 << 10;
// With transposed tiles this small, the next is on its way from memory while one is folded.
inline constexpr std::int64_t small_tile_bytes = 8 << 10;
inline constexpr std::int64_t transposed_block_bytes = 4 << 10;
// For the second-level cache. Inputs that need no copy use these once they fill many.
inline constexpr std::int64_t large_tile_bytes = 256 << 10;
inline constexpr std::int64_t large_input_bytes = 32 * large_tile_bytes;
// Covers the latency of memory at the speed of one core.
inline constexpr std::int64_t prefetch_bytes = 8 << 10;

// Each row of a tile occupies a whole pack of scratch until the tile is done.
inline constexpr std::int64_t max_tile_rows = 128;
// A tile of columns is wide enough for the hardware prefetchers, and tall enough to make merges rare.
inline constexpr std::int64_t column_tile_width_bytes = 4 << 10;
inline constexpr std::int64_t min_column_tile_height = tile_bytes / column_tile_width_bytes;
inline constexpr std::int64_t max_column_tile_height = 64;
// Rows this short, or columns this few, would leave most lanes empty, and are transposed instead.
inline constexpr std::int64_t short_row = 20;
inline constexpr std::int64_t short_row_of_large_states = 44;
inline constexpr std::int64_t few_columns = 4;
// Where the values of different outputs alternate in memory, a large tile is filled by contiguous reads of
// this size.
inline constexpr std::int64_t contiguous_read_bytes = 64 << 10;

// Each value of an interleaved tile lies in a cache line of its own, and the second-level cache must hold
// them all.
inline constexpr std::int64_t interleaved_tile_length = 1024;

// A scan along rows reads a tile, then writes it. With small tiles, the reads and writes overlap in memory.
inline constexpr std::int64_t scan_tile_bytes = 8 << 10;
// A flat scan's output of this size goes past the caches.
inline constexpr std::int64_t streamed_bytes = 64 << 20;
// A scan of columns this few is transposed into rows.
inline constexpr std::int64_t few_scan_columns = 2;
// Scans in a tile whose input or output has to be transposed.
inline constexpr std::int64_t transposed_width = 32;
// A thread reads a chunk of a scan twice, and the second-level cache must hold it meanwhile.
inline constexpr std::int64_t chunk_bytes = 256 << 10;
// Values in one task of a compaction. A short_index must hold it.
inline constexpr std::int64_t compaction_length = 32 << 10;

// An exact kernel reads each block twice. Its fixed costs, the exponent range and the slices' totals, come
// once a block.
inline constexpr int exact_block_length = 1024;
inline constexpr std::int64_t exact_tile_bytes = 64 << 10;
// The outputs of a panel of an exact reduction: one cache line of float32.
inline constexpr std::int64_t exact_panel_width = 16;
// Fewer values than the first are added faster one at a time. Fewer than the second do not repay the cost of
// emptying the bins.
inline constexpr int min_sliced_length = 12;
inline constexpr std::int64_t min_binned_length = 8192;
// Rounding one output takes as long as adding this many values.
inline constexpr std::int64_t exact_values_per_rounding = 256;

// Less work than this does not pay for waking a thread.
inline constexpr std::int64_t bytes_per_thread = 256 << 10;
// No more threads run than can each have this much scratch.
inline constexpr std::int64_t scratch_per_thread = 128 << 10;
// Evens out threads that start late or share a core.
inline constexpr std::int64_t tasks_per_thread = 8;

}  // namespace warpfold::detail::cpu::tuning
