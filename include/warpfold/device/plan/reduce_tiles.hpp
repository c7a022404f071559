// The plan for reduce/tiles.cuh, which takes any strided reduction in tiles that fit in shared memory.
#pragma once

#include <cstdint>

#include "warpfold/device/plan/indexer.hpp"
#include "warpfold/device/plan/partials.hpp"
#include "warpfold/device/plan/reduce_problem.hpp"
#include "warpfold/device/plan/staging.hpp"

namespace warpfold::detail {

inline constexpr int tile_stack_depth = 14;  // A block folds fewer than 2^this tiles of one output.
inline constexpr int min_tile_chunk = 32;
inline constexpr int tile_chunk_limit = 256;  // A chunk has fewer positions than this.

// Outputs with fewer positions than the limit are folded several to a thread.
inline constexpr int short_output_limit = 16;
inline constexpr int tiny_output_limit = 4;

// The trees of four large states would spill, unless they are tiny.
WARPFOLD_INLINE constexpr int short_outputs_per_thread(int state_bytes, bool allows_any_order, int length) {
  return state_bytes <= 8 || allows_any_order || length < tiny_output_limit ? 4 : 2;
}

struct tile_work {
  tile_axes axes;
  tile_extents tile;
  divider<int> tile_outputs;  // tile.rows * tile.columns
  divider<int> tile_columns;  // tile.columns

  per_operand<staging> staged;
  int totals_offset;  // Where the chunks' totals lie in shared memory.

  // A thread's short outputs are this many rows apart, or this many columns if the tile has one row.
  int short_output_spacing;
  divider<int> short_output_columns;  // The columns over which the threads' first outputs range.

  // A block's index counts column tiles, then splits, then row tiles, then any other kept axes.
  divider<int> column_tiles;
  divider<int> splits;
  divider<int> row_tiles;
  std::int64_t split_length;  // The positions that a block folds, tile after tile.
};

// One block's outputs, and its split of their positions.
struct tile_block {
  int split;
  std::int64_t first_output;
  std::int64_t end_position;
  placed_tile first_tile;

