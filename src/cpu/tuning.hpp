// Every size that affects speed alone. None changes a result.
#pragma once

#include <cstdint>

namespace warpfold::detail::cpu::tuning {

// A tile that has to be copied should stay in the first-level cache.
inline constexpr std::int64_t tile_bytes = 32 << 10;
// With transposed tiles this small, the next is on its way from memory while one is folded.
inline constexpr std::int64_t small_tile_bytes = 8 << 10;
// A float sum folds such a tile so quickly that the cost of starting one matters. Twice the size is up to 14%
// faster.
inline constexpr std::int64_t small_sum_tile_bytes = 16 << 10;
// A transposition goes this far along the array's rows before it moves to the next ones, so that the cache
// lines that it has half written stay in the first-level cache.
inline constexpr std::int64_t transposed_length = 256;
// This many rows repay the call that copies them.
inline constexpr std::int64_t min_copied_rows = 16;
// A transposition of three or more axes goes in blocks of this size, each of which prefetches the next.
inline constexpr std::int64_t block_bytes = 4 << 10;
// A block is at least this many items high, where its axes allow.
inline constexpr std::int64_t min_block_side = 32;
// No side of a block has more items than this.
inline constexpr std::int64_t max_block_side = 256;
// A block of registers with only 16 bytes needs this many layers to repay its setup.
inline constexpr std::int64_t min_small_block_layers = 8;
// This many items repay a loop that copies them one at a time.
inline constexpr std::int64_t min_gathered_items = 64;
// For the second-level cache. Inputs that need no copy use these once they fill many.
inline constexpr std::int64_t large_tile_bytes = 256 << 10;
inline constexpr std::int64_t large_input_bytes = 32 * large_tile_bytes;
// Covers the latency of memory at the speed of one core.
inline constexpr std::int64_t prefetch_bytes = 8 << 10;
// A row that is prefetched as four streams divides each span of this many bytes among them.
inline constexpr std::int64_t streams_bytes = 64 << 10;
// An input of this size comes from memory, even if it was just read.
inline constexpr std::int64_t uncached_bytes = 32 << 20;
// The hardware follows rows of this length by itself. Prefetching more than a few of them at once only evicts
// the ones in use.
inline constexpr std::int64_t long_stream_bytes = 2 << 10;
inline constexpr std::int64_t few_streams = 4;
// Short rows that lie far apart are prefetched this many rows ahead.
inline constexpr std::int64_t rows_to_prefetch = 32;

// Each row of a tile occupies a whole pack of scratch until the tile is done.
inline constexpr std::int64_t max_tile_rows = 128;
// A tile of columns is wide enough for the hardware prefetchers, and tall enough to make merges rare.
inline constexpr std::int64_t column_tile_width_bytes = 4 << 10;
inline constexpr std::int64_t min_column_tile_height = tile_bytes / column_tile_width_bytes;
inline constexpr std::int64_t max_column_tile_height = 64;
// Rows this short, or columns this few, would leave most lanes empty, and are transposed instead.
inline constexpr std::int64_t short_row = 20;
inline constexpr std::int64_t short_row_of_large_states = 44;
inline constexpr std::int64_t short_run = 8;
inline constexpr std::int64_t few_columns = 4;
// A row of this many vectors is not short for a kernel that keeps up with memory, unless it finds a place.
inline constexpr std::int64_t vectors_in_long_row = 4;
// From this many vectors on, argmin and argmax find a row's extreme first, and then search for its place.
inline constexpr std::int64_t vectors_in_searched_row = 64;
// Where the values of different outputs alternate in memory, a large tile is filled by contiguous reads of
// this size.
inline constexpr std::int64_t contiguous_read_bytes = 64 << 10;
// Such runs are read in place if they divide into subtrees of this size, which is up to twice as fast. At
// half the size it gains nothing on long runs, and at a quarter it is slower than the copy.
inline constexpr std::int64_t min_subtree_in_place_bytes = 1 << 10;

// Results that lie in another order than their values are written in bands, whose states take this many
// bytes. That pays if a group of innermost kept axes is this long, and the outputs this short. A group takes
// in further axes until it has `max_joined_group` outputs.
inline constexpr std::int64_t band_bytes = 64 << 10;
inline constexpr std::int64_t min_banded_extent = 64;
inline constexpr std::int64_t min_banded_bytes = 256;
inline constexpr std::int64_t max_joined_group = 256;
inline constexpr std::int64_t max_banded_length = 256;

// A skewed tile reads this many runs of each row. Neighbouring runs must have this many values in all, or too
// many subtrees would cross their end.
inline constexpr std::int64_t skewed_runs = 1024;
inline constexpr std::int64_t min_skewed_length = 8192;
// A skewed tile's rows that are shorter than this take in the axes that continue them in memory.
inline constexpr std::int64_t joined_skewed_row_bytes = 512;
// That costs time for each run, so a run needs this many values for each byte of a row.
inline constexpr std::int64_t joined_values_per_byte = 2;
// If the rows are shorter than two vectors, a run of this many values will do.
inline constexpr std::int64_t min_joined_period = 32;
// Rows a multiple of the first apart would evict each other from one set of the first-level cache. A skewed
// kernel of 16-bit floats, which comes back to each line most often, reads copies of them, the second at a
// time.
inline constexpr std::int64_t competing_row_bytes = 4 << 10;
inline constexpr std::int64_t staged_row_bytes = 512;

// A tile that is copied into the order of the tree reads contiguous pieces of memory of this size.
inline constexpr std::int64_t piece_bytes = 256;
// It reads shorter pieces if it would otherwise be larger than this.
inline constexpr std::int64_t permuted_tile_bytes = 128 << 10;
// Such a tile is chosen wherever plain rows would read shorter pieces than this.
inline constexpr std::int64_t short_piece_bytes = 128;
// Runs of values that share cache lines are transposed whole unless they have this many bytes and chunks,
// since a chunk that crosses the end of a run is slow to read. Longer ones go a window at a time, of a few
// chunks. One chunk of each window is transposed twice.
inline constexpr std::int64_t min_windowed_run_bytes = 32 << 10;
inline constexpr std::int64_t min_chunks_in_run = 4;
inline constexpr std::int64_t interleaved_tile_length = 512;
inline constexpr std::int64_t chunks_in_window = 6;
inline constexpr std::int64_t max_windowed_chunk_length = 4096;
// The values of a chunk take this many times the bytes of its partial, so that merging costs little.
inline constexpr std::int64_t chunk_to_partial_ratio = 32;

// A scan along rows reads a tile, then writes it. With small tiles, the reads and writes overlap in memory.
inline constexpr std::int64_t scan_tile_bytes = 8 << 10;
// A flat scan's output of this size goes past the caches.
inline constexpr std::int64_t streamed_bytes = 64 << 20;
// A scan of columns this few is transposed into rows.
inline constexpr std::int64_t few_scan_columns = 2;
// This few integer scans down columns go one at a time, or each row would wait for the stores of the one
// before.
inline constexpr std::int64_t few_integer_scans = 4;
// Scans in a tile whose input or output has to be transposed.
inline constexpr std::int64_t transposed_width = 32;
// A tile can hold all of an axis this short, and still span another.
inline constexpr std::int64_t short_scan_axis = 128;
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

// Allocators map an output of this size afresh, and faulting in its small pages takes longer than the sums.
inline constexpr std::int64_t fresh_output_bytes = 32 << 20;
// A gather finds the addresses of this many positions at a time, and prefetches rows this far ahead.
inline constexpr std::int64_t gather_block_length = 256;
inline constexpr std::int64_t gather_prefetch_bytes = 4 << 10;
// A block of labels, their places and one payload stay in the first-level cache.
inline constexpr std::int64_t label_block_length = 512;
inline constexpr std::int64_t label_prefetch_bytes = 2 << 10;
// A sort takes one pass for up to the first number of groups. With more, the second pass takes half the bits
// of a label and the second number more, since it writes to cache.
inline constexpr std::int64_t max_buckets = 64 << 10;
inline constexpr int extra_bucket_bits = 1;
// Up to the first number of keys are each counted in the second number of counters, a power of two.
inline constexpr std::int64_t max_copied_counters = 1024;
inline constexpr std::int64_t counter_copies = 4;

// A softmax or a norm takes a row in chunks of this many values, a power of two. It converts a row of one
// chunk only once, and computes each exponential once.
inline constexpr std::int64_t row_chunk_length = 64 << 10;
// Short rows that have to be copied go in tiles of the first size. Rows that must be transposed go
// `min_copied_rows` at a time, as far as the second allows.
inline constexpr std::int64_t row_tile_bytes = 8 << 10;
inline constexpr std::int64_t max_row_tile_bytes = 1 << 20;
// The gradient of a weight too long for one pass is summed in strips of this many columns.
inline constexpr std::int64_t column_strip_length = 2 << 10;

// A block of a matrix product: the bytes of one of its rows, and how far it goes along the inner axis at a
// time.
struct matmul_block_shape {
  std::int64_t row_bytes;
  std::int64_t depth;
};
// The packed part of b stays in the second-level cache, and this many rows pass over it.
inline constexpr matmul_block_shape matmul_block = {1 << 10, 256};
inline constexpr std::int64_t matmul_block_rows = 512;
// Up to this many rows, longer reads from the rows of b gain more than the extra passes over the chains cost.
inline constexpr std::int64_t max_wide_matmul_rows = 128;
inline constexpr matmul_block_shape wide_matmul_block = {4 << 10, 64};
// Up to this many rows, packing b does not pay, and a block only follows its rows or its columns.
inline constexpr std::int64_t max_few_matmul_rows = 12;
inline constexpr matmul_block_shape widest_matmul_block = {8 << 10, 8};
inline constexpr matmul_block_shape deep_matmul_block = {64, 1024};
// Multiplying a value of b by this many rows takes about as long as reading it.
inline constexpr std::int64_t matmul_rows_per_read = 8;

// Less work than this does not pay for waking a thread.
inline constexpr std::int64_t bytes_per_thread = 256 << 10;
// No more threads run than can each have this much scratch.
inline constexpr std::int64_t scratch_per_thread = 128 << 10;
// Evens out threads that start late or share a core.
inline constexpr std::int64_t tasks_per_thread = 8;

}  // namespace warpfold::detail::cpu::tuning
