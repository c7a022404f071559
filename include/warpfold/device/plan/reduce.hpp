// The choice of a kernel for a reduction. Built-in operators and users' operators both come through here.
#pragma once

#include <concepts>
#include <variant>

#include "warpfold/device/plan/reduce/column_extremes.hpp"
#include "warpfold/device/plan/reduce/columns.hpp"
#include "warpfold/device/plan/reduce/direct.hpp"
#include "warpfold/device/plan/reduce/rows.hpp"
#include "warpfold/device/plan/reduce/segments.hpp"
#include "warpfold/device/plan/reduce/tiles.hpp"
#include "warpfold/device/plan/reduce/transposed.hpp"

namespace warpfold::detail {

struct gpu_reduce_plan : kernel_plan {
  std::variant<row_work, column_work, direct_work, column_extremes_work, tile_work, transposed_work,
               segment_work>
      work;
  partials_plan partials;
};

// Takes the first kernel that is compiled and suits the layout. The specialised ones come before the general
// one.
inline gpu_reduce_plan plan_gpu_reduce(const reduce_problem& problem, const target_gpu& gpu) {
  using enum kernel_kind;
  gpu_reduce_plan plan;
  const auto takes = [&](kernel_kind kind) { return contains(problem.kernels.kinds, plan.kind = kind); };
  const auto add_partials = [&](std::int64_t splits) {
    plan.partials = plan_partials(problem.outputs(), splits, problem.kernels.state_bytes, plan.workspace);
  };
  const auto add_any_partials = [&](std::int64_t splits) {
    if (splits > 1) add_partials(splits);
  };
  // For the kernels whose planners may find that they do not suit.
  const auto tries = [&](kernel_kind kind, const auto& planner) {
    if (!takes(kind)) return false;
    const auto work = planner(problem, gpu, plan);
    if (!work) return false;
    plan.work = *work;
    // The outputs of reduce_column_extremes are vectors.
    if constexpr (std::same_as<decltype(*work), const column_extremes_work&>) {
      if (work->splits > 1)
        plan.partials =
            plan_partials(work->outputs, work->splits, column_extremes_state_bytes, plan.workspace);
    } else {
      add_any_partials(work->splits);
    }
    return true;
  };
  if (problem.segments != nullptr) {
    plan.work = plan_segments(problem, gpu, plan);
  } else if (takes(reduce_rows) && suits_rows(problem, gpu)) {
    plan.work = plan_rows(problem, gpu, plan);
  } else if (tries(reduce_vectors, plan_vectors) || tries(reduce_column_extremes, plan_column_extremes) ||
             (is_small(problem, gpu) && tries(reduce_values, plan_values)) ||
             tries(reduce_columns, plan_columns)) {
    return plan;
  } else if (takes(reduce_packed_columns) && suits_packed_columns(problem)) {
    plan.work = plan_packed_columns(problem, gpu, plan);
  } else if (takes(reduce_transposed) && suits_transposed(problem, gpu)) {
    add_partials(plan.work.emplace<transposed_work>(plan_transposed(problem, gpu, plan)).splits);
  } else {
    const fitted_tile tile = fit_best_tile(problem, gpu);
    if (values_beat_tiles(problem, tile.work.staged[operand::input], gpu) &&
        tries(reduce_values, plan_values))
      return plan;
    plan.kind = reduce_tiles;
    add_any_partials(plan.work.emplace<tile_work>(plan_tiles(tile, problem, gpu, plan)).splits.value());
  }
  require_compiled(problem.kernels.kinds, plan.kind);
  return plan;
}

}  // namespace warpfold::detail
