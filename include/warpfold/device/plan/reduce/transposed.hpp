// The plan for reduce/transposed.cuh: outputs whose logical order runs against memory order.
#pragma once

#include <cstdint>

#include "warpfold/device/plan/partials.hpp"
#include "warpfold/device/plan/reduce/problem.hpp"
#include "warpfold/device/plan/tile.hpp"

namespace warpfold::detail {

inline constexpr int transposed_threads = 128;
inline constexpr int transposed_group = 4;
inline constexpr int transposed_stack_depth = 12;  // A subtree has fewer than 2^this batches.
inline constexpr int max_subtrees_per_thread = 16;

// The values that a thread has in flight.
WARPFOLD_INLINE constexpr int transposed_batch(int value_bytes) {
  return greater(128 / value_bytes, 2 * transposed_group);
}

// Each thread has a range of one logical row, and makes a partial of every subtree that starts in that range.
struct transposed_work {
  divider<std::int64_t> rows;  // The logical rows of an output.
  divider<std::int64_t> ranges_per_row;
  std::int64_t row_length;
  std::int64_t range_length;
  int subtree_shift;  // A subtree has 2^this values.
  std::int64_t splits;
};

// The reduced axes after the densest make a logical row.
inline std::int64_t logical_row_length(const layout& shape) {
  std::int64_t length = 1;
  for (int i = densest_axis(shape.reduced) + 1; i < shape.reduced.size(); ++i)
    length *= shape.reduced[i].extent;
  return length;
}

inline bool suits_transposed(const reduce_problem& problem, const target_gpu& gpu) {
  const layout& shape = problem.shape;
  const axis& inner = shape.reduced.back();
  const bool outputs_are_denser =
      !shape.kept.empty() && memory_distance(shape.kept.back()) < memory_distance(densest_of(shape.reduced));
  const std::int64_t min_row = gpu.tuning.min_transposed_row;
  return !outputs_are_denser && inner.extent >= transposed_batch(problem.kernels.value_bytes) &&
         inner.stride.input != 0 && logical_row_length(shape) >= min_row &&
         problem.length() >= warp_size * warp_size &&
         partials_fit(problem.outputs(), 1, problem.kernels.state_bytes, problem.budget());
}

inline transposed_work plan_transposed(const reduce_problem& problem, const target_gpu& gpu,
                                       kernel_plan& plan) {
  const std::int64_t length = problem.length();
  const std::int64_t row_length = logical_row_length(problem.shape);
  const int state_bytes = problem.kernels.state_bytes;

  // The subtrees are long enough that their partials are a small fraction of the traffic, and fit.
  const std::int64_t ratio = gpu.tuning.transposed_bytes_per_partial_byte;
  const std::int64_t cheap = ceil_power(greater(ratio * state_bytes / problem.element_bytes(), ratio));
  // A thread's last subtree runs on into the next range, so a range should have several.
  const std::int64_t threads = gpu.multiprocessors * gpu.tuning.transposed_threads_per_sm;
  const std::int64_t usual_range = lesser(problem.outputs() * length / threads, row_length);
  std::int64_t subtree = greater<std::int64_t>(
      lesser(floor_power(usual_range / gpu.tuning.transposed_subtrees_per_thread), cheap),
      transposed_batch(problem.kernels.value_bytes));
  while (subtree < length &&
         !partials_fit(problem.outputs(), ceil_div(length, subtree), state_bytes, problem.budget())) {
    subtree *= 2;
  }

  // The count of ranges is rounded down, because a few threads too many would cost a whole wave.
  const std::int64_t rows = length / row_length;
  const std::int64_t wanted =
      greater(lesser(threads / (problem.outputs() * rows), ceil_div(row_length, 2 * subtree)),
              ceil_div(row_length, max_subtrees_per_thread * subtree));
  const std::int64_t range_length = ceil_div(row_length, wanted);
  const std::int64_t ranges_per_row = ceil_div(row_length, range_length);
  plan.grid = thread_for_each(problem.outputs() * ranges_per_row * rows, transposed_threads);
  return {.rows = divider<std::int64_t>(rows),
          .ranges_per_row = divider<std::int64_t>(ranges_per_row),
          .row_length = row_length,
          .range_length = range_length,
          .subtree_shift = log2_of(subtree),
          .splits = ceil_div(length, subtree)};
}

}  // namespace warpfold::detail
