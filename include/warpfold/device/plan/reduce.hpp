// The choice of a kernel for a reduction. Built-in operators and users' operators both come through here.
#pragma once

#include <variant>

#include "warpfold/device/plan/reduce_columns.hpp"
#include "warpfold/device/plan/reduce_rows.hpp"
#include "warpfold/device/plan/reduce_segments.hpp"
#include "warpfold/device/plan/reduce_tiles.hpp"
#include "warpfold/device/plan/reduce_transposed.hpp"

namespace warpfold::detail {

struct gpu_reduce_plan : kernel_plan {
  std::variant<row_work, column_work, tile_work, transposed_work, segment_work> work;
  partials_plan partials;
};

// The first kernel that is compiled and suits the layout. The specialised ones come before the general one.
inline kernel_kind choose_reduce_kernel(const reduce_problem& problem, const target_gpu& gpu) {
  using enum kernel_kind;
  const auto has = [&](kernel_kind kind) { return contains(problem.kernels.kinds, kind); };
  if (has(reduce_rows) && suits_rows(problem, gpu)) return reduce_rows;
  if (has(reduce_columns) && suits_columns(problem, gpu)) return reduce_columns;
  if (has(reduce_packed_columns) && suits_packed_columns(problem)) return reduce_packed_columns;
  if (has(reduce_transposed) && suits_transposed(problem, gpu)) return reduce_transposed;
  return reduce_tiles;
}

inline gpu_reduce_plan plan_gpu_reduce(const reduce_problem& problem, const target_gpu& gpu) {
  gpu_reduce_plan plan;
  if (problem.segments != nullptr) {
    plan.work = plan_segments(problem, gpu, plan);
    return plan;
  }
  const auto add_partials = [&](std::int64_t splits) {
    plan.partials = plan_partials(problem.outputs(), splits, problem.kernels.state_bytes, plan.workspace);
  };
  plan.kind = choose_reduce_kernel(problem, gpu);
  if (plan.kind == kernel_kind::reduce_rows) {
    plan.work = plan_rows(problem, gpu, plan);
  } else if (plan.kind == kernel_kind::reduce_packed_columns) {
    plan.work = plan_packed_columns(problem, gpu, plan);
  } else if (plan.kind == kernel_kind::reduce_columns) {
    const column_work& work = plan.work.emplace<column_work>(plan_columns(problem, gpu, plan));
    if (work.splits > 1) add_partials(work.splits);
  } else if (plan.kind == kernel_kind::reduce_transposed) {
    add_partials(plan.work.emplace<transposed_work>(plan_transposed(problem, gpu, plan)).splits);
  } else {
    const tile_work& work = plan.work.emplace<tile_work>(plan_tiles(problem, gpu, plan));
    if (work.splits.value() > 1) add_partials(work.splits.value());
  }
  return plan;
}

}  // namespace warpfold::detail
