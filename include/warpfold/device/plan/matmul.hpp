// The plan of a matrix product: the shape of its tiles, and how the inner axis is shared.
#pragma once

#include <cstdint>

#include "warpfold/core/matmul.hpp"
#include "warpfold/device/plan/kernel_plan.hpp"

namespace warpfold::detail {

// The elements that a thread loads or stores at once.
inline constexpr int matmul_vector = 4;

// The levels of a thread's stack, which lives in local memory. They limit a team to 2^7 runs.
inline constexpr int matmul_stack_levels = 7;

// A team of threads computes a tile of outputs. It stages `depth` steps of the inner axis at a time in shared
// memory, as one panel of a and one of b.
struct matmul_tile {
  int rows;
  int columns;
  int thread_rows;
  int thread_columns;
  int depth;
  int max_teams;  // The teams of a block share a tile, and take neighbouring subtrees of its runs.

  [[nodiscard]] WARPFOLD_INLINE constexpr int threads() const {
    return rows / thread_rows * (columns / thread_columns);
  }

  // A warp's barrier is nearly free. A larger team alternates between two buffers, and so needs only one
  // barrier for each panel.
  [[nodiscard]] WARPFOLD_INLINE constexpr int buffers() const { return threads() == warp_size ? 1 : 2; }

  // Where step k starts in a panel of this width. The padding after every fourth step gives each lane of a
  // warp its own bank when it transposes a vector.
  [[nodiscard]] WARPFOLD_INLINE constexpr int start_of(int k, int width) const {
    return k * width + k / matmul_vector * (warp_size * matmul_vector / depth);
  }
  [[nodiscard]] WARPFOLD_INLINE constexpr int buffer_values() const {
    return start_of(depth, rows) + start_of(depth, columns);
  }
};

WARPFOLD_INLINE constexpr matmul_tile tile_of(kernel_kind kind, int real_bytes) {
  if (kind == kernel_kind::matmul_few_rows) return {8, warp_size, 8, 1, 128 / real_bytes, 8};
  if (kind == kernel_kind::matmul_small_tiles) return {64, 64, 4, 4, 16, 1};
  return {128, 128, 8, 8, 16, 1};
}

struct gpu_matmul_plan : kernel_plan {
  matmul_tile tile;
  std::int64_t tiles_down;
  std::int64_t tiles_across;
  std::int64_t tiles;  // Of the whole batch.
  int runs_per_team;   // A power of two, as is the number of teams.
  std::int64_t splits;

  // With several splits, each block leaves its tile's partials in the workspace for a second kernel. Where
  // they would not all fit, the tiles take several launches.
  std::int64_t tiles_per_launch;
  int partial_rows;
  int partial_columns;
  workspace_array partials;
};

inline kernel_kind choose_matmul_kernel(const matmul_call& call, const target_gpu& gpu) {
  if (call.rows.extent <= gpu.tuning.max_few_matmul_rows) return kernel_kind::matmul_few_rows;
  const matmul_tile large = tile_of(kernel_kind::matmul_large_tiles, call.real_bytes());
  const std::int64_t tiles = index_count(call.batch) * ceil_div<std::int64_t>(call.rows.extent, large.rows) *
                             ceil_div<std::int64_t>(call.columns.extent, large.columns);
  const std::int64_t splits =
      greater<std::int64_t>(call.inner.extent / matmul_run_length / gpu.tuning.min_large_tile_runs, 1);
  const bool is_filled = 2 * call.rows.extent > large.rows && 2 * call.columns.extent > large.columns;
  // A large tile of float64 would not fit in the registers.
  return call.real_bytes() == 4 && is_filled && tiles >= ceil_div(gpu.multiprocessors, splits)
             ? kernel_kind::matmul_large_tiles
             : kernel_kind::matmul_small_tiles;
}

inline gpu_matmul_plan plan_gpu_matmul(const matmul_call& call, const target_gpu& gpu) {
  gpu_matmul_plan plan{};
  plan.kind = choose_matmul_kernel(call, gpu);
  const matmul_tile tile = plan.tile = tile_of(plan.kind, call.real_bytes());
  plan.tiles_down = ceil_div<std::int64_t>(call.rows.extent, tile.rows);
  plan.tiles_across = ceil_div<std::int64_t>(call.columns.extent, tile.columns);
  plan.tiles = index_count(call.batch) * plan.tiles_down * plan.tiles_across;
  plan.partial_rows = static_cast<int>(lesser<std::int64_t>(call.rows.extent, tile.rows));
  plan.partial_columns = static_cast<int>(lesser<std::int64_t>(call.columns.extent, tile.columns));

  // A block takes as much of the inner axis as its stacks can hold, and less while the GPU would be idle.
  const std::int64_t runs =
      greater<std::int64_t>(ceil_div<std::int64_t>(call.inner.extent, matmul_run_length), 1);
  const std::int64_t teams = lesser<std::int64_t>(ceil_power(runs), tile.max_teams);
  const std::int64_t threads = teams * tile.threads();
  const std::int64_t budget = workspace_budget(call.input_bytes());
  const std::int64_t partial_bytes = plan.partial_rows * plan.partial_columns * call.real_bytes();
  const std::int64_t wanted_blocks = lesser(
      ceil_div(gpu.multiprocessors * gpu.tuning.matmul_threads_per_sm, threads), budget / partial_bytes / 2);
  std::int64_t per_team = lesser<std::int64_t>(ceil_power(runs) / teams, 1 << matmul_stack_levels);
  while (per_team > 1 && ceil_div(runs, per_team * teams) < ceil_div(wanted_blocks, plan.tiles))
    per_team /= 2;
  plan.runs_per_team = static_cast<int>(per_team);
  plan.splits = ceil_div(runs, per_team * teams);

  const std::int64_t most_blocks =
      lesser<std::int64_t>(plan.splits > 1 ? budget / partial_bytes : plan.tiles, INT32_MAX);
  plan.tiles_per_launch = clamp<std::int64_t>(most_blocks / plan.splits, 1, plan.tiles);
  plan.grid = {plan.tiles_per_launch * plan.splits, static_cast<int>(threads),
               static_cast<int>(teams) * tile.buffers() * tile.buffer_values() * call.real_bytes()};
  if (plan.splits > 1)
    plan.partials = plan.workspace.reserve(workspace_region::data, plan.grid.blocks * partial_bytes);
  return plan;
}

}  // namespace warpfold::detail
