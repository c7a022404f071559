// The numbers that the planners choose by. None of them can change a result.
//
// Beside each is its evidence, from `warpfold_tuning` on an H100 80GB HBM3: the time with the number halved,
// and with it doubled, over the time as it stands. Each range covers the calls in bench/tuning/main.cpp that
// the number can affect. A ratio under 1 marks a call that would gain by the change.
#pragma once

#include <cstdint>

namespace warpfold::detail {

struct tuning_table {
  // == reduce_rows
  // The shortest row that it takes.
  int min_row_bytes = 2000;  // Halved 0.88-1.00, doubled 1.00-1.31.
  // The usual work of a block.
  int row_tiles_per_block = 32;  // Halved 1.00-1.00, doubled 0.99-1.01.
  // Below this, blocks take fewer tiles.
  int row_min_blocks_per_sm = 8;  // Halved 1.00-1.21, doubled 1.00-1.00.
  // Above this, blocks take more tiles.
  int row_max_blocks_per_sm = 64;  // Halved 1.00-1.00, doubled 0.99-1.00.
  // In a small call, one block takes a row of up to this many tiles.
  int max_unsplit_row_tiles = 16;  // Halved 0.89-1.00, doubled 1.00-1.38.

  // == reduce_columns
  // The narrowest matrix that it takes.
  int min_columns = 32;  // Halved 0.82-1.02, doubled 0.98-1.23.
  // The shortest columns that it takes.
  int min_column_length = 64;  // Halved 0.98-1.00, doubled 0.97-1.07.
  // Also the least width of a tile in reduce_tiles.
  int columns_per_block = 64;  // Halved 0.76-1.07, doubled 0.92-1.23.
  // Below this, chunks get shorter.
  int column_blocks_per_sm = 16;  // Halved 1.00-1.02, doubled 0.97-1.02.
  // Chunks are long enough for this ratio.
  int column_bytes_per_partial_byte = 128;  // Halved 1.00-1.03, doubled 1.00-1.02.

  // == reduce_values, reduce_vectors and reduce_column_extremes
  // A call of up to this size is bound by latency. Scans use it too.
  int max_small_values = 1 << 20;  // Halved 0.91-1.01, doubled 0.95-1.11.
  // A call of up to this size is over before staging has paid for its start.
  int max_medium_bytes = 32 << 20;  // Halved 0.90-1.14, doubled 0.96-1.07.
  // The fewest contiguous values that are worth a vector.
  int min_vector_run = 8;  // Halved 1.00-2.56, doubled 0.98-1.01.
  // Below this, a thread takes fewer items.
  int direct_threads_per_sm = 2048;  // Halved 0.90-1.00, doubled 0.97-1.23.
  // In a large call, down columns.
  int direct_values_per_thread = 64;  // Halved 0.96-1.01, doubled 1.00-1.00.
  // In a large call.
  int direct_vectors_per_thread = 16;  // Halved 1.00-1.38, doubled 0.99-1.02.
  // What the lanes that take neighbouring outputs should cover.
  int direct_row_bytes = 256;  // Halved 0.99-1.13, doubled 0.99-1.04.
  // A thread takes up to this many batches to save a second launch.
  int direct_unsplit_batches = 4;  // Halved 0.90-1.00, doubled 1.00-1.77.

  // == reduce_tiles
  // The usual size of a staged tile.
  int tile_bytes = 32 << 10;  // Halved 0.88-1.04, doubled 1.00-1.02.
  // The usual size of a block.
  int tile_threads = 128;  // Halved 1.00-1.02, doubled 1.00-1.02.
  // Outputs are split until there are about this many blocks.
  int tile_blocks_per_sm = 128;  // Halved 0.99-1.04, doubled 0.96-1.02.
  // Outputs of up to this size are taken in the order of their results.
  int max_transposing_output_bytes = 96;  // Halved 1.00-1.29, doubled 0.96-1.00.
  // The contiguous input that such a tile aims for.
  int transposing_run_bytes = 256;  // Halved 1.00-1.12, doubled 0.98-1.00.
  // Splits are long enough for this ratio.
  int input_bytes_per_partial_byte = 32;  // Halved 1.00-1.02, doubled 1.00-1.02.
  // Partials of up to this size need not keep that ratio.
  int negligible_partial_bytes = 1 << 20;  // Halved 0.99-1.02, doubled 1.00-1.02.

