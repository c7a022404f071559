#pragma once

#include <array>
#include <optional>
#include <span>

#include "api/workspace.hpp"
#include "cpu/backend.hpp"
#include "cuda/backend.hpp"

namespace warpfold::detail {

// Hands a plan to the back end of its device.
inline void run_reduction(const reduction_plan& plan) {
  if (plan.device.kind == device_kind::cuda) return gpu::reduce(plan);
  if (!skips_cpu_run(plan.launch, plan.shape)) plan.exact ? cpu::reduce_exactly(plan) : cpu::reduce(plan);
}

// Plans and runs a checked call on real arrays.
inline void run_reduction(reduction op, std::span<const input_view> inputs,
                          std::span<const output_view> outputs, const reduce_options& options,
                          std::optional<element_bits> empty) {
  if (outputs[0].size() == 0) return write_empty_plan(launch_options_of(options));
  reduction_plan plan = options.weights
                            ? plan_reduction(op, std::array{inputs[0], *options.weights}, outputs, options)
                            : plan_reduction(op, inputs, outputs, options);
  plan.results.has_empty = empty.has_value();
  plan.results.empty = empty.value_or(element_bits{});
  run_reduction(plan);
}

}  // namespace warpfold::detail
