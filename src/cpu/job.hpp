// What every thread of one call shares.
#pragma once

#include <cstdint>

#include "cpu/reader.hpp"
#include "cpu/team.hpp"
#include "cpu/tuning.hpp"
#include "cpu/writer.hpp"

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
  int value_bytes;    // As the kernels see a value,
  int element_bytes;  // and as it is stored.
};

}  // namespace warpfold::detail::cpu
