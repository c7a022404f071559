// Any strided reduction: short rows, columns, several axes, masks. A block stages a tile in shared memory,
// and each thread folds one chunk of one output from there, so no lane idles or pads whatever the lengths
// are.
#pragma once

#include <cstdint>

#include "warpfold/device/fold_partials.cuh"
#include "warpfold/device/side_by_side.cuh"
#include "warpfold/device/staging.cuh"
#include "warpfold/device/tiling.hpp"

namespace warpfold::detail {

// Where an output's first value lies in the staged tile.
WARPFOLD_DEVICE const unsigned char* staged_output(const staging& plan, int start, int row, int column) {
  return dynamic_shared() + (start + row * plan.row_step + column * plan.column_step);
}

// With only a few values to an output, the branches on length and type cost more than the arithmetic. Here a
// thread takes them once for a fan of outputs.
template <class Source, class Op, class Writer>
WARPFOLD_DEVICE void fold_short_outputs(const Source& from, const Op& op, const Writer& write,
                                        const tiling& plan, const tile_place& tile,
                                        const per_operand<int>& starts) {
  const side_by_side<Op, fanned_outputs> fanned{op};
  const bool by_rows = plan.box.rows > 1;
  const offset_set output_gap = (by_rows ? plan.axes.rows.stride : plan.axes.columns.stride) * plan.fan;
  const int count = by_rows ? plan.fan * plan.box.columns : plan.fan;
  WARPFOLD_ROLLED
  for (int item = static_cast<int>(threadIdx.x); item < count; item += static_cast<int>(blockDim.x)) {
    const division<int> first = plan.fan_columns.divide(item);
    right_edge edge(fanned);
    edge.template prepend_few<lesser(+Source::batch, 4), short_output_limit>(
        tile.box.positions, [&](auto n, int position) {
          constexpr int length = decltype(n)::value;
          items<typename Source::value, fanned_outputs * length> values;
          from.template read<length, fanned_outputs>(values.item, [&](operand which) {
            const staging& at = plan.staged[which];
            return strided_run<int>{staged_output(at, starts[which], first.quotient, first.remainder) +
                                        position * at.position_step,
                                    at.position_step, at.packed && by_rows,
                                    plan.fan * (by_rows ? at.row_step : at.column_step)};
          });
          return fanned.each(
              [&](int k) { return fold_values<length>(op, values.item + k * length, position); });
        });

    if (first.remainder >= tile.box.columns) continue;
    const int room = by_rows ? tile.box.rows - first.quotient : tile.box.columns - first.remainder;

    offset_set at =
        tile.origin + plan.axes.rows.stride * first.quotient + plan.axes.columns.stride * first.remainder;
    WARPFOLD_UNROLL
    for (int k = 0; k < fanned_outputs; ++k, at = at + output_gap) {
      if (k * plan.fan < room) write(op, edge.total().item[k], tile.box.positions, at);
    }
  }
}

// Calls `emit(row, column, total)` for each output of a staged tile.
template <class Source, class Op, class Emit>
WARPFOLD_DEVICE void fold_chunks(const Source& from, const Op& op, const tiling& plan, const tile_place& tile,
                                 const per_operand<int>& starts, const Emit& emit) {
  auto* const totals = reinterpret_cast<state_of<Op>*>(dynamic_shared() + plan.states_offset);
  const int chunks = tile.box.chunks();
  const auto exists = [&](division<int> output) {
    return output.quotient < tile.box.rows && output.remainder < tile.box.columns;
  };

  // Neighbouring lanes take neighbouring outputs, so that a warp's chunks are equally long.
  WARPFOLD_ROLLED
  for (int item = static_cast<int>(threadIdx.x); item < chunks * plan.tile_outputs.value();
       item += static_cast<int>(blockDim.x)) {
    const division<int> chunk = plan.tile_outputs.divide(item);
    const division<int> output = plan.tile_columns.divide(chunk.remainder);
    const int begin = chunk.quotient << plan.box.chunk_shift;
    const int count = exists(output) ? lesser(tile.box.positions - begin, 1 << plan.box.chunk_shift) : 0;
    right_edge<Op> edge(op);
    edge.template prepend_few<Source::batch, chunk_limit>(count, [&](auto n, int first) {
      return from.template fold<decltype(n)::value>(
          op, tile.first_position + (begin + first), [&](operand which) {
            const staging& at = plan.staged[which];
            const unsigned char* const values =
                staged_output(at, starts[which], output.quotient, output.remainder);
            return strided_run<int>{values + (chunk.quotient * at.chunk_step + first * at.position_step),
                                    at.position_step, at.packed};
          });
    });
    if (chunks > 1) {
      totals[item] = edge.total();
    } else if (exists(output)) {
      emit(output.quotient, output.remainder, edge.total());
    }
  }
  if (chunks == 1) return;
  fold_columns(op, totals, chunks, plan.tile_outputs, [&](int item, const state_of<Op>& total) {
    const division<int> output = plan.tile_columns.divide(item);
    if (exists(output)) emit(output.quotient, output.remainder, total);
  });
}

// Whether a thread can do with 80 registers. The tiles leave no cache for a spill, which can halve the speed.
template <class Source, class Op>
inline constexpr bool is_light_on_tiles = sizeof(state_of<Op>) <= 16 && sizeof(typename Source::value) <= 4;

template <class Source, class Op, class Writer>
__global__ void __launch_bounds__(256, is_light_on_tiles<Source, Op> ? 3 : 2)
    reduce_tiles_kernel(const __grid_constant__ Source from, const __grid_constant__ Op op,
                        const __grid_constant__ Writer write, const __grid_constant__ tiling plan,
                        const __grid_constant__ indexer index, state_of<Op>* partials) {
  const tile_share share(plan, index, static_cast<int>(blockIdx.x));
  tile_place tile = share.first_tile;
  ptx::follow_previous_kernel();

  // With several tiles a thread has at most one output, and stacks its totals until the last.
  tree_stack<Op, tile_stack_depth> stack;
  const auto emit = [&](int row, int column, state_of<Op> total) {
    if (plan.part_length > plan.box.positions) {
      stack.push(op, total);
      if (tile.first_position + plan.box.positions < share.end) return;
      total = stack.total(op);
    }
    if (partials != nullptr) {
      partials[share.part * index.outputs() + share.first_output + row * plan.axes.columns.extent + column] =
          total;
    } else {
      write(op, total, index.length(),
            tile.origin + plan.axes.rows.stride * row + plan.axes.columns.stride * column);
    }
  };

  while (true) {
    tile.box.positions =
        static_cast<int>(lesser<std::int64_t>(share.end - tile.first_position, plan.box.positions));
    const per_operand<int> starts = start_staging(from, plan.staged, index, plan.axes, tile);
    ptx::finish_copies();
    __syncthreads();
    if constexpr (sizeof(typename Source::value) <= 4 &&
                  !Source::is_masked) {  // Larger values hide that cost.
      if (plan.box.positions < short_output_limit)
        return fold_short_outputs(from, op, write, plan, tile, starts);
    }
    fold_chunks(from, op, plan, tile, starts, emit);
    tile.first_position += plan.box.positions;
    if (tile.first_position >= share.end) return;
    if (plan.box.chunks() == 1)
      __syncthreads();  // Otherwise there has been one since the tile was last read.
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
