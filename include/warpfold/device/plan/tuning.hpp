// The numbers that the planners choose by. None of them can change a result.
#pragma once

#include <cstdint>

namespace warpfold::detail {

struct tuning_table {
  // reduce_rows
  int min_row_bytes = 2000;
  int row_tiles_per_block = 32;
  int row_min_blocks_per_sm = 8;
  int row_max_blocks_per_sm = 64;
  int max_unsplit_row_tiles = 16;

  // reduce_columns
  int min_columns = 64;
  int min_column_length = 64;
  int columns_per_block = 64;
  int column_blocks_per_sm = 16;

  // reduce_values and reduce_vectors
  int max_small_values = 1 << 20;
  int max_medium_bytes = 32 << 20;
  int min_vector_run = 8;
  int direct_threads_per_sm = 2048;
  int direct_values_per_thread = 64;
  int direct_vectors_per_thread = 16;
  int direct_row_bytes = 256;
  int direct_unsplit_batches = 4;

  // reduce_tiles
  int tile_bytes = 32 << 10;
  int tile_threads = 128;
  int max_tile_threads = 160;
  int tile_blocks_per_sm = 128;
  int input_bytes_per_partial_byte = 128;
  int negligible_partial_bytes = 1 << 20;

  // reduce_transposed
  int transposed_threads_per_sm = 2048;
  int min_transposed_row = 32;
  int transposed_bytes_per_partial_byte = 64;

  // reduce_segment_tiles and reduce_segment_columns
  int segment_tile_bytes = 19 << 10;
  int segment_prefetch_tiles = 256;
  int max_staged_segment_row_bytes = 64;
  int min_segment_subtree = 512;

  // Scans and select
  int scan_prefetch_tiles = 128;
  int single_wave_tiles_per_sm = 4;
  int max_deferring_tiles_across = 16;
  int max_idle_row_scan_percent = 25;
  int scan_subtree_bytes = 16 << 10;
  int select_blocks_per_sm = 2;

  // scan_staged
  int staged_scan_bytes = 32 << 10;
  int staged_scan_blocks_per_sm = 5;
  int max_small_staged_length = 128;
  int partial_store_bytes = 360;
  int staged_scan_cost = 2;
  int strided_scan_cost = 8;

  // exact_table
  int exact_warp_bytes = 32 << 10;
  int exact_min_block_bytes = 16 << 10;
  int exact_warps_per_sm = 32;
  int exact_batches_per_warp = 4;
  int exact_min_split = 512;
  int exact_unsplit_waves = 4;
  int exact_longest_over_mean = 4;
  int exact_window_bytes = 64 << 10;

  // exact_interval
  int max_interval_length = 1024;
  int min_interval_outputs = 1 << 14;
  int min_interval_variances = 16;
  int fallback_partial_bytes = 512 << 10;
  int fallback_blocks_per_sm = 16;
};

inline constexpr tuning_table default_tuning{};

// What a planner knows of the GPU.
struct target_gpu {
  std::int64_t multiprocessors;
  const tuning_table& tuning = default_tuning;
};

}  // namespace warpfold::detail
