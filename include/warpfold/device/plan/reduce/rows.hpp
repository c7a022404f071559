// The plan for reduce/rows.cuh: long contiguous rows, of which a flat array is one.
#pragma once

#include <cstdint>

#include "warpfold/device/plan/reduce/problem.hpp"

namespace warpfold::detail {

inline constexpr int row_threads = 256;

// What one warp loads at once. Each lane issues `loads` loads of `vector` neighbouring values.
struct warp_tile_shape {
  static constexpr int max_bytes = 4096;

  int vector;
  int loads;
  // If a vector is not aligned to this many bytes, its load reads up to 16 bytes past its end.
  int load_alignment;

  [[nodiscard]] WARPFOLD_INLINE constexpr int size() const { return loads * warp_size * vector; }
};

constexpr warp_tile_shape warp_tile_shape_for(int element_bytes, int state_bytes, bool paired) {
  // Each vector costs a combine or a shuffle of the state, so a large state gets larger vectors.
  const int vector = 16 % element_bytes == 0 ? (state_bytes > 8 ? 32 : 16) / element_bytes : 1;
  const int lane_bytes = warp_tile_shape::max_bytes / warp_size / (paired ? 2 : 1);
  return {.vector = vector,
          .loads = clamp(floor_power(lane_bytes / (vector * element_bytes)), 1, 8),
          .load_alignment = vector > 1 && vector * element_bytes == 32 ? 16 : 4};
}

// A block keeps the totals of its tiles in up to 8 KiB of shared memory.
constexpr int max_row_tiles(int state_bytes) { return clamp(floor_power((8 << 10) / state_bytes), 8, 256); }

// The partials that each thread of the last block waits for. See grid/last_block.cuh.
constexpr int last_block_partials_per_thread(int state_bytes) { return state_bytes <= 8 ? 4 : 1; }

struct row_work {
  axis rows;
  std::int64_t length;
  std::int64_t split_length;    // The values of a row that one block takes. A power of two.
  divider<int> splits;          // The blocks of a row.
  divider<int> rows_per_block;  // 1 if a row is split.
  int margin;                   // A tile counts as full only if this many values follow it.

  // A row may be several contiguous runs of whole tiles, as a channel of a batch of images is.
  divider<int> tiles_per_run;
  offset_set run_gap;  // From the end of one run to the start of the next.

