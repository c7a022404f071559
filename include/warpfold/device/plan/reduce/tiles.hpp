// The plan for reduce/tiles.cuh, which takes any strided reduction in tiles that fit in shared memory.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>

#include "warpfold/device/plan/indexer.hpp"
#include "warpfold/device/plan/partials.hpp"
#include "warpfold/device/plan/reduce/problem.hpp"
#include "warpfold/device/plan/staging.hpp"

namespace warpfold::detail {

inline constexpr int tile_stack_depth = 14;   // A block folds fewer than 2^this tiles of one output.
inline constexpr int max_tile_threads = 160;  // A block grows to this to give each chunk a thread.
inline constexpr int min_tile_chunk = 32;
inline constexpr int tile_chunk_limit = 256;  // A chunk has fewer positions than this.
inline constexpr int max_inner_bytes = 16;    // A longer inner axis would leave a tile too few chunks.

// Outputs with fewer positions than the limit are folded several to a thread.
inline constexpr int short_output_limit = 16;
inline constexpr int tiny_output_limit = 4;

// Four large states would spill, or the trees that make them, unless those are tiny.
WARPFOLD_INLINE constexpr int short_outputs_per_thread(int state_bytes, bool allows_any_order, int length) {
  return state_bytes <= (allows_any_order ? 24 : 8) || length < tiny_output_limit ? 4 : 2;
}

struct tile_work {
  // These are as in tile_layout.
  tile_axes axes;
  std::int64_t row_outputs;
  std::int64_t column_outputs;
  bool merges_axes;
  int inner;
  std::int64_t length;  // In positions.

  tile_extents tile;
  divider<int> tile_outputs;  // tile.rows * tile.columns
  divider<int> tile_columns;  // tile.columns

  per_operand<staging> staged;
  int totals_offset;  // Where the chunks' totals lie in shared memory.

  // A thread's short outputs lie this many rows apart, or this many columns.
  int short_output_spacing;
  bool spaces_rows;
  divider<int> short_output_columns;  // The columns over which the threads' first outputs range.

  // A block's index counts column tiles, then splits, then row tiles, then the other kept axes. Of those, the
  // ones between the rows and the columns come first.
  divider<int> column_tiles;
  divider<int> splits;
  divider<int> row_tiles;
  divider<int> between;
  std::int64_t split_length;  // The positions that a block folds, tile after tile.

  [[nodiscard]] WARPFOLD_INLINE std::int64_t output_number(std::int64_t row, std::int64_t column) const {
    return row * row_outputs + column * column_outputs;
  }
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
    const division<int> other = work.between.divide(by_row.quotient);
    const std::int64_t first_row = std::int64_t{by_row.remainder} * work.tile.rows;
    const std::int64_t first_column = std::int64_t{by_column.remainder} * work.tile.columns;
    split = by_split.remainder;
    first_output = ((by_row.quotient - other.remainder) * columns.extent + other.remainder) * rows.extent +
                   work.output_number(first_row, first_column);
    first_tile = {work.tile, index.output(first_output), split * work.split_length};
    first_tile.extents.rows = static_cast<int>(lesser<std::int64_t>(rows.extent - first_row, work.tile.rows));
    first_tile.extents.columns =
        static_cast<int>(lesser<std::int64_t>(columns.extent - first_column, work.tile.columns));
    end_position = lesser(first_tile.first_position + work.split_length, work.length);
  }

  // The offsets of the results of one of the block's outputs.
  [[nodiscard]] WARPFOLD_INLINE offset_set results(const tile_work& work, const indexer& index, int row,
                                                   int column) const {
    if (work.merges_axes) return index.output(first_output + work.output_number(row, column));
    return first_tile.origin + work.axes.rows.stride * row + work.axes.columns.stride * column;
  }
};

// The tile extent, up to `limit`, that covers `extent` with the fewest tiles and makes them about equal.
inline int even_tile_extent(std::int64_t extent, std::int64_t limit) {
  if (extent <= limit) return static_cast<int>(extent);
  const std::int64_t multiple = limit >= 64 ? 16 : 1;  // It keeps an aligned array aligned from tile to tile.
  return static_cast<int>(
      round_up(ceil_div(extent, ceil_div(extent, limit / multiple * multiple)), multiple));
}

