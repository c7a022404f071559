// The choice of a kernel for a linear recurrence. It is that of any scan, except that
// scan/recurrence_rows.cuh takes more rows than scan/rows.cuh does: those that run backwards, and those of a
// few hundred values.
#pragma once

#include <cstdint>
#include <cstdlib>

#include "warpfold/core/recurrence_terms.hpp"
#include "warpfold/device/plan/scan.hpp"

namespace warpfold::detail {

// What a row_scan_work leaves unsaid. Its `rows` count tiles here, since a tile may hold several short rows.
struct recurrence_rows {
  std::int64_t count;
  int row_warp_bits;  // A row has 2^this of a tile's warps.
  int direction;      // The stride along a row: 1 or -1.
  bool a_varies;      // Along a row. Then it has that stride too, and the type of b.
};

struct gpu_recurrence_plan : gpu_scan_plan {
  recurrence_rows rows = {};
};

inline bool suits_recurrence_rows(const scan_problem& problem, const recurrence_term& a, dtype b_type) {
  if (problem.segments != nullptr || problem.shape.kept.size() > 1) return false;
  const row_scan_shape sizes = row_scan_shape_for(problem);
  const offset_set across = problem.shape.only_kept().stride;
  const auto& [length, step] = problem.along();
  // Vectors count from a row's first value. Backwards, that is the last of its vector.
  const auto is_vectorised = [&](const unsigned char* first, std::int64_t row_stride, std::int64_t stride) {
    const int bytes = problem.input.element_bytes;
    return stride == step.input && describe_output(first + (stride < 0 ? bytes : 0), bytes)
                                       .is_aligned(row_stride, sizes.vector * bytes);
  };
  const bool fills_half_a_warp = 2 * length > std::int64_t{warp_size} * sizes.values_per_thread;
  return std::abs(step.input) == 1 && fills_half_a_warp &&
         is_vectorised(problem.input.data, across.input, step.input) &&
         is_vectorised(problem.output.data, across.output, step.output) &&
         (step.partner == 0 || (a.type == b_type && is_vectorised(a.data, across.partner, step.partner)));
}

inline gpu_recurrence_plan plan_gpu_recurrence(scan_problem problem, const recurrence_term& a, dtype b_type,
                                               const target_gpu& gpu) {
  gpu_recurrence_plan plan;
  if (!contains(problem.kernels.kinds, kernel_kind::scan_rows) ||
      !suits_recurrence_rows(problem, a, b_type)) {
    problem.kernels.kinds &= ~row_scan_kernels;
    static_cast<gpu_scan_plan&>(plan) = plan_gpu_scan(problem, gpu);
    return plan;
  }
  const row_scan_shape sizes = row_scan_shape_for(problem);
  const axis rows = problem.shape.only_kept();
  const auto& [length, step] = problem.along();
  const auto warps = ceil_div<std::int64_t>(length, std::int64_t{warp_size} * sizes.values_per_thread);
  plan.rows = {.count = rows.extent,
               .row_warp_bits = lesser<int>(log2_of(warps), warp_bits),
               .direction = static_cast<int>(step.input),
               .a_varies = step.partner != 0};
  const axis tiles_across = {ceil_div<std::int64_t>(rows.extent, 1 << (warp_bits - plan.rows.row_warp_bits)),
                             rows.stride};
  const row_scan_plan by_rows =
      plan_row_scan(tiles_across, length, sizes, problem.kernels.row_state_bytes, gpu, plan.workspace);
  plan.kind = kernel_kind::scan_rows;
  plan.grid = by_rows.pipeline.grid;
  plan.work = by_rows;
  return plan;
}

// For scan_strided: what each of a thread's registers adds to the address of its first a.
struct recurrence_slots {
  std::int64_t offsets[max_strided_values];
  bool a_varies;     // From register to register.
  bool a_lies_as_b;  // Byte for byte.
};

inline recurrence_slots plan_recurrence_slots(const strided_scan_work& work, const layout& shape,
                                              const recurrence_term& a) {
  recurrence_slots slots{};
  const auto& [rows, columns] = work.axes;
  const axis& along = shape.reduced[0];
  for (int j = 0; j < 1 << (work.fields.rows_end - lane_bits - warp_bits); ++j) {
    const tile_coordinates at = work.fields.coordinates(j << lane_bits);
    if (at.column >= columns.extent || at.position >= along.extent || at.row >= rows.extent) continue;
    const offset_set offset = columns.stride * at.column + along.stride * at.position + rows.stride * at.row;
    slots.offsets[j] = offset.partner * a.element_bytes;
    slots.a_varies |= offset.partner != 0;
  }
  slots.a_lies_as_b =
      a.element_bytes == work.element_bytes.input && along.stride.partner == along.stride.input;
  for (const axis& each : shape.kept) slots.a_lies_as_b &= each.stride.partner == each.stride.input;
  return slots;
}

}  // namespace warpfold::detail
