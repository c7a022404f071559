// The sizes that the launchers choose by. None of them can change a result.
#pragma once

#include <cstdint>

namespace warpfold::detail {

struct tuning_table {
  // Contiguous rows, read straight into registers.
  int long_row_bytes = 2000;     // Shorter rows are staged instead.
  int row_tiles_per_block = 32;  // A block's usual share.
  int row_least_blocks_per_sm = 8;
  int row_most_blocks_per_sm = 64;

  // Columns, read straight into registers.
  int least_columns = 64;  // Fewer or shorter ones are staged instead.
  int least_column_length = 128;
  int column_lanes = 64;  // Twice that where rows start inside a cache line, which two blocks then read.
  int column_blocks_per_sm = 16;

  // Tiles staged in shared memory.
  int tile_bytes = 32 << 10;
  int tile_threads = 128;
  int most_tile_threads = 160;  // Where that saves a second round.
  int partial_cost = 128;  // A block reads this many times the bytes of the partial result that it writes.
  int tile_blocks_per_sm = 128;
  int segment_tile_bytes = 19 << 10;  // With its tables, an eighth of a multiprocessor's shared memory.
  int segment_prefetch_tiles = 256;
  int segment_threads = 128;
  int staged_segment_row_bytes = 64;  // Wider rows leave a tile too few positions.
  int least_piece = 512;

  // Scans.
  int scan_prefetch_tiles = 128;
  int scan_piece_bytes = 16 << 10;  // Of a segment.
  int parked_scan_lines = 8;
  int unparked_tiles_per_sm = 4;
  int select_blocks_per_sm = 4;  // Tiles grow only while there are this many.

  // Rows that run against memory order.
  int transposed_threads_per_sm = 2048;

  // Exact sums.
  int exact_warp_bytes = 32 << 10;  // A warp's usual share.
  int exact_least_block_bytes = 16 << 10;
  int exact_warps_per_sm = 32;
  int exact_batches_per_warp = 4;     // Unless that would leave the GPU part empty.
  int exact_window_bytes = 64 << 10;  // Longer segments are split among blocks.

  // Exact sums that are bracketed first.
  int bracketed_length = 1024;          // From this average length on, tables are as fast.
  int least_bracketed_work = 1 << 14;   // Outputs, or 32 values each over several axes.
  int settling_slot_bytes = 512 << 10;  // They are cleared in every call, and seldom used.
  int settling_blocks_per_sm = 16;
};

inline constexpr tuning_table tuning;

// The most scratch that a call may ask for. The driver sets memory aside in steps of 32 MiB, so past the
// first the promise of 2% of the input plus 16 MiB is rounded down to a step. A MiB is left for a call's
// small arrays.
inline std::int64_t scratch_budget(std::int64_t input_bytes) {
  constexpr std::int64_t mebibyte = 1 << 20;
  const std::int64_t promised = input_bytes / 50 + 16 * mebibyte;
  return (promised < 32 * mebibyte ? promised : promised & -(32 * mebibyte)) - mebibyte;
}

// What a kernel may use without opting in to more, less room for its static arrays.
inline constexpr int max_shared_bytes = 47 << 10;

}  // namespace warpfold::detail