// A tile of about `capacity` positions of outputs. It holds whole outputs where enough of them fit, since
// those need no partials.
inline tile_extents choose_tile(const tile_layout& tiles, std::int64_t capacity, const tuning_table& tuning) {
  const auto& [rows, columns] = tiles.axes;
  const std::int64_t length = greater<std::int64_t>(tiles.length(), 1);
  // Rows that lie closer together than the positions make a narrow tile wider.
  const bool rows_widen = columns.extent > 1 && columns.extent < tuning.columns_per_block &&
                          rows.stride.input < std::abs(densest_of(tiles.positions).stride.input);
  // Eight rows side by side spread a warp over the banks. Short runs are gathered in small units, and 32 rows
  // share the cost of locating each. But a gather against the logical order needs all the positions it can
  // get.
  const bool has_short_runs = tiles.positions.size() > 1 && tiles.positions.back().extent < 4 * warp_size;
  const bool is_transposed = densest_axis(tiles.positions) + 1 < tiles.positions.size();
  const std::int64_t wanted_rows =
      rows.extent < 8 || is_transposed ? 1 : even_tile_extent(rows.extent, has_short_runs ? 32 : 8);
  const std::int64_t width = columns.extent * (rows_widen ? rows.extent : 1);
  const std::int64_t min_outputs =
      width > 1 ? lesser<std::int64_t>(width, tuning.columns_per_block) : wanted_rows;
  if (length <= capacity / min_outputs || length < min_tile_chunk) {
    const std::int64_t outputs = greater<std::int64_t>(capacity / length, 1);
    return {.rows = even_tile_extent(rows.extent, greater<std::int64_t>(outputs / columns.extent, 1)),
            .positions = static_cast<int>(length),
            .columns = even_tile_extent(columns.extent, outputs),
            .chunk_shift = 0};
  }
  // Otherwise each thread carries one output from tile to tile, and the positions are a power of two. The
  // tile may exceed the capacity by a quarter, so that rounding down does not nearly halve it.
  const std::int64_t max_outputs =
      clamp<std::int64_t>(capacity / min_tile_chunk, 1, lesser(tuning.tile_threads, +max_tile_threads));
  tile_extents tile = {1, 0, even_tile_extent(columns.extent, max_outputs), 0};
  if (width == 1) tile.rows = static_cast<int>(lesser(wanted_rows, max_outputs));
  if (rows_widen) tile.rows = even_tile_extent(rows.extent, max_outputs / tile.columns);
  const std::int64_t positions = floor_power((capacity + capacity / 4) / (tile.rows * tile.columns));
  tile.positions = static_cast<int>(greater<std::int64_t>(positions, min_tile_chunk));
  return tile;
}

// The same for short outputs whose columns follow the output's order. The rows make just a long enough run of
// the input, and the columns take the rest, because a short store costs more than a short load.
inline tile_extents choose_transposing_tile(const tile_layout& tiles, std::int64_t capacity,
                                            int element_bytes, const tuning_table& tuning) {
  const auto& [rows, columns] = tiles.axes;
  const std::int64_t outputs = greater<std::int64_t>(capacity / tiles.length(), 1);
  const std::int64_t row_bytes = greater<std::int64_t>(rows.stride.input * element_bytes, 1);
  const std::int64_t min_rows =
      lesser(rows.extent, ceil_div<std::int64_t>(tuning.transposing_run_bytes, row_bytes));
  const int width = even_tile_extent(columns.extent, greater<std::int64_t>(outputs / min_rows, 1));
  return {even_tile_extent(rows.extent, outputs / width), static_cast<int>(tiles.length()), width, 0};
}

// Picks the shortest chunks that give each thread at most one. They stay under `tile_chunk_limit` positions.
inline void choose_chunks(tile_extents& tile) {
  for (tile.chunk_shift = log2_of(min_tile_chunk); tile.chunks() > 1; ++tile.chunk_shift) {
    if (tile.chunks() * tile.rows * tile.columns <= max_tile_threads) break;
    if (2 << tile.chunk_shift == tile_chunk_limit && tile.positions >= tile_chunk_limit) break;
  }
}

// The usual number of values in a tile.
inline int tile_capacity(const reduce_problem& problem, const target_gpu& gpu) {
  int bytes_per_value = 0;
  for (const operand_array& array : problem.arrays.each) bytes_per_value += array.element_bytes;
  return ceil_power(gpu.tuning.tile_bytes / bytes_per_value * 3 / 4);
}

// A tile with its staging, before the outputs are divided among blocks.
struct fitted_tile {
  tile_work work;
  grid_shape grid;

  [[nodiscard]] bool is_gathered() const {
    return std::ranges::any_of(work.staged.each, &staging::is_gathered);
  }
};

// Takes the largest tile that fits in shared memory. `choose(capacity)` gives its extents.
template <class Choose>
fitted_tile fit_tile(const tile_layout& tiles, const reduce_problem& problem, const target_gpu& gpu,
                     const Choose& choose) {
  fitted_tile fitted{};
  auto& [work, grid] = fitted;
  work.axes = tiles.axes;
  work.row_outputs = tiles.row_outputs;
  work.column_outputs = tiles.column_outputs;
  work.merges_axes = tiles.merges_axes;
  work.inner = static_cast<int>(tiles.inner.extent);
  work.length = tiles.length();
  work.between = block_divider(tiles.between);
  for (int capacity = greater(tile_capacity(problem, gpu) / work.inner, 1); capacity > 0; capacity /= 2) {
    tile_extents& tile = work.tile = choose(capacity);
    choose_chunks(tile);
    const int chunks = tile.chunks() * tile.rows * tile.columns;
    grid.threads = chunks <= max_tile_threads ? greater(round_up(chunks, warp_size), 2 * warp_size)
                                              : lesser(gpu.tuning.tile_threads, +max_tile_threads);
    work.totals_offset = plan_staging(work.staged, problem.arrays, tiles, tile, grid.threads);
    grid.shared_bytes = work.totals_offset + (tile.chunks() > 1 ? chunks * problem.kernels.state_bytes : 0);
    if (grid.shared_bytes <= max_shared_bytes) return fitted;
  }
  fail(status::unsupported_type, "the element and state types are too large for shared memory");
}

