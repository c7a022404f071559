// What every thread of one call shares.
#pragma once

#include <cstdint>

#include "cpu/copy/reader.hpp"
#include "cpu/reduce/writer.hpp"
#include "cpu/runtime/thread_budget.hpp"
#include "cpu/tuning.hpp"

namespace warpfold::detail::cpu {

// Some outputs and all their values: a whole call, or one segment.
struct region {
  offset_set origin;
  axis_span kept;  // Neither list is empty.
  axis_span reduced;
  std::int64_t outputs;
  std::int64_t length;  // Values for each output.
};

struct job {
  job(const reduction_plan& plan, const target& simd)
      : options{plan.results.op, plan.correction, plan.mask != nullptr, plan.skip_nan},
        kernels(simd.kernels(plan)),
        input(plan, simd, kernels.value_type),
        output(plan, simd, kernels, options),
        whole{{},
              plan.shape.kept.empty() ? axis_span(unit_axis) : axis_span(plan.shape.kept),
              plan.shape.reduced,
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
  reader input;
  writer output;
  region whole;
  int value_bytes;    // The size of a value in a tile.
  int element_bytes;  // The size of a value in the input.
};

}  // namespace warpfold::detail::cpu