  // == reduce_transposed
  // Below this, a thread takes a shorter range.
  int transposed_threads_per_sm = 1024;  // Halved 0.97-1.00, doubled 1.00-1.15.
  // The shortest logical row that it takes.
  int min_transposed_row = 32;  // Halved 1.00-1.00, doubled 1.00-1.13.
  // Subtrees are long enough for this ratio.
  int transposed_bytes_per_partial_byte = 64;  // Halved 1.00-1.16, doubled 0.99-1.00.
  // They are shorter if a thread would have fewer than this.
  int transposed_subtrees_per_thread = 4;  // Halved 1.00-1.01, doubled 1.00-1.16.

  // == reduce_segment_tiles, reduce_segment_columns and sum_segment_vectors
  // The usual size of a staged tile.
  int segment_tile_bytes = 19 << 10;  // Halved 1.00-1.47, doubled 0.98-1.28.
  // How far a block prefetches beyond the most blocks that can run. Only large steps show any effect.
  int segment_prefetch_tiles = 48;  // At 256, 0.99-1.02. At 544, 0.99-1.04.
  // Wider rows go to reduce_segment_columns.
  int max_staged_segment_row_bytes = 64;  // Halved 0.72-1.22, doubled 0.86-1.74.
  // For segments of one column.
  int min_segment_subtree = 512;  // Halved 0.98-1.07, doubled 0.97-1.04.
  // Where nothing is staged, subtrees get smaller until they give this many threads.
  int subtree_threads_per_sm = 1024;  // Halved 0.95-1.08, doubled 0.95-1.05.
  // They get no smaller than this.
  int min_column_subtree = 32;  // Halved 0.94-1.14, doubled 0.77-1.15.
  // Above this, a thread takes several segments.
  int segment_threads_per_sm = 2048;  // Halved 0.96-1.01, doubled 0.97-1.01.
  // They have about this many rows in all, if each one's end counts as a row too.
  int segment_rows_per_thread = 8;  // Halved 0.97-1.19, doubled 0.87-1.02.

  // == Scans and select
  // How far ahead a block prefetches.
  int scan_prefetch_tiles = 128;  // Halved 1.00-1.04, doubled 0.99-1.12.
  // Up to this, no tile is deferred.
  int single_wave_tiles_per_sm = 4;  // Halved 0.91-1.00, doubled 1.00-1.20.
  // With more independent sequences of tiles, none is deferred.
  int max_deferring_tiles_across = 16;  // Halved 0.99-1.12, doubled 0.91-1.00.
  // Rows that would leave more of their tiles empty do not use scan_rows.
  int max_idle_row_scan_percent = 25;  // Halved 1.00-1.25, doubled 0.78-1.19.
  // Half of the largest tile of a scan of segments.
  int scan_subtree_bytes = 16 << 10;  // Halved 1.10-1.16, doubled 1.00-1.00.
  // Below this, tiles get shorter.
  int select_blocks_per_sm = 2;  // Halved 0.85-1.01, doubled 1.00-1.21.

  // == scan_staged. Its costs are times, given as the bytes that a copy would move in them.
  // The usual size of a block's two tiles together.
  int staged_scan_bytes = 32 << 10;  // Halved 0.77-1.68, doubled 0.92-1.15.
  // How many blocks are resident at once.
  int staged_scan_blocks_per_sm = 5;  // Halved 0.97-1.23, doubled 0.91-1.59.
  // The longest sequence that it takes in a small call.
  int max_small_staged_length = 128;  // Halved 1.00-1.00, doubled 1.00-1.00.
  // The cost of a contiguous store whose ends are not on sectors.
  int partial_store_bytes = 360;  // Halved 1.00-1.03, doubled 0.98-1.01.
  // The cost of a value's instructions.
  int staged_scan_cost = 2;  // Halved 0.99-1.00, doubled 0.99-1.54.
  // The same for an operator that must follow the tree.
  int staged_tree_cost = 3;  // Halved 0.99-1.01, doubled 0.99-1.02.
  // The cost of starting a chunk.
  int staged_chunk_cost = 14;  // Halved 0.99-1.00, doubled 0.99-1.01.
  // The cost of waiting for a tile.
  int staged_tile_cost = 12'000;  // Halved 0.99-1.01, doubled 0.99-1.02.
  // The cost of a value's instructions in scan_strided, for a state of one word.
  int strided_scan_cost = 7;  // Halved 0.98-2.07, doubled 1.00-1.49.

