// How a strided reduction is cut into tiles that fit in shared memory. Host only, and free of CUDA.
//
// A tile is a box of rows x positions x columns. Positions are logical indices along the reduced axes.
// Columns run along the innermost kept axis where that is closer-knit in memory than the positions, and rows
// along the next kept axis. Each (row, column) is an output, and a thread folds one chunk of its positions.
#pragma once

#include <cstdint>
#include <cstdlib>

#include "warpfold/device/staging.hpp"
#include "warpfold/device/tuning.hpp"

namespace warpfold::detail {

struct tiling {
  tile_axes axes;
  tile_box box;

  divider<int> tile_outputs;    // box.rows * box.columns
  divider<int> tile_columns;    // box.columns
  per_operand<staging> staged;  // Where each array's share of the tile lies in shared memory.
  int states_offset;            // Where the chunks' totals lie.
  int shared_bytes;
  int threads;

  // Short outputs are folded several to a thread: `fan` apart along the rows, or the columns if there is one
  // row.
  int fan;
  divider<int> fan_columns;

  // A block's index counts column tiles, then parts, then row tiles, then any other kept axes.
  divider<int> column_tiles;
  divider<int> parts;
  divider<int> row_tiles;
  std::int64_t part_length;  // The positions that a block folds, tile after tile.
  std::int64_t blocks;
};

// One block's outputs, and its part of their positions.
struct tile_share {
  int part;
  std::int64_t first_output;
  std::int64_t end;
  tile_place first_tile;

