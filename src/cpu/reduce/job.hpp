// What every thread of one call shares.
#pragma once

#include <array>
#include <cstdint>
#include <utility>

#include "cpu/copy/reader.hpp"
#include "cpu/reduce/parts.hpp"
#include "cpu/reduce/writer.hpp"
#include "cpu/runtime/thread_budget.hpp"
#include "cpu/tuning.hpp"
#include "plan/simplify.hpp"

namespace warpfold::detail::cpu {

// Some outputs and all their values: a whole call, or one segment.
struct region {
  offset_set origin;
  axis_span kept;            // No list is empty.
  axis_span kept_in_inputs;  // The same indices, in as few axes as the inputs alone allow.
  axis_span reduced;
  std::int64_t outputs;
  std::int64_t length;           // Values for each output.
  std::int64_t first_entry = 0;  // Where a group starts in the order.
};

inline per_axis<axis> merged_in_inputs(per_axis<axis> axes) {
  for (axis& each : axes) each.stride.output = each.stride.second_output = 0;
  merge_axes(axes);
  return axes;
}

struct job {
  job(const reduction_plan& plan, const target& simd, const reduction_kernels& chosen)
      : options{plan.results.op,      plan.input_type, plan.results.type,    plan.correction,
                plan.mask != nullptr, plan.skip_nan,   plan.results.measure, plan.results.takes_greatest},
        kernels(chosen),
        kept_in_inputs(merged_in_inputs(plan.shape.kept)),
        along_order{divided_axis(plan)},
        input(plan, simd, kernels.value_type, kernels.fold_listed_rows != nullptr),
        output(plan, simd, kernels, options),
        whole{{},
              plan.shape.kept.empty() ? axis_span(unit_axis) : axis_span(plan.shape.kept),
              plan.shape.kept.empty() ? axis_span(unit_axis) : axis_span(std::as_const(kept_in_inputs)),
              plan.order.exists() ? axis_span(along_order) : axis_span(plan.shape.reduced),
              index_count(plan.shape.kept),
              index_count(plan.shape.reduced)},
        value_bytes(size_of(kernels.value_type)),
        element_bytes(size_of(plan.input_type)) {}

  [[nodiscard]] std::int64_t input_bytes() const { return whole.outputs * whole.length * element_bytes; }
  [[nodiscard]] std::int64_t scratch_budget() const { return scratch_budget_for(input_bytes()); }

  [[nodiscard]] int threads_for(std::int64_t values) const {
    return affordable(useful_threads(values, value_bytes), tuning::scratch_per_thread);
  }
  [[nodiscard]] int affordable(int threads, std::int64_t bytes) const {
    return affordable_threads(threads, bytes, input_bytes());
  }

  kernel_options options;
  const reduction_kernels& kernels;
  per_axis<axis> kept_in_inputs;
  std::array<axis, 1> along_order;
  reader input;
  writer output;
  region whole;
  // For a norm, the plain sum of squares. It has the norm's bits wherever it stays in range, at a third of
  // the work.
  const job* plain_norm = nullptr;
  bool is_plain_norm = false;
  int value_bytes;    // The size of a value in a tile.
  int element_bytes;  // The size of a value in the input.
};

}  // namespace warpfold::detail::cpu
