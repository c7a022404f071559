// The plan for scan/rows.cuh: long, contiguous, aligned rows, of which a flat array is one.
#pragma once

#include <cstdint>

#include "warpfold/device/plan/scan/problem.hpp"

namespace warpfold::detail {

constexpr bool fits_row_scan(int input_bytes, int output_bytes, int state_bytes) {
  return 16 % input_bytes == 0 && 16 % output_bytes == 0 && state_bytes <= 8;
}

struct row_scan_shape {
  int vector;  // The neighbouring values that a lane loads or stores at once.
  int values_per_thread;
  int blocks_per_sm;  // As many as leave a thread enough registers not to spill.

  [[nodiscard]] WARPFOLD_INLINE constexpr int tile() const {
    return scan_threads_per_block * values_per_thread;
  }
};

// A thread holds about 128 bytes of its elements or states, whichever are wider.
constexpr row_scan_shape row_scan_shape_for(int input_bytes, int output_bytes, int state_bytes) {
  const int widest = greater(input_bytes, output_bytes);
  const int vector = greater(16 / widest, 1);
  return {
      .vector = vector,
      .values_per_thread = greater(state_bytes <= 4 && widest <= 4 ? 32 : 16 / ceil_div(widest, 8), vector),
      .blocks_per_sm = input_bytes <= 2 && state_bytes <= 4 ? 4 : 3};
}

struct row_scan_work {
  // Tiles are numbered across the rows first, so that with many rows a tile's predecessors are long done.
  divider<int> rows;
  offset_set row_stride;
  std::int64_t length;
  int tiles_per_row;
};

struct row_scan_plan {
  row_scan_work work;
  pipeline_plan pipeline;
};

inline row_scan_shape row_scan_shape_for(const scan_problem& problem) {
  return row_scan_shape_for(problem.input.element_bytes, problem.output.element_bytes,
                            problem.kernels.row_state_bytes);
}

inline bool suits_row_scan(const scan_problem& problem, const target_gpu& gpu) {
  const row_scan_shape sizes = row_scan_shape_for(problem);
  const axis rows = problem.shape.only_kept();
  const axis& row = problem.along();
  const auto is_aligned = [&](const operand_array& array, std::int64_t stride) {
    return array.is_aligned(stride, sizes.vector * array.element_bytes);
  };
  const auto slots = round_up<std::int64_t>(row.extent, sizes.tile());
  const bool fills_tiles =
      rows.extent == 1 || 100 * (slots - row.extent) <= gpu.tuning.max_idle_row_scan_percent * slots;
  return problem.shape.kept.size() <= 1 && row.stride.input == 1 && row.stride.output == 1 && fills_tiles &&
         is_aligned(problem.input, rows.stride.input) && is_aligned(problem.output, rows.stride.output);
}

inline row_scan_plan plan_row_scan(const axis& rows, std::int64_t length, const row_scan_shape& sizes,
                                   int state_bytes, const target_gpu& gpu, workspace_layout& workspace) {
  const auto tiles = ceil_div<std::int64_t>(length, sizes.tile());
  const pipeline_needs needs = {.tiles = rows.extent * tiles,
                                .statuses = rows.extent * look_back_statuses(tiles),
                                .state_bytes = state_bytes,
                                .values_per_thread = sizes.values_per_thread,
                                .blocks_per_sm = sizes.blocks_per_sm,
                                .shared_bytes = 0,
                                .gains_by_deferring = true};
  return {{block_divider(rows.extent), rows.stride, length, static_cast<int>(tiles)},
          plan_pipeline(needs, gpu, workspace)};
}

}  // namespace warpfold::detail
