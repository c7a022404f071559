// Any strided reduction: short rows, columns, several axes, masks. A block stages a tile in shared memory,
// and each thread folds one chunk of one output from there, so no lane idles or pads whatever the lengths
// are.
#pragma once

#include <cstdint>

#include "warpfold/device/fold_partials.cuh"
#include "warpfold/device/staging.cuh"
#include "warpfold/device/tiling.hpp"

namespace warpfold::detail {

template <class Source, class Op, class Writer>
__global__ void __launch_bounds__(256, 4)
    reduce_tiles_kernel(const __grid_constant__ Source from, const __grid_constant__ Op op,
                        const __grid_constant__ Writer write, const __grid_constant__ tiling plan,
                        const __grid_constant__ indexer index, state_of<Op>* partials) {
  using state = state_of<Op>;
  const auto& [rows, columns] = plan.axes;
  auto* const totals = reinterpret_cast<state*>(dynamic_shared() + plan.states_offset);

  // This block's outputs and its part of their positions.
  const division<int> by_column = plan.column_tiles.divide(static_cast<int>(blockIdx.x));
  const division<int> by_part = plan.parts.divide(by_column.quotient);
  const division<int> by_row = plan.row_tiles.divide(by_part.quotient);
  const std::int64_t first_row = std::int64_t{by_row.remainder} * plan.box.rows;
  const std::int64_t first_column = std::int64_t{by_column.remainder} * plan.box.columns;
  const std::int64_t first_output =
      (by_row.quotient * rows.extent + first_row) * columns.extent + first_column;
  const std::int64_t begin = by_part.remainder * plan.part_length;
  const std::int64_t end = lesser(begin + plan.part_length, index.length());
  tile_place tile = {
      {static_cast<int>(lesser<std::int64_t>(rows.extent - first_row, plan.box.rows)), 0,
       static_cast<int>(lesser<std::int64_t>(columns.extent - first_column, plan.box.columns))},
      index.output(first_output),
      begin};
  ptx::follow_previous_kernel();

  // With several tiles a thread has at most one output, and stacks its totals until the last.
  tree_stack<Op, tile_stack_depth> stack;
  const auto emit = [&](int row, int column, state total) {
    if (end - begin > plan.box.positions) {
      stack.push(op, total);
      if (tile.first_position + plan.box.positions < end) return;
      total = stack.total(op);
    }
    if (partials != nullptr) {
      partials[by_part.remainder * index.outputs() + first_output + row * plan.axes.columns.extent + column] =
          total;
    } else {
      write(op, total, index.length(),
            tile.origin + plan.axes.rows.stride * row + plan.axes.columns.stride * column);
    }
  };

  while (true) {
    tile.box.positions =
        static_cast<int>(lesser<std::int64_t>(end - tile.first_position, plan.box.positions));
    const per_operand<int> starts = start_staging(from, plan.staged, index, plan.axes, tile, plan.chunk);
    ptx::finish_copies();
    __syncthreads();

    // Neighbouring lanes take neighbouring outputs, so that a warp's chunks are equally long.
    const int chunks = tile.box.positions <= plan.chunk ? 1 : ceil_div(tile.box.positions, +chunk_length);
    WARPFOLD_ROLLED
    for (int item = static_cast<int>(threadIdx.x); item < chunks * plan.tile_outputs.value();
         item += static_cast<int>(blockDim.x)) {
      const division<int> by_output = plan.tile_outputs.divide(item);
      const division<int> output = plan.tile_columns.divide(by_output.remainder);
      const int chunk = by_output.quotient;
      const bool exists = output.quotient < tile.box.rows && output.remainder < tile.box.columns;
      const int count = exists ? lesser(tile.box.positions - chunk * chunk_length, plan.chunk) : 0;
      right_edge<Op> edge(op);
      edge.template prepend_few<Source::batch, 2 * chunk_length>(count, [&](auto n, int first) {
        return from.template fold<decltype(n)::value>(
            op, tile.first_position + (chunk * chunk_length + first), [&](operand which) {
              const staging& at = plan.staged[which];
              const int offset = starts[which] + output.quotient * at.row_step +
                                 output.remainder * at.column_step + chunk * at.chunk_step;
              return strided_run<int>{dynamic_shared() + offset + first * at.position_step, at.position_step,
                                      at.packed};
            });
      });
      if (chunks > 1) {
        totals[item] = edge.total();
      } else if (exists) {
        emit(output.quotient, output.remainder, edge.total());
      }
    }
    if (chunks > 1) {
      fold_columns(op, totals, chunks, plan.tile_outputs, [&](int item, const state& total) {
        const auto [row, column] = plan.tile_columns.divide(item);
        if (row < tile.box.rows && column < tile.box.columns) emit(row, column, total);
      });
    }

    tile.first_position += plan.box.positions;
    if (tile.first_position >= end) return;
    if (chunks == 1) __syncthreads();  // fold_columns has had one since the tile was last read.
  }
}

template <class Source, class Op, class Writer>
void reduce_tiles(const Source& from, const Op& op, const Writer& write, const layout& shape,
                  cudaStream_t stream) {
  const tiling plan = plan_tiles(shape, from.arrays, sizeof(state_of<Op>), multiprocessor_count());
  const indexer index(shape);
  partial_results<Op> partials(index.outputs(), plan.parts.value() > 1 ? plan.parts.value() : 0, stream);
  launch<reduce_tiles_kernel<Source, Op, Writer>>({plan.blocks, plan.threads, plan.shared_bytes}, stream,
                                                  from, op, write, plan, index, partials.data());
  partials.fold(op, write, index);
}

}  // namespace warpfold::detail
