// The choice of a kernel for a reduction. Built-in operators and users' operators both come through here.
#pragma once

#include <variant>

#include "warpfold/device/plan/reduce_columns.hpp"
#include "warpfold/device/plan/reduce_direct.hpp"
#include "warpfold/device/plan/reduce_rows.hpp"
#include "warpfold/device/plan/reduce_segments.hpp"
#include "warpfold/device/plan/reduce_tiles.hpp"
#include "warpfold/device/plan/reduce_transposed.hpp"

namespace warpfold::detail {

struct gpu_reduce_plan : kernel_plan {
  std::variant<row_work, column_work, direct_work, tile_work, transposed_work, segment_work> work;
  partials_plan partials;
};

// Whether to try reduce_values before the specialised kernels. That is so for every small call. It is also so
// for a medium transposed one, where reduce_transposed would have too few threads, unless it has under 32
// logical rows.
inline bool is_too_small_to_specialise(const reduce_problem& problem, const target_gpu& gpu) {
  return is_small(problem, gpu) || (is_medium(problem, gpu) && suits_transposed(problem, gpu) &&
                                    problem.length() >= warp_size * logical_row_length(problem.shape));
}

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
  if (problem.segments != nullptr) {
    plan.work = plan_segments(problem, gpu, plan);
  } else if (takes(reduce_rows) && suits_rows(problem, gpu)) {
    plan.work = plan_rows(problem, gpu, plan);
  } else if (takes(reduce_vectors) && suits_vectors(problem, gpu)) {
    add_any_partials(plan.work.emplace<direct_work>(plan_vectors(problem, gpu, plan)).splits);
  } else if (takes(reduce_values) && is_too_small_to_specialise(problem, gpu) &&
             suits_values(problem, true, gpu)) {
    add_any_partials(plan.work.emplace<direct_work>(plan_values(problem, gpu, plan)).splits);
  } else if (takes(reduce_columns) && suits_columns(problem, gpu)) {
    add_any_partials(plan.work.emplace<column_work>(plan_columns(problem, gpu, plan)).splits);
  } else if (takes(reduce_packed_columns) && suits_packed_columns(problem)) {
    plan.work = plan_packed_columns(problem, gpu, plan);
  } else if (takes(reduce_transposed) && suits_transposed(problem, gpu)) {
    add_partials(plan.work.emplace<transposed_work>(plan_transposed(problem, gpu, plan)).splits);
  } else if (takes(reduce_values) && suits_values(problem, tiles_would_gather(problem, gpu), gpu)) {
    add_any_partials(plan.work.emplace<direct_work>(plan_values(problem, gpu, plan)).splits);
  } else {
    plan.kind = reduce_tiles;
    add_any_partials(plan.work.emplace<tile_work>(plan_tiles(problem, gpu, plan)).splits.value());
  }
  require_compiled(problem.kernels.kinds, plan.kind);
  return plan;
}

}  // namespace warpfold::detail