  // == held_rows and streamed_rows
  // The fewest lanes that share a contiguous row.
  int min_row_lanes = 2;  // Halved 0.53-1.00, doubled 0.99-2.00.
  // The least size of a block, in warps.
  int min_row_block_warps = 4;  // Halved 0.99-1.01, doubled 0.95-1.04.
  // In a small call, a row is spread over up to this many warps, and only a longer one gets a cluster.
  int max_row_block_warps = 16;  // Halved 0.89-1.00, doubled 1.00-1.41.
  // Below this, a thread takes fewer vectors.
  int row_threads_per_sm = 512;  // Halved 0.99-1.00, doubled 1.00-1.00.
  // The most warps of a team that has only some of each one's lanes.
  int max_narrow_row_warps = 8;  // Halved 0.99-1.12, doubled 1.00-1.09.
  // What an exchange among warps adds to their time.
  int row_exchange_percent = 15;  // Halved 1.00-1.00, doubled 1.00-1.00.
  // What a cluster adds, and so does a block that has a multiprocessor to itself.
  int row_cluster_percent = 8;  // Halved 1.00-1.00, doubled 1.00-1.00.
  // Above this, the threads that sum a weight's gradient each take more rows.
  int column_sum_threads_per_sm = 2048;  // Halved 0.89-1.03, doubled 1.00-1.00.

  // == exact_table
  // The most input that a warp takes.
  int exact_warp_bytes = 32 << 10;  // Halved 1.00-1.09, doubled 1.00-1.02.
  // The least input that a block takes.
  int exact_min_block_bytes = 16 << 10;  // Halved 0.99-1.24, doubled 0.82-1.12.
  // What counts as a full GPU.
  int exact_warps_per_sm = 32;  // Halved 0.81-1.04, doubled 1.00-1.00.
  // A block gets enough warps for this.
  int exact_batches_per_warp = 4;  // Halved 0.99-1.00, doubled 0.99-1.00.
  // The fewest values in a split.
  int exact_min_split = 512;  // Halved 1.00-1.01, doubled 1.00-1.25.
  // Outputs that fill the GPU this many times are not split.
  int exact_unsplit_waves = 4;  // Halved 1.00-1.00, doubled 1.00-1.00.
  // A segment that is longer than this many mean lengths gets a round to itself.
  int exact_longest_over_mean = 4;  // Halved 0.99-1.01, doubled 0.99-1.01.
  // The part of a long segment that a block takes.
  int exact_slot_bytes = 64 << 10;  // Halved 0.99-1.11, doubled 0.95-1.01.

  // == exact_interval
  // Longer outputs go to tables.
  int max_interval_length = 1024;  // Halved 1.00-1.16, doubled 0.99-1.07.
  // So do fewer sums.
  int min_interval_outputs = 1 << 14;  // Halved 0.99-1.36, doubled 0.87-1.00.
  // So do fewer variances.
  int min_interval_variances = 16;  // Halved 1.02-1.22, doubled 1.00-1.14.
  // The most partials that the fallback may clear.
  int fallback_partial_bytes = 512 << 10;  // Halved 0.99-1.00, doubled 1.00-1.01.
  // The most blocks that it starts.
  int fallback_blocks_per_sm = 16;  // Halved 0.93-1.01, doubled 1.00-1.14.
};

inline constexpr tuning_table default_tuning{};

// What a planner knows of the GPU.
struct target_gpu {
  std::int64_t multiprocessors;
  const tuning_table& tuning = default_tuning;
};

}  // namespace warpfold::detail