  WARPFOLD_INLINE tile_share(const tiling& plan, const indexer& index, int block) {
    const auto& [rows, columns] = plan.axes;
    const division<int> by_column = plan.column_tiles.divide(block);
    const division<int> by_part = plan.parts.divide(by_column.quotient);
    const division<int> by_row = plan.row_tiles.divide(by_part.quotient);
    const std::int64_t first_row = std::int64_t{by_row.remainder} * plan.box.rows;
    const std::int64_t first_column = std::int64_t{by_column.remainder} * plan.box.columns;
    part = by_part.remainder;
    first_output = (by_row.quotient * rows.extent + first_row) * columns.extent + first_column;
    first_tile = {plan.box, index.output(first_output), part * plan.part_length};
    first_tile.box.rows = static_cast<int>(lesser<std::int64_t>(rows.extent - first_row, plan.box.rows));
    first_tile.box.columns =
        static_cast<int>(lesser<std::int64_t>(columns.extent - first_column, plan.box.columns));
    end = lesser(first_tile.first_position + plan.part_length, index.length());
  }
};

// A block folds fewer than 2^this tiles of one output.
inline constexpr int tile_stack_depth = 14;

inline constexpr int least_chunk = 32;
inline constexpr int chunk_limit = 256;  // Chunks are shorter than this.
inline constexpr int short_output_limit = 16;
inline constexpr int fanned_outputs = 4;

// For a factor of a number of blocks. The launch refuses one that is too large.
inline divider<int> block_divider(std::int64_t count) {
  return divider<int>(static_cast<int>(lesser<std::int64_t>(count, INT32_MAX)));
}

inline tile_axes choose_tile_axes(const layout& shape) {
  tile_axes axes{{1, {}}, {1, {}}};
  int next = shape.kept.size() - 1;
  const std::int64_t step = std::abs(shape.reduced.back().stride.input);
  if (next >= 0 && shape.kept[next].stride.input != 0 && shape.kept[next].stride.input < step) {
    axes.columns = shape.kept[next--];
  }
  if (next >= 0) axes.rows = shape.kept[next];
  return axes;
}

// Cuts `extent` into the fewest pieces of at most `most`, made about equal so that the last is no sliver.
inline int even_piece(std::int64_t extent, std::int64_t most) {
  if (extent <= most) return static_cast<int>(extent);
  const std::int64_t granule = most >= 64 ? 16 : 1;  // Keeps aligned arrays aligned from tile to tile.
  return static_cast<int>(round_up(ceil_div(extent, ceil_div(extent, most / granule * granule)), granule));
}

// A box of at most `capacity` values. Whole outputs where enough of them fit, since they need no second step.
inline tile_box choose_box(const layout& shape, const tile_axes& axes, std::int64_t capacity) {
  const std::int64_t length = greater<std::int64_t>(index_count(shape.reduced), 1);
  const std::int64_t width = axes.columns.extent;
  // Eight rows side by side spread a warp over the banks. Finding a position among several axes is slow, and
  // more rows share that cost.
  const std::int64_t few_rows =
      axes.rows.extent < 8 ? 1 : lesser<std::int64_t>(axes.rows.extent, shape.reduced.size() > 1 ? 32 : 8);
  const std::int64_t least_outputs = width > 1 ? lesser<std::int64_t>(width, 64) : few_rows;
  if (length <= capacity / least_outputs || length < least_chunk) {
    const std::int64_t outputs = greater<std::int64_t>(capacity / length, 1);
    return {even_piece(axes.rows.extent, greater<std::int64_t>(outputs / width, 1)), static_cast<int>(length),
            even_piece(width, outputs), 0};
  }
  // Otherwise each thread carries one output from tile to tile.
  const std::int64_t most = clamp<std::int64_t>(capacity / least_chunk, 1, tuning.tile_threads);
  const int rows = width > 1 ? 1 : static_cast<int>(lesser(few_rows, most));
  const int columns = even_piece(width, most);
  return {rows,
          static_cast<int>(
              greater<std::int64_t>(floor_power((capacity + capacity / 4) / (rows * columns)), least_chunk)),
          columns, 0};
}

// Lays the tile out in shared memory. The largest box that fits wins.
inline void fit_tile(tiling& plan, const layout& shape, const operands& arrays, int state_bytes) {
  int value_bytes = 0;
  for (const operand_array& array : arrays.each) value_bytes += array.element_bytes;
  for (int capacity = ceil_power(tuning.tile_bytes / greater(value_bytes, 1) * 3 / 4);; capacity /= 2) {
    tile_box& box = plan.box = choose_box(shape, plan.axes, capacity);
    const int outputs = box.rows * box.columns;
    // The shortest chunks that the threads cover in one go. The longest only serve for a whole output.
    for (box.chunk_shift = log2_of(least_chunk); box.chunks() > 1; ++box.chunk_shift) {
      if (box.chunks() * outputs <= tuning.most_tile_threads) break;
      if (2 << box.chunk_shift == chunk_limit && box.positions >= chunk_limit) break;
    }
    const int items = box.chunks() * outputs;
    plan.threads = items <= tuning.most_tile_threads ? greater(round_up(items, 32), 64) : tuning.tile_threads;
    plan.fan = ceil_div(box.rows > 1 ? box.rows : box.columns, fanned_outputs);
    plan.fan_columns = divider<int>(box.rows > 1 ? box.columns : plan.fan);
    plan.states_offset = plan_staging(plan.staged, arrays, shape, plan.axes, box, plan.threads);
    // A fan's outputs past the box are read, though not written.
    int overhang = 0;
    for (const staging& each : plan.staged.each)
      overhang = greater(overhang, box.rows > 1 ? each.row_step : each.column_step);
    const bool is_short = box.positions < short_output_limit;
    plan.shared_bytes = plan.states_offset + (is_short           ? (fanned_outputs - 1) * overhang
                                              : box.chunks() > 1 ? box.chunks() * outputs * state_bytes
                                                                 : 0);
    if (plan.shared_bytes <= max_shared_bytes) return;
    if (capacity <= 1)
      fail(status::unsupported_type, "the element and state types are too large for shared memory");
  }
}

inline tiling plan_tiles(const layout& shape, const operands& arrays, int state_bytes, int multiprocessors) {
  tiling plan{};
  plan.axes = choose_tile_axes(shape);
  fit_tile(plan, shape, arrays, state_bytes);
  plan.tile_outputs = divider<int>(plan.box.rows * plan.box.columns);
  plan.tile_columns = divider<int>(plan.box.columns);

  const std::int64_t outputs = index_count(shape.kept);
  const std::int64_t length = greater<std::int64_t>(index_count(shape.reduced), 1);
  const std::int64_t column_tiles = ceil_div<std::int64_t>(plan.axes.columns.extent, plan.box.columns);
  const std::int64_t row_tiles = ceil_div<std::int64_t>(plan.axes.rows.extent, plan.box.rows);
  const std::int64_t output_tiles =
      outputs / (plan.axes.rows.extent * plan.axes.columns.extent) * row_tiles * column_tiles;

  // Split the positions until the GPU is full, as long as the partial results stay a small share of the
  // traffic.
  const std::int64_t wanted_blocks = std::int64_t{multiprocessors} * tuning.tile_blocks_per_sm;
  const std::int64_t cheap_length =
      tuning.partial_cost * state_bytes / greater(arrays[operand::input].element_bytes, 1);
  const auto parts_of = [&](std::int64_t part_length) { return ceil_div(length, part_length); };
  const auto is_wasteful = [&](std::int64_t part_length) {
    const bool costly =
        part_length < cheap_length && parts_of(part_length) > (1 << 20) / state_bytes / outputs;
    return costly || parts_of(part_length) > 2 * wanted_blocks / output_tiles;
  };
  plan.part_length = plan.box.positions;
  const std::int64_t longest = plan.part_length << (tile_stack_depth - 1);
  while (plan.part_length < lesser(length, longest) && is_wasteful(plan.part_length)) plan.part_length *= 2;

  plan.blocks = output_tiles * parts_of(plan.part_length);
  plan.column_tiles = block_divider(column_tiles);
  plan.parts = block_divider(parts_of(plan.part_length));
  plan.row_tiles = block_divider(row_tiles);
  return plan;
}

}  // namespace warpfold::detail
