// Carries out the plan of a scan. `initial(op)` is the state that an exclusive scan starts from.
#pragma once

#include <variant>

#include "warpfold/device/load/sink.cuh"
#include "warpfold/device/plan/scan.hpp"
#include "warpfold/device/scan/rows.cuh"
#include "warpfold/device/scan/staged.cuh"
#include "warpfold/device/scan/strided.cuh"
#include "warpfold/device/segments/scan.cuh"

namespace warpfold::detail {

template <class Value, class Op, class RowOp = Op>
constexpr scan_kernels scan_kernels_for(kernel_set kinds) {
  return {kinds,
          sizeof(state_of<Op>),
          sizeof(Value),
          sizeof(scan_cell<Value, Op>),
          sizeof(state_of<RowOp>),
          regroupable<Op>};
}

// Only the kernels of Kinds are compiled, and the plan's kind is one of them.
template <kernel_set Kinds, class In, class Out, class Op, class Transform, class Initial>
void launch_row_scan(const gpu_scan_plan& plan, const In* input, Out* output, const Op& op,
                     const Transform& transform, const Initial& initial, bool exclusive,
                     const bound_workspace& memory) {
  using scan_type = row_scan<In, Out, Op, Transform, Initial>;
  const auto& [work, pipeline] = std::get<row_scan_plan>(plan.work);
  const scan_type scan = {input, output, op, transform, initial, exclusive, work};
  if constexpr (contains(Kinds, kernel_kind::scan_rows_single_wave)) {
    if (plan.kind == kernel_kind::scan_rows_single_wave) {
      return launch<scan_single_wave_kernel<scan_type>>(
          plan.grid, memory.stream, scan, scan_schedule{{pipeline.queue, memory}, pipeline.work});
    }
  }
  launch_pipeline(pipeline, scan, memory);
}

// Only the kernels of Kinds are compiled, and the plan's kind is one of them.
template <kernel_set Kinds, class Source, class Op, class Sink, class Initial>
void launch_scan(const gpu_scan_plan& plan, const Source& from, const Op& op, const Sink& sink,
                 const Initial& initial, bool exclusive, const layout& shape, const scan_restarts& restarts,
                 const bound_workspace& memory) {
  const indexer index(shape);
  if constexpr (contains(Kinds, kernel_kind::scan_strided)) {
    if (const auto* strided = std::get_if<strided_scan_plan>(&plan.work)) {
      const strided_scan<Source, Op, Sink, Initial> scan = {from,          op,   sink, initial, exclusive,
                                                            strided->work, index};
      return launch_pipeline(strided->pipeline, scan, memory);
    }
  }
  if constexpr (contains(Kinds, kernel_kind::scan_by_offsets)) {
    const auto& segmented = std::get<segment_scan_plan>(plan.work);
    auto* const tile_starts = memory.get<tile_start>(segmented.tile_starts);
    auto* const run_starts = memory.get<std::int64_t>(segmented.run_starts);
    if (plan.kind == kernel_kind::scan_by_offsets) {
      const segmented_axis segments = {restarts.offsets, index.length(), log2_of(segmented.work.subtree)};
      launch_merge_path_search(segments, segmented.work.path, tile_starts, memory.stream);
    } else if constexpr (contains(Kinds, kernel_kind::scan_by_keys)) {
      launch_run_search(segmented, restarts.keys, run_starts, memory);
    }
    launch<scan_segments_kernel<Source, Op, Sink, Initial>>(
        plan.grid, memory.stream, from, op, sink, initial, exclusive, has_verbatim_values(from), restarts,
        segmented.work, index, tile_starts, run_starts, tile_queue(segmented.queue, memory));
  }
}

}  // namespace warpfold::detail