  WARPFOLD_INLINE tile_block(const tile_work& work, const indexer& index, int block) {
    const auto& [rows, columns] = work.axes;
    const division<int> by_column = work.column_tiles.divide(block);
    const division<int> by_split = work.splits.divide(by_column.quotient);
    const division<int> by_row = work.row_tiles.divide(by_split.quotient);
    const std::int64_t first_row = std::int64_t{by_row.remainder} * work.tile.rows;
    const std::int64_t first_column = std::int64_t{by_column.remainder} * work.tile.columns;
    split = by_split.remainder;
    first_output = (by_row.quotient * rows.extent + first_row) * columns.extent + first_column;
    first_tile = {work.tile, index.output(first_output), split * work.split_length};
    first_tile.extents.rows = static_cast<int>(lesser<std::int64_t>(rows.extent - first_row, work.tile.rows));
    first_tile.extents.columns =
        static_cast<int>(lesser<std::int64_t>(columns.extent - first_column, work.tile.columns));
    end_position = lesser(first_tile.first_position + work.split_length, index.length());
  }
};

// The tile extent, up to `limit`, that covers `extent` with the fewest tiles and makes them about equal.
inline int even_tile_extent(std::int64_t extent, std::int64_t limit) {
  if (extent <= limit) return static_cast<int>(extent);
  const std::int64_t multiple = limit >= 64 ? 16 : 1;  // It keeps an aligned array aligned from tile to tile.
  return static_cast<int>(
      round_up(ceil_div(extent, ceil_div(extent, limit / multiple * multiple)), multiple));
}

// A tile of about `capacity` values. It holds whole outputs where enough of them fit, since those need no
// partials.
inline tile_extents choose_tile(const layout& shape, const tile_axes& axes, std::int64_t capacity,
                                const tuning_table& tuning) {
  const std::int64_t length = greater<std::int64_t>(index_count(shape.reduced), 1);
  const std::int64_t width = axes.columns.extent;
  // Eight rows side by side spread a warp over the banks. With several reduced axes it is slow to locate a
  // position, and 32 rows share that cost.
  const std::int64_t wanted_rows =
      axes.rows.extent < 8 ? 1 : lesser<std::int64_t>(axes.rows.extent, shape.reduced.size() > 1 ? 32 : 8);
  const std::int64_t min_outputs =
      width > 1 ? lesser<std::int64_t>(width, tuning.columns_per_block) : wanted_rows;
  if (length <= capacity / min_outputs || length < min_tile_chunk) {
    const std::int64_t outputs = greater<std::int64_t>(capacity / length, 1);
    return {.rows = even_tile_extent(axes.rows.extent, greater<std::int64_t>(outputs / width, 1)),
            .positions = static_cast<int>(length),
            .columns = even_tile_extent(width, outputs),
            .chunk_shift = 0};
  }
  // Otherwise each thread carries one output from tile to tile, and the positions are a power of two. The
  // tile may exceed the capacity by a quarter, so that rounding down does not nearly halve it.
  const std::int64_t max_outputs = clamp<std::int64_t>(capacity / min_tile_chunk, 1, tuning.tile_threads);
  const int rows = width > 1 ? 1 : static_cast<int>(lesser(wanted_rows, max_outputs));
  const int columns = even_tile_extent(width, max_outputs);
  const std::int64_t positions = floor_power((capacity + capacity / 4) / (rows * columns));
  return {rows, static_cast<int>(greater<std::int64_t>(positions, min_tile_chunk)), columns, 0};
}

// Picks the shortest chunks that give each thread at most one. They stay under `tile_chunk_limit` positions.
inline void choose_chunks(tile_extents& tile, const tuning_table& tuning) {
  for (tile.chunk_shift = log2_of(min_tile_chunk); tile.chunks() > 1; ++tile.chunk_shift) {
    if (tile.chunks() * tile.rows * tile.columns <= tuning.max_tile_threads) break;
    if (2 << tile.chunk_shift == tile_chunk_limit && tile.positions >= tile_chunk_limit) break;
  }
}

// Chooses the largest tile that fits in shared memory, and the block's threads.
inline void fit_tile(tile_work& work, grid_shape& grid, const reduce_problem& problem,
                     const tuning_table& tuning) {
  int bytes_per_value = 0;
  for (const operand_array& array : problem.arrays.each) bytes_per_value += array.element_bytes;
  for (int capacity = ceil_power(tuning.tile_bytes / bytes_per_value * 3 / 4); capacity > 0; capacity /= 2) {
    tile_extents& tile = work.tile = choose_tile(problem.shape, work.axes, capacity, tuning);
    choose_chunks(tile, tuning);
    const int chunks = tile.chunks() * tile.rows * tile.columns;
    grid.threads = chunks <= tuning.max_tile_threads ? greater(round_up(chunks, warp_size), 2 * warp_size)
                                                     : tuning.tile_threads;
    work.totals_offset =
        plan_staging(work.staged, problem.arrays, problem.shape, work.axes, tile, grid.threads);
    grid.shared_bytes = work.totals_offset + (tile.chunks() > 1 ? chunks * problem.kernels.state_bytes : 0);
    if (grid.shared_bytes <= max_shared_bytes) return;
  }
  fail(status::unsupported_type, "the element and state types are too large for shared memory");
}

inline bool tiles_would_gather(const reduce_problem& problem, const target_gpu& gpu) {
  tile_work work{};
  grid_shape grid;
  work.axes = choose_tile_axes(problem.shape);
  fit_tile(work, grid, problem, gpu.tuning);
  return work.staged[operand::input].method == copy_method::gather;
}

// Outputs are split until the GPU is full, as long as the partials stay a small fraction of the traffic.
inline std::int64_t choose_split_length(const tile_work& work, std::int64_t output_tiles,
                                        const reduce_problem& problem, const target_gpu& gpu) {
  const std::int64_t length = problem.length();
  const int state_bytes = problem.kernels.state_bytes;
  const std::int64_t cheap_length =
      gpu.tuning.input_bytes_per_partial_byte * state_bytes / problem.element_bytes();
  const auto is_too_short = [&](std::int64_t split_length) {
    const std::int64_t splits = ceil_div(length, split_length);
    const bool is_costly = split_length < cheap_length &&
                           splits > gpu.tuning.negligible_partial_bytes / state_bytes / problem.outputs();
    return is_costly || splits > 2 * gpu.multiprocessors * gpu.tuning.tile_blocks_per_sm / output_tiles;
  };
  std::int64_t split_length = work.tile.positions;
  const std::int64_t longest = lesser(length, split_length << (tile_stack_depth - 1));
  while (split_length < longest && is_too_short(split_length)) split_length *= 2;
  return split_length;
}

inline tile_work plan_tiles(const reduce_problem& problem, const target_gpu& gpu, kernel_plan& plan) {
  tile_work work{};
  work.axes = choose_tile_axes(problem.shape);
  fit_tile(work, plan.grid, problem, gpu.tuning);
  const tile_extents& tile = work.tile;
  work.tile_outputs = divider<int>(tile.rows * tile.columns);
  work.tile_columns = divider<int>(tile.columns);
  work.short_output_spacing =
      ceil_div(tile.rows > 1 ? tile.rows : tile.columns,
               short_outputs_per_thread(problem.kernels.state_bytes, problem.kernels.allows_any_order,
                                        tile.positions));
  work.short_output_columns = divider<int>(tile.rows > 1 ? tile.columns : work.short_output_spacing);

  const auto& [rows, columns] = work.axes;
  const auto column_tiles = ceil_div<std::int64_t>(columns.extent, tile.columns);
  const auto row_tiles = ceil_div<std::int64_t>(rows.extent, tile.rows);
  const std::int64_t output_tiles =
      problem.outputs() / (rows.extent * columns.extent) * row_tiles * column_tiles;
  work.split_length = choose_split_length(work, output_tiles, problem, gpu);
  const std::int64_t splits = greater<std::int64_t>(ceil_div(problem.length(), work.split_length), 1);
  work.column_tiles = block_divider(column_tiles);
  work.splits = block_divider(splits);
  work.row_tiles = block_divider(row_tiles);
  plan.grid.blocks = output_tiles * splits;
  return work;
}

}  // namespace warpfold::detail
