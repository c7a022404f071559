// The plan of a matrix product: the shape of its tiles, and how the inner axis is shared.
#pragma once

#include <cstdint>

#include "warpfold/core/arithmetic.hpp"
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
  int max_teams;        // The teams of a block share a tile, and take neighbouring subtrees of its runs.
  int blocks_per_sm;    // Of the largest size. This sets the registers of a thread.
  int run_nanoseconds;  // What one run of a team adds to the time of a busy multiprocessor of an H200.

  [[nodiscard]] WARPFOLD_INLINE constexpr int threads() const {
    return rows / thread_rows * (columns / thread_columns);
  }

  [[nodiscard]] WARPFOLD_INLINE constexpr int max_threads() const { return threads() * max_teams; }

  // A warp's barrier is nearly free. A larger team alternates between two buffers, and so needs only one
  // barrier for each panel.
  [[nodiscard]] WARPFOLD_INLINE constexpr int buffers() const { return threads() == warp_size ? 1 : 2; }

  // Where step k starts in a panel of this width. The padding after every fourth step gives each lane of a
  // warp its own bank when it transposes a vector.
  [[nodiscard]] WARPFOLD_INLINE constexpr int start_of(int k, int width) const {
    return k * width + k / matmul_vector * greater(warp_size * matmul_vector / depth, +matmul_vector);
  }
  [[nodiscard]] WARPFOLD_INLINE constexpr int buffer_values() const {
    return start_of(depth, rows) + start_of(depth, columns);
  }
};

WARPFOLD_INLINE constexpr matmul_tile tile_of(kernel_kind kind, int real_bytes) {
  if (kind == kernel_kind::matmul_tiny_tiles) return {4, 16, 2, 1, 256 / real_bytes, 8, 2, 110};
  if (kind == kernel_kind::matmul_few_rows) return {8, 32, 2, 4, 128 / real_bytes, 8, 2, 250};
  if (kind == kernel_kind::matmul_small_tiles)
    return {64, 64, 4, 32 / real_bytes, 16, 1, 16 / real_bytes, 3300};
  return {64, 128, 8, 8, 16, 1, 3, 6100};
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

// One way to divide a product. The two numbers are powers of two.
struct matmul_division {
  kernel_kind kind;
  int teams;
  int runs_per_team;
};

inline std::int64_t run_count(const matmul_call& call) {
  return greater<std::int64_t>(ceil_div<std::int64_t>(call.inner.extent, matmul_run_length), 1);
}

inline gpu_matmul_plan plan_matmul_with(const matmul_call& call, const matmul_division& division) {
  gpu_matmul_plan plan{};
  plan.kind = division.kind;
  const matmul_tile tile = plan.tile = tile_of(plan.kind, call.real_bytes());
  plan.tiles_down = ceil_div<std::int64_t>(call.rows.extent, tile.rows);
  plan.tiles_across = ceil_div<std::int64_t>(call.columns.extent, tile.columns);
  plan.tiles = index_count(call.batch) * plan.tiles_down * plan.tiles_across;
  plan.partial_rows = static_cast<int>(lesser<std::int64_t>(call.rows.extent, tile.rows));
  plan.partial_columns = static_cast<int>(lesser<std::int64_t>(call.columns.extent, tile.columns));

  const auto subtrees = ceil_div<std::int64_t>(run_count(call), division.runs_per_team);
  const auto teams = static_cast<int>(lesser<std::int64_t>(subtrees, division.teams));
  plan.runs_per_team = division.runs_per_team;
  plan.splits = ceil_div<std::int64_t>(subtrees, teams);

  const std::int64_t partial_bytes = plan.partial_rows * plan.partial_columns * call.real_bytes();
  const std::int64_t most_blocks = lesser<std::int64_t>(
      plan.splits > 1 ? workspace_budget(call.input_bytes()) / partial_bytes : plan.tiles, INT32_MAX);
  plan.tiles_per_launch = clamp<std::int64_t>(most_blocks / plan.splits, 1, plan.tiles);
  plan.grid = {plan.tiles_per_launch * plan.splits, teams * tile.threads(),
               teams * tile.buffers() * tile.buffer_values() * call.real_bytes()};
  if (plan.splits > 1)
    plan.partials = plan.workspace.reserve(workspace_region::data, plan.grid.blocks * partial_bytes);
  return plan;
}

// The time of the busiest multiprocessor. The numbers were fitted to every division of 150 products on an
// H200, where the division with the least estimate took 2% longer than the best one, in geometric mean.
inline double estimate_nanoseconds(const gpu_matmul_plan& plan, std::int64_t runs, const target_gpu& gpu) {
  // Of the loads of one run, which the resident teams wait for together.
  constexpr double run_latency = 3000;
  constexpr double second_kernel = 2300;
  constexpr double per_partial = 0.5;
  const matmul_tile& tile = plan.tile;
  const std::int64_t teams = plan.grid.threads / tile.threads();
  const auto blocks = ceil_div<std::int64_t>(plan.tiles * plan.splits, gpu.multiprocessors);
  const std::int64_t waves = ceil_div(blocks, tile.blocks_per_sm * tile.max_teams / teams);
  const double partials = plan.splits > 1 ? plan.partial_rows * plan.partial_columns : 0;
  const auto block_runs = static_cast<double>(lesser(teams * plan.runs_per_team, runs));
  return static_cast<double>(blocks) * (block_runs * tile.run_nanoseconds + partials * per_partial) +
         static_cast<double>(waves * lesser<std::int64_t>(plan.runs_per_team, runs)) * run_latency +
         (plan.splits > 1 ? second_kernel : 0);
}

// For each kernel, a block starts with as much of the inner axis as its stacks can hold. That is halved for
// as long as the partials fit in the workspace together.
inline gpu_matmul_plan plan_gpu_matmul(const matmul_call& call, const target_gpu& gpu) {
  using enum kernel_kind;
  const std::int64_t runs = run_count(call);
  gpu_matmul_plan best{};
  double least = infinity<double>;
  for (const kernel_kind kind :
       {matmul_tiny_tiles, matmul_few_rows, matmul_small_tiles, matmul_large_tiles}) {
    // A large tile of float64 would not fit in the registers.
    if (kind == matmul_large_tiles && call.real_bytes() == 8) continue;
    const int max_teams = tile_of(kind, call.real_bytes()).max_teams;
    const auto most =
        static_cast<int>(lesser<std::int64_t>(ceil_power(runs), max_teams << matmul_stack_levels));
    for (int block_runs = most; block_runs > 0; block_runs /= 2) {
      const int teams = lesser(block_runs, max_teams);
      const gpu_matmul_plan plan = plan_matmul_with(call, {kind, teams, block_runs / teams});
      const bool fits = plan.tiles * plan.splits == plan.grid.blocks &&
                        plan.workspace.total_bytes() <= workspace_budget(call.input_bytes());
      if (block_runs < most && !fits) break;
      const double estimate = estimate_nanoseconds(plan, runs, gpu);
      if (estimate < least) best = plan;
      least = lesser(least, estimate);
    }
  }
  return best;
}

}  // namespace warpfold::detail
