// The choice between the two ways to an exact result.
//
// A table suits long outputs. Many short sums are computed in interval arithmetic instead, by the kernels of
// an ordinary reduction, and tables are the fallback for the outputs that this leaves undecided.
#pragma once

#include <cstdint>

#include "warpfold/device/plan/exact_table.hpp"
#include "warpfold/device/plan/reduce.hpp"
#include "warpfold/exact/field.hpp"
#include "warpfold/exact/round.hpp"

namespace warpfold::detail {

// Where the totals go. They are rounded into `output` or, if there is a `field`, added to its cells there.
struct exact_target {
  exact::request wanted;
  void* output;
  exact::field field;
  bool has_empty = false;  // Whether an output with no values gets `empty` in place of the usual result.
  element_bits empty = {};
};

struct exact_call {
  const layout& shape;
  operands arrays;
  const segment_offsets* segments;  // Null without segments.
  dtype input_type;
  bool skip_nan;
  exact_target target;
  segment_map map = {};
  dtype partner_type = input_type;

  [[nodiscard]] bool leaves_values_out() const { return skip_nan || arrays[operand::mask].exists(); }
};

struct exact_problem {
  // Its kernels are those of the interval sum, and have no kinds where that does not apply.
  reduce_problem values;
  exact_table_shape table;
  exact_batch_shape batch;
  bool is_variance = false;
};

struct gpu_exact_plan : kernel_plan {
  exact_table_plan tables;

  // For exact_interval. The offsets in `intervals` are into this plan's workspace.
  gpu_reduce_plan intervals;
  workspace_array any_undecided;
};

// Tables are slow for short outputs. They are slow for several reduced axes and for groups too, where they
// locate each value on its own, and for 16-bit floats along an axis. A small call is not worth the second
// launch, unless it has several variances to round.
inline bool suits_intervals(const exact_problem& exact, const target_gpu& gpu) {
  const reduce_problem& problem = exact.values;
  if (problem.kernels.kinds == 0) return false;
  const std::int64_t min_outputs =
      exact.is_variance ? gpu.tuning.min_interval_variances : gpu.tuning.min_interval_outputs;
  const bool is_slow_to_read = problem.shape.reduced.size() > 1 || problem.map.order.exists() ||
                               (problem.element_bytes() == 2 && problem.outputs() > 1);
  if (is_slow_to_read && problem.outputs() * problem.length() / warp_size >= min_outputs) return true;
  const std::int64_t segments = problem.segments != nullptr ? problem.segments->count : 1;
  return problem.length() / segments < gpu.tuning.max_interval_length &&
         problem.outputs() * segments >= min_outputs;
}

inline gpu_exact_plan plan_gpu_exact(const exact_problem& problem, const target_gpu& gpu) {
  gpu_exact_plan plan;
  const auto plan_tables = [&](std::int64_t partial_bytes) {
    plan.tables = exact_table_planner(problem.values, problem.table, problem.batch, partial_bytes, gpu)
                      .plan(plan.workspace);
  };
  if (!suits_intervals(problem, gpu)) {
    plan_tables(INT64_MAX);
    plan.kind = kernel_kind::exact_table;
    plan.grid = plan.tables.grid;
    return plan;
  }
  plan.intervals = plan_gpu_reduce(problem.values, gpu);
  plan.kind = kernel_kind::exact_interval;
  plan.grid = plan.intervals.grid;
  plan.workspace = plan.intervals.workspace;
  plan.any_undecided = plan.workspace.reserve(workspace_region::zeroed, sizeof(int));
  plan.workspace.leave_dirty();
  // Most calls leave nothing undecided, so the fallback gets few partials to clear and few blocks to start.
  plan_tables(gpu.tuning.fallback_partial_bytes);
  plan.tables.grid.blocks =
      lesser(plan.tables.grid.blocks, gpu.multiprocessors * gpu.tuning.fallback_blocks_per_sm);
  return plan;
}

}  // namespace warpfold::detail
