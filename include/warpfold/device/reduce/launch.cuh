// Carries out the plan of a reduction. A Writer is called as `write(op, total, count, offsets)` for each
// output.
#pragma once

#include <variant>

#include "warpfold/device/grid/partials.cuh"
#include "warpfold/device/plan/reduce.hpp"
#include "warpfold/device/reduce/columns.cuh"
#include "warpfold/device/reduce/direct.cuh"
#include "warpfold/device/reduce/packed_columns.cuh"
#include "warpfold/device/reduce/rows.cuh"
#include "warpfold/device/reduce/tiles.cuh"
#include "warpfold/device/reduce/transposed.cuh"
#include "warpfold/device/segments/reduce_columns.cuh"
#include "warpfold/device/segments/reduce_tiles.cuh"

namespace warpfold::detail {

template <class Source, class Op>
constexpr reduce_kernels reduce_kernels_for(kernel_set kinds) {
  return {kinds, sizeof(state_of<Op>), sizeof(typename Source::value), order_free<Op>, ignores_positions<Op>};
}

template <kernel_set Kinds, class Source, class Op, class Writer>
void launch_reduce_segments(const gpu_reduce_plan& plan, const Source& from, const Op& op,
                            const Writer& write, const indexer& index, const bound_workspace& memory) {
  const auto& work = std::get<segment_work>(plan.work);
  const segment_partials<state_of<Op>> partials(work, memory);
  if (plan.kind == kernel_kind::reduce_segment_columns) {
    launch<reduce_segment_columns_kernel<Source, Op, Writer>>(plan.grid, memory.stream, from, op, write,
                                                              partials, index, work.columns);
  } else if constexpr (contains(Kinds, kernel_kind::reduce_segment_tiles)) {
    auto* const starts = memory.get<tile_start>(work.tile_starts);
    launch_merge_path_search(work.levels, work.tiles.path, starts, memory.stream);
    launch<reduce_segment_tiles_kernel<Source, Op, Writer>>(plan.grid, memory.stream, from, op, write,
                                                            partials, work.tiles, index, starts);
  }
  launch_finish_long_segments(op, write, partials, index, memory.stream);
}

// Only the kernels of Kinds are compiled, and the plan's kind is one of them.
template <kernel_set Kinds, class Source, class Op, class Writer>
void launch_reduce(const gpu_reduce_plan& plan, const Source& from, const Op& op, const Writer& write,
                   const layout& shape, const bound_workspace& memory) {
  using kind = kernel_kind;
  if constexpr (contains(Kinds, kind::reduce_rows)) {
    if (plan.kind == kind::reduce_rows)
      return launch_reduce_rows(plan.grid, std::get<row_work>(plan.work), from, op, write, memory);
  }
  if constexpr (contains(Kinds, kind::reduce_packed_columns)) {
    if (plan.kind == kind::reduce_packed_columns) {
      return launch_reduce_packed_columns(plan.grid, std::get<row_work>(plan.work), shape.kept[0], from, op,
                                          write, memory);
    }
  }
  if constexpr ((Kinds & segment_kernels) != 0) {
    if (contains(segment_kernels, plan.kind))
      return launch_reduce_segments<Kinds>(plan, from, op, write, indexer(shape), memory);
  }

  // The other kernels may leave partials for a second step.
  constexpr kernel_set splitting = kernels_of<kind::reduce_columns, kind::reduce_values, kind::reduce_vectors,
                                              kind::reduce_tiles, kind::reduce_transposed>;
  if constexpr ((Kinds & splitting) != 0) {
    const indexer index(shape);
    state_of<Op>* const partials = partials_of<Op>(plan.partials, memory);
    if constexpr (contains(Kinds, kind::reduce_columns)) {
      if (const auto* work = std::get_if<column_work>(&plan.work)) {
        launch<reduce_columns_kernel<Source, Op, Writer>>(plan.grid, memory.stream, from, op, write, *work,
                                                          index, partials);
      }
    }
    if constexpr (contains(Kinds, kind::reduce_values)) {
      if (plan.kind == kind::reduce_values) {
        launch<reduce_direct_kernel<value_fold, Source, Op, Writer>>(
            plan.grid, memory.stream, std::get<direct_work>(plan.work), from, op, write, partials);
      }
    }
    if constexpr (contains(Kinds, kind::reduce_vectors)) {
      if (plan.kind == kind::reduce_vectors) {
        launch<reduce_direct_kernel<vector_fold, Source, Op, Writer>>(
            plan.grid, memory.stream, std::get<direct_work>(plan.work), from, op, write, partials);
      }
    }
    if constexpr (contains(Kinds, kind::reduce_tiles)) {
      if (const auto* work = std::get_if<tile_work>(&plan.work)) {
        launch<reduce_tiles_kernel<Source, Op, Writer>>(plan.grid, memory.stream, from, op, write, *work,
                                                        index, partials);
      }
    }
    if constexpr (contains(Kinds, kind::reduce_transposed)) {
      if (const auto* work = std::get_if<transposed_work>(&plan.work))
        launch<reduce_transposed_kernel<Source, Op>>(plan.grid, memory.stream, from, op, index, *work,
                                                     partials);
    }
    launch_fold_partials(plan.partials, op, write, index, memory);
  }
}

}  // namespace warpfold::detail
