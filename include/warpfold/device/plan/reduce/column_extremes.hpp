// The plan for reduce/column_extremes.cuh: the least and the greatest value of each column of a narrow type.
//
// It is the plan of a direct reduction whose outputs are vectors of neighbouring columns, and whose items are
// rows.
#pragma once

#include <cstdint>
#include <optional>

#include "warpfold/device/plan/reduce/direct.hpp"

namespace warpfold::detail {

inline constexpr int column_extremes_state_bytes = 32;

// The vectors of a narrower row would overlap too much.
inline constexpr int min_column_extremes_row_bytes = 48;

// Where the vectors lie. Those at the ends of a row of results overlap their neighbours, so all are full.
struct column_vectors {
  int columns;  // Of a vector.
  int last_start;
  int skew_mask;  // Unless this is 0, each row's vectors are moved so that their results are aligned.
  divider<int> per_row;
  offset_set step;  // From column to column.

  // From the index over the other kept axes, in elements.
  offset_map input;
  offset_map output;
  offset_map second_output;

  [[nodiscard]] WARPFOLD_INLINE offset_set first_of(int number) const {
    const division<int> at = per_row.divide(number);
    const offset_set row = {input(at.quotient), 0, 0, output(at.quotient), second_output(at.quotient)};
    const auto skew = static_cast<int>(row.output & skew_mask);
    return row + step * clamp(at.remainder * columns - skew, 0, last_start);
  }
};

struct column_extremes_work : direct_work {
  column_vectors vectors;
};

// The reduction as the direct kernel sees it. A vector's output offset is its number.
inline layout layout_of_vectors(std::int64_t vectors, const layout& shape) {
  return {.kept = {{vectors, strides_of(0, 1)}}, .reduced = shape.reduced};
}

inline column_vectors place_column_vectors(const reduce_problem& problem, bool aligns_results) {
  per_axis<axis> rows = problem.shape.kept;
  const axis row = rows.back();
  rows.erase(rows.size() - 1);
  const int columns = 16 / problem.element_bytes();
  std::int64_t row_starts = 0;
  for (const axis& each : rows) row_starts |= each.stride.output;
  const int skew_mask = aligns_results && row_starts % columns != 0 ? columns - 1 : 0;
  return {.columns = columns,
          .last_start = static_cast<int>(row.extent) - columns,
          .skew_mask = skew_mask,
          .per_row = divider<int>(static_cast<int>(ceil_div<std::int64_t>(row.extent + skew_mask, columns))),
          .step = row.stride,
          .input = {rows, [](const axis& each) { return each.stride.input; }},
          .output = {rows, [](const axis& each) { return each.stride.output; }},
          .second_output = {rows, [](const axis& each) { return each.stride.second_output; }}};
}

inline std::optional<column_extremes_work> plan_column_extremes(const reduce_problem& problem,
                                                                const target_gpu& gpu, kernel_plan& plan) {
  const layout& shape = problem.shape;
  if (shape.kept.empty() || is_small(problem, gpu) || !can_read_directly(problem)) return std::nullopt;
  const axis& row = shape.kept.back();
  const std::int64_t row_bytes = row.extent * problem.element_bytes();
  // The results of short columns are a large part of the traffic, so they must be stored as vectors. Long
  // columns in a medium call are left to reduce_tiles, which has fewer partials to fold.
  const bool are_short =
      problem.length() * problem.element_bytes() <= gpu.tuning.max_transposing_output_bytes;
  if (row.stride.input != 1 || row_bytes < min_column_extremes_row_bytes || row.extent > INT32_MAX - 32 ||
      (are_short ? row.stride.output != 1 : is_medium(problem, gpu))) {
    return std::nullopt;
  }

  const column_vectors vectors = place_column_vectors(problem, are_short);
  const layout of_vectors =
      layout_of_vectors(problem.outputs() / row.extent * vectors.per_row.value(), shape);
  reduce_problem direct = {of_vectors, problem.arrays, nullptr, problem.kernels};
  direct.kernels.state_bytes = column_extremes_state_bytes;
  const direct_items rows = {.count = static_cast<int>(problem.length()),
                             .bytes = 16,
                             .batch = direct_vector_batch,
                             .usual_per_thread = gpu.tuning.direct_values_per_thread,
                             .max_per_thread = 1 << 16,
                             .lanes_share_output = false};
  column_extremes_work work = {divide_directly(direct, rows, gpu), vectors};
  if (!direct.has_room_for(work.splits)) return std::nullopt;
  finish_direct_plan(work, direct, shape.reduced, plan);
  return work;
}

}  // namespace warpfold::detail
