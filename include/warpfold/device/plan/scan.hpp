// The choice of a kernel for a scan. Built-in operators and users' operators both come through here.
#pragma once

#include <variant>

#include "warpfold/device/plan/scan/rows.hpp"
#include "warpfold/device/plan/scan/segments.hpp"
#include "warpfold/device/plan/scan/staged.hpp"
#include "warpfold/device/plan/scan/strided.hpp"

namespace warpfold::detail {

struct gpu_scan_plan : kernel_plan {
  std::variant<row_scan_plan, staged_scan_work, strided_scan_plan, segment_scan_plan> work;
};

inline gpu_scan_plan plan_gpu_scan(const scan_problem& problem, const target_gpu& gpu) {
  const auto has = [&](kernel_kind kind) { return contains(problem.kernels.kinds, kind); };
  gpu_scan_plan plan;
  if (problem.segments != nullptr || problem.has_keys) {
    const segment_scan_work& work =
        plan.work.emplace<segment_scan_plan>(plan_segment_scan(problem, gpu, plan.workspace)).work;
    plan.kind = problem.has_keys ? kernel_kind::scan_by_keys : kernel_kind::scan_by_offsets;
    plan.grid = {work.tiles, segment_scan_threads, work.shared_bytes};
  } else if (has(kernel_kind::scan_rows) && suits_row_scan(problem, gpu)) {
    const axis rows = problem.shape.only_kept();
    const row_scan_plan& by_rows = plan.work.emplace<row_scan_plan>(
        plan_row_scan(rows, problem.along().extent, row_scan_shape_for(problem),
                      problem.kernels.row_state_bytes, gpu, plan.workspace));
    const bool single_wave = has(kernel_kind::scan_rows_single_wave) &&
                             is_single_wave(rows.extent * by_rows.work.tiles_per_row, gpu);
    plan.kind = single_wave ? kernel_kind::scan_rows_single_wave : kernel_kind::scan_rows;
    plan.grid = by_rows.pipeline.grid;
  } else if (staged_scan_planner staged(problem, gpu);
             has(kernel_kind::scan_staged) && staged.finds_faster_tile()) {
    plan.kind = kernel_kind::scan_staged;
    plan.work = staged.plan(plan);
  } else {
    plan.kind = kernel_kind::scan_strided;
    plan.grid =
        plan.work.emplace<strided_scan_plan>(plan_strided_scan(problem, gpu, plan.workspace)).pipeline.grid;
  }
  require_compiled(problem.kernels.kinds, plan.kind);
  return plan;
}

}  // namespace warpfold::detail