  int statuses_per_row;
  int counters_per_row;
  workspace_array statuses;
  workspace_array counters;
};

// Whether a row's runs are whole tiles that start on 16 bytes, and so are never read past their end.
inline bool has_tiled_runs(const reduce_problem& problem) {
  const layout& shape = problem.shape;
  if (shape.reduced.size() != 2) return false;
  const auto is_aligned = [&](operand which) {
    const std::int64_t row_stride = shape.kept.empty() ? 0 : component(shape.kept[0].stride, which);
    return problem.arrays[which].is_aligned(row_stride | component(shape.reduced[0].stride, which), 16);
  };
  return shape.reduced[1].extent * problem.element_bytes() % warp_tile_shape::max_bytes == 0 &&
         is_aligned(operand::input) && is_aligned(operand::partner);
}

inline bool suits_rows(const reduce_problem& problem, const target_gpu& gpu) {
  const layout& shape = problem.shape;
  const axis& row = shape.reduced.back();
  if (!problem.is_contiguous(row) || (shape.reduced.size() > 1 && !has_tiled_runs(problem))) return false;
  // A partly filled tile costs as many shuffles and combines as a full one, which matters for a large state.
  const int min_bytes = gpu.tuning.min_row_bytes * (problem.kernels.state_bytes > 8 ? 2 : 1);
  return shape.kept.empty() || (shape.kept.size() == 1 && row.extent * problem.element_bytes() >= min_bytes);
}

// The partials of a split row form a tree of groups, and each group has a counter.
inline void plan_last_block(row_work& work, int state_bytes, workspace_layout& workspace) {
  const int group = last_block_partials_per_thread(state_bytes) * row_threads;
  for (int partials = work.splits.value(); partials > 1; partials = ceil_div(partials, group)) {
    work.statuses_per_row += partials;
    work.counters_per_row += ceil_div(partials, group);
  }
  const std::int64_t rows = work.rows.extent;
  work.statuses =
      workspace.reserve(workspace_region::zeroed, rows * work.statuses_per_row * status_bytes(state_bytes));
  work.counters = workspace.reserve(workspace_region::zeroed, rows * work.counters_per_row * 4);
}

inline row_work plan_rows(const reduce_problem& problem, const target_gpu& gpu, kernel_plan& plan) {
  const layout& shape = problem.shape;
  const int state_bytes = problem.kernels.state_bytes;
  const warp_tile_shape tile =
      warp_tile_shape_for(problem.element_bytes(), state_bytes, problem.arrays[operand::partner].exists());
  const axis rows = shape.only_kept();
  const axis& run = shape.reduced.back();
  const std::int64_t length = problem.length();
  const auto row_tiles = greater<std::int64_t>(ceil_div<std::int64_t>(length, tile.size()), 1);

  // A block takes the usual number of tiles. It takes fewer where that would leave multiprocessors idle, and
  // more of one row where the splits would be many.
  constexpr std::int64_t warps = row_threads / warp_size;
  const std::int64_t tiles_per_sm = ceil_div(row_tiles * rows.extent, gpu.multiprocessors);
  const auto tiles_at = [&](std::int64_t blocks) { return ceil_power(ceil_div(tiles_per_sm, blocks)); };
  const auto usual =
      lesser<std::int64_t>(gpu.tuning.row_tiles_per_block, tiles_at(gpu.tuning.row_min_blocks_per_sm));
  // A short row is not split, since one block finishes it sooner than several can combine their partials.
  const std::int64_t least =
      tiles_per_sm == 1 && row_tiles <= gpu.tuning.max_unsplit_row_tiles ? ceil_power(row_tiles) : 1;
  const auto block_tiles =
      clamp<std::int64_t>(greater(greater(usual, least), tiles_at(gpu.tuning.row_max_blocks_per_sm)), warps,
                          max_row_tiles(state_bytes));
  const std::int64_t splits = ceil_div(row_tiles, block_tiles);
  const auto rows_per_block =
      clamp<std::int64_t>(lesser(block_tiles, greater(usual, warps)) / row_tiles, 1, rows.extent);

  const auto is_aligned = [&](operand which) {
    return problem.arrays[which].is_aligned(component(rows.stride, which), tile.load_alignment);
  };
  row_work work = {
      .rows = rows,
      .length = length,
      .split_length = block_tiles * tile.size(),
      .splits = block_divider(splits),
      .rows_per_block = block_divider(rows_per_block),
      .margin = is_aligned(operand::input) && is_aligned(operand::partner) ? 0 : 16,
      .tiles_per_run = block_divider(greater<std::int64_t>(run.extent / tile.size(), 1)),
      .run_gap = length == run.extent ? offset_set{} : shape.reduced[0].stride + run.stride * -run.extent,
      .statuses_per_row = 0,
      .counters_per_row = 0,
      .statuses = {},
      .counters = {}};
  plan_last_block(work, state_bytes, plan.workspace);
  plan.grid = {ceil_div(rows.extent, rows_per_block) * splits, row_threads};
  return work;
}

// A packed matrix with only a few columns, such as the coordinates of points, is a flat array of records.
inline constexpr int max_packed_columns = 4;

inline bool suits_packed_columns(const reduce_problem& problem) {
  const layout& shape = problem.shape;
  if (shape.kept.size() != 1 || shape.reduced.size() != 1) return false;
  const axis& columns = shape.kept[0];
  return columns.extent > 1 && columns.extent <= max_packed_columns && columns.stride.input == 1 &&
         shape.reduced[0].stride.input == columns.extent;
}

inline row_work plan_packed_columns(const reduce_problem& problem, const target_gpu& gpu, kernel_plan& plan) {
  const auto columns = static_cast<int>(problem.outputs());
  const layout flat = {.reduced = {{problem.length(), {.input = 1}}}};
  operands records = problem.arrays;
  records[operand::input].element_bytes *= columns;
  reduce_kernels kernels = problem.kernels;
  kernels.state_bytes *= columns;
  return plan_rows({flat, records, nullptr, kernels}, gpu, plan);
}

}  // namespace warpfold::detail