// Two special layouts come first. Each is taken only if it spares the tile a gather.
inline fitted_tile fit_best_tile(const reduce_problem& problem, const target_gpu& gpu) {
  const layout& shape = problem.shape;
  const int element_bytes = problem.element_bytes();
  const int min_values = tile_capacity(problem, gpu) / 4;
  const auto in_order = [&](bool has_inner) {
    const tile_layout tiles = in_input_order(shape, has_inner, min_values);
    return fit_tile(tiles, problem, gpu,
                    [&](int capacity) { return choose_tile(tiles, capacity, gpu.tuning); });
  };

  // Short outputs are a large part of the traffic, so their stores must coalesce.
  const std::int64_t output_bytes = problem.length() * element_bytes;
  if (shape.reduced.size() == 1 && output_bytes > 0 &&
      output_bytes <= gpu.tuning.max_transposing_output_bytes) {
    if (const std::optional<tile_layout> tiles = in_output_order(shape);
        tiles && tiles->axes.rows.extent * tiles->axes.columns.extent * problem.length() >= min_values) {
      const fitted_tile fitted = fit_tile(*tiles, problem, gpu, [&](int capacity) {
        return choose_transposing_tile(*tiles, capacity, element_bytes, gpu.tuning);
      });
      if (!fitted.is_gathered()) return fitted;
    }
  }
  // Where neither order nor indices matter, a thread can fold its chunk once for each index of a short axis.
  if (problem.kernels.ignores_positions && shape.reduced.size() == 2 &&
      shape.reduced[1].extent * element_bytes <= max_inner_bytes) {
    if (const fitted_tile fitted = in_order(true); !fitted.is_gathered()) return fitted;
  }
  return in_order(false);
}

// Outputs are split until the GPU is full, as long as the partials fit in the workspace and stay a small
// fraction of the traffic.
inline std::int64_t choose_split_length(const tile_work& work, std::int64_t output_tiles,
                                        const reduce_problem& problem, const target_gpu& gpu) {
  const std::int64_t length = work.length;
  const int state_bytes = problem.kernels.state_bytes;
  const std::int64_t cheap_length =
      gpu.tuning.input_bytes_per_partial_byte * state_bytes / (problem.element_bytes() * work.inner);
  const auto is_too_short = [&](std::int64_t split_length) {
    const std::int64_t splits = ceil_div(length, split_length);
    const bool is_costly = split_length < cheap_length &&
                           splits > gpu.tuning.negligible_partial_bytes / state_bytes / problem.outputs();
    return is_costly || !problem.has_room_for(splits) ||
           splits > 2 * gpu.multiprocessors * gpu.tuning.tile_blocks_per_sm / output_tiles;
  };
  std::int64_t split_length = work.tile.positions;
  const std::int64_t longest = lesser(length, split_length << (tile_stack_depth - 1));
  while (split_length < longest && is_too_short(split_length)) split_length *= 2;
  return split_length;
}

inline tile_work plan_tiles(const fitted_tile& fitted, const reduce_problem& problem, const target_gpu& gpu,
                            kernel_plan& plan) {
  tile_work work = fitted.work;
  plan.grid = fitted.grid;
  const tile_extents& tile = work.tile;
  work.tile_outputs = divider<int>(tile.rows * tile.columns);
  work.tile_columns = divider<int>(tile.columns);
  const int per_thread =
      short_outputs_per_thread(problem.kernels.state_bytes, problem.kernels.allows_any_order, tile.positions);
  work.spaces_rows = tile.rows > 1 && (tile.rows % per_thread == 0 || tile.columns < per_thread * warp_size);
  work.short_output_spacing = ceil_div(work.spaces_rows ? tile.rows : tile.columns, per_thread);
  work.short_output_columns = divider<int>(work.spaces_rows ? tile.columns : work.short_output_spacing);

  const auto& [rows, columns] = work.axes;
  const auto column_tiles = ceil_div<std::int64_t>(columns.extent, tile.columns);
  const auto row_tiles = ceil_div<std::int64_t>(rows.extent, tile.rows);
  const std::int64_t output_tiles =
      problem.outputs() / (rows.extent * columns.extent) * row_tiles * column_tiles;
  work.split_length = choose_split_length(work, output_tiles, problem, gpu);
  const std::int64_t splits = greater<std::int64_t>(ceil_div(work.length, work.split_length), 1);
  work.column_tiles = block_divider(column_tiles);
  work.splits = block_divider(splits);
  work.row_tiles = block_divider(row_tiles);
  plan.grid.blocks = output_tiles * splits;
  return work;
}

}  // namespace warpfold::detail
