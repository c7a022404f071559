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
  int chunk;                    // Positions that one thread folds.
  divider<int> tile_outputs;    // box.rows * box.columns
  divider<int> tile_columns;    // box.columns
  per_operand<staging> staged;  // Where each array's share of the tile lies in shared memory.
  int states_offset;            // Where the chunks' totals lie.
  int shared_bytes;
  int threads;

  // A block's index counts column tiles, then parts, then row tiles, then any other kept axes.
  divider<int> column_tiles;
  divider<int> parts;
  divider<int> row_tiles;
  std::int64_t part_length;  // The positions that a block folds, tile after tile.
  std::int64_t blocks;
};

// A block folds fewer than 2^this tiles of one output.
inline constexpr int tile_stack_depth = 14;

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
  if (length <= capacity / least_outputs || length < chunk_length) {
    const std::int64_t outputs = greater<std::int64_t>(capacity / length, 1);
    return {even_piece(axes.rows.extent, greater<std::int64_t>(outputs / width, 1)), static_cast<int>(length),
            even_piece(width, outputs)};
  }
  // Otherwise each thread carries one output from tile to tile.
  const std::int64_t most = clamp<std::int64_t>(capacity / chunk_length, 1, tuning.tile_threads);
  const int rows = width > 1 ? 1 : static_cast<int>(lesser(few_rows, most));
  const int columns = even_piece(width, most);
  return {rows,
          static_cast<int>(greater<std::int64_t>(floor_power(capacity / (rows * columns)), chunk_length)),
          columns};
}

// Lays the tile out in shared memory. The largest box that fits wins.
inline void fit_tile(tiling& plan, const layout& shape, const operands& arrays, int state_bytes) {
  int value_bytes = 0;
  for (const operand_array& array : arrays.each) value_bytes += array.element_bytes;
  for (int capacity = ceil_power(tuning.tile_bytes / greater(value_bytes, 1) * 3 / 4);; capacity /= 2) {
    const tile_box box = plan.box = choose_box(shape, plan.axes, capacity);
    // One thread can fold a little under two chunks, if they are the whole output.
    plan.chunk = box.positions < 2 * chunk_length ? box.positions : chunk_length;
    plan.states_offset = plan_staging(plan.staged, arrays, shape, plan.axes, box, plan.chunk);
    const int chunks = ceil_div(box.positions, plan.chunk);
    const int items = chunks * box.rows * box.columns;
    plan.shared_bytes = plan.states_offset + (chunks > 1 ? items * state_bytes : 0);
    plan.threads = clamp(round_up(items, 32), 64, tuning.tile_threads);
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
  const std::int64_t cheap_length = 256 * state_bytes / greater(arrays[operand::input].element_bytes, 1);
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
  const auto bounded = [](std::int64_t count) {
    return divider<int>(static_cast<int>(lesser<std::int64_t>(count, INT32_MAX)));
  };
  plan.column_tiles = bounded(column_tiles);
  plan.parts = bounded(parts_of(plan.part_length));
  plan.row_tiles = bounded(row_tiles);
  return plan;
}

}  // namespace warpfold::detail
