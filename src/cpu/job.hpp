// What every thread of one call shares.
#pragma once

#include <algorithm>
#include <cstdint>

#include "cpu/reader.hpp"
#include "cpu/threads.hpp"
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

  // For all threads' own buffers. With the states that they share, this stays under the promised 2% plus 16
  // MiB.
  [[nodiscard]] std::int64_t scratch_budget() const {
    return (12 << 20) + whole.outputs * whole.length / 128 * element_bytes;
  }

  // How many threads it pays to use on so many values.
  [[nodiscard]] int threads_for(std::int64_t values) const {
    const std::int64_t useful = values / (tuning::bytes_per_thread / value_bytes);
    if (useful <= 1) return 1;
    return affordable(static_cast<int>(std::min<std::int64_t>(useful, thread_count())),
                      tuning::scratch_per_thread);
  }

  // So many of `threads` can have `bytes` of scratch each.
  [[nodiscard]] int affordable(int threads, std::int64_t bytes) const {
    return threads == 1 ? 1
                        : static_cast<int>(std::clamp<std::int64_t>(scratch_budget() / bytes, 1, threads));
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
