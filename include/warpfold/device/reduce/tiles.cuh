// Any strided reduction: short rows, columns, several axes, masks. A block stages a tile in shared memory,
// and each thread folds one chunk of one output from there. No lane idles or pads, whatever the lengths are.
#pragma once

#include <cstdint>

#include "warpfold/block/fold_columns.cuh"
#include "warpfold/device/load/staging.cuh"
#include "warpfold/device/plan/reduce/tiles.hpp"
#include "warpfold/device/reduce/side_by_side.cuh"
#include "warpfold/device/reduce/unwidened.cuh"

namespace warpfold::detail {

// Where an output's first value lies in the staged tile.
WARPFOLD_DEVICE const unsigned char* staged_output(const staging& plan, int start, int row, int column) {
  return dynamic_shared() + (start + row * plan.row_step + column * plan.column_step);
}

// The runs of a thread's short outputs. One that is outside the tile is replaced by the first.
struct short_output_runs {
  const unsigned char* first;
  int step;
  bool packed;
  int gap;      // From one output to the next, in bytes.
  int spacing;  // The same in rows or columns.
  int room;     // The rows or columns from the first output to the tile's edge.

  [[nodiscard]] WARPFOLD_DEVICE const unsigned char* at(int j, int k) const {
    return first + (j * step + (k * spacing < room ? k * gap : 0));
  }
};

// With only a few values to an output, the branches on length and type cost more than the arithmetic. Here a
// thread takes those branches once for several outputs, of fewer than Limit values. At the tile's edge some
// of them do not exist: the thread computes its first output again in their place, and discards the result.
template <int Limit, class Source, class Op, class Writer>
WARPFOLD_DEVICE void fold_short_outputs(const Source& from, const Op& op, const Writer& write,
                                        const tile_work& work, const indexer& index, const tile_block& block,
                                        const per_operand<int>& starts) {
  constexpr int outputs = short_outputs_per_thread(sizeof(state_of<Op>), order_free<Op>, Limit - 1);
  const bool by_rows = work.spaces_rows;
  const int spacing = work.short_output_spacing;
  const tile_extents& tile = block.first_tile.extents;
  const auto positions = static_cast<int>(work.length);
  const offset_set output_gap = (by_rows ? work.axes.rows.stride : work.axes.columns.stride) * spacing;
  const int count = spacing * (by_rows ? work.tile.columns : work.tile.rows);
  WARPFOLD_ROLLED
  for (int item = static_cast<int>(threadIdx.x); item < count; item += static_cast<int>(blockDim.x)) {
    const division<int> first = work.short_output_columns.divide(item);
    const int row = first.quotient;
    const int column = first.remainder;
    if (row >= tile.rows || column >= tile.columns) continue;
    const int room = by_rows ? tile.rows - row : tile.columns - column;

    const auto run_at = [&](operand which, int position) {
      const staging& at = work.staged[which];
      return short_output_runs{staged_output(at, starts[which], row, column) + position * at.position_step,
                               at.position_step,
                               at.packed,
                               spacing * (by_rows ? at.row_step : at.column_step),
                               spacing,
                               room};
    };
    const side_by_side<Op, outputs> together{op};
    items<state_of<Op>, outputs> totals = together.identity();
    if constexpr (folds_unwidened<Source, Op>) {
      fold_unwidened<4, 1, outputs>(from, op, positions, 0, run_at, totals.item);
    } else {
      right_edge edge(together);
      edge.template prepend_few<lesser(+Source::batch, lesser(4, Limit / 2)), Limit>(
          positions, [&](auto n, int position) {
            constexpr int length = decltype(n)::value;
            items<typename Source::value, outputs * length> values;
            from.template read<length, outputs>(values.item,
                                                [&](operand which) { return run_at(which, position); });
            return together.each(
                [&](int k) { return fold_values<length>(op, values.item + k * length, position); });
          });
      totals = edge.total();
    }

    if (work.merges_axes) {
      WARPFOLD_ROLLED
      for (int gap = 0; gap < lesser(room, outputs * spacing); gap += spacing) {
        write(op, totals.item[0], positions,
              block.results(work, index, by_rows ? row + gap : row, by_rows ? column : column + gap));
        WARPFOLD_UNROLL
        for (int k = 1; k < outputs; ++k) totals.item[k - 1] = totals.item[k];
      }
      continue;
    }
    offset_set at = block.results(work, index, row, column);
    WARPFOLD_UNROLL
    for (int k = 0; k < outputs; ++k, at = at + output_gap) {
      if (k * spacing < room) write(op, totals.item[k], positions, at);
    }
  }
}

// Calls `emit(row, column, total)` for each output of a staged tile.
template <class Source, class Op, class Emit>
WARPFOLD_DEVICE void fold_chunks(const Source& from, const Op& op, const tile_work& work,
                                 const placed_tile& tile, const per_operand<int>& starts, const Emit& emit) {
  // A plain dot product has registers to spare for as many pairs as a sum has values.
  constexpr bool is_plain_dot = Source::is_paired && Source::mask_method == masking::none;
  constexpr int batch = is_plain_dot ? 2 * Source::batch : Source::batch;
  auto* const totals = dynamic_shared<state_of<Op>>(work.totals_offset);
  const int chunks = tile.extents.chunks();
  const auto exists = [&](division<int> output) {
    return output.quotient < tile.extents.rows && output.remainder < tile.extents.columns;
  };

  // Neighbouring lanes take neighbouring outputs, so that a warp's chunks are equally long. An output outside
  // the array is replaced by the nearest one inside, so that the operator meets only real values.
  WARPFOLD_ROLLED
  for (int item = static_cast<int>(threadIdx.x); item < chunks * work.tile_outputs.value();
       item += static_cast<int>(blockDim.x)) {
    const division<int> chunk = work.tile_outputs.divide(item);
    const division<int> output = work.tile_columns.divide(chunk.remainder);
    const int row = lesser(output.quotient, tile.extents.rows - 1);
    const int column = lesser(output.remainder, tile.extents.columns - 1);
    const int begin = chunk.quotient << work.tile.chunk_shift;
    const int count = lesser(tile.extents.positions - begin, 1 << work.tile.chunk_shift);
    const std::int64_t first_index = tile.first_position + begin;
    right_edge<Op> edge(op);
    int inner = 0;
    WARPFOLD_ROLLED
    do {
      const auto run_at = [&](operand which, int first) {
        const staging& at = work.staged[which];
        const unsigned char* const values =
            staged_output(at, starts[which], row, column) + inner * at.inner_step;
        return strided_run<int>{values + (chunk.quotient * at.chunk_step + first * at.position_step),
                                at.position_step, at.packed};
      };
      int done = 0;
      if constexpr (folds_unwidened<Source, Op>) {
        if (can_fold_unwidened(from)) {
          state_of<Op> batches = op.identity();
          done = fold_unwidened<16, 16, 1>(from, op, count, first_index, run_at, &batches);
          edge.prepend(batches);
        }
      }
      edge.template prepend_few<batch, tile_chunk_limit>(count - done, [&](auto n, int first) {
        return from.template read_and_fold<decltype(n)::value>(
            op, first_index + (done + first), [&](operand which) { return run_at(which, done + first); });
      });
    } while (ignores_positions<Op> && ++inner < work.inner);
    if (chunks > 1) {
      totals[item] = edge.total();
    } else if (exists(output)) {
      emit(row, column, edge.total());
    }
  }
  if (chunks == 1) return;
  fold_columns(op, totals, chunks, work.tile_outputs, [&](int item, const state_of<Op>& total) {
    const division<int> output = work.tile_columns.divide(item);
    if (exists(output)) emit(output.quotient, output.remainder, total);
  });
}

// As many of the largest blocks as leave a thread enough registers. The tiles leave no cache for spills, so
// one can halve the speed.
template <class Source, class Op>
constexpr int tile_blocks() {
  constexpr int state_bytes = sizeof(state_of<Op>);
  if (state_bytes > 16) return state_bytes > 32 ? 2 : 3;
  const bool is_light = sizeof(typename Source::value) <= 4 && Source::mask_method == masking::none;
  return is_light && (state_bytes <= 8 || (order_free<Op> && !ignores_positions<Op>)) ? 5 : 4;
}

template <class Source, class Op, class Writer>
__global__ void __launch_bounds__(max_tile_threads, tile_blocks<Source, Op>())
    reduce_tiles_kernel(const __grid_constant__ Source from, const __grid_constant__ Op op,
                        const __grid_constant__ Writer write, const __grid_constant__ tile_work work,
                        const __grid_constant__ indexer index, state_of<Op>* partials) {
  const tile_block block(work, index, static_cast<int>(blockIdx.x));
  placed_tile tile = block.first_tile;
  ptx::follow_previous_kernel();

  // If the block has several tiles, a thread has at most one output, and stacks its totals until the last
  // tile.
  tree_stack<Op, tile_stack_depth> stack;
  const auto emit = [&](int row, int column, state_of<Op> total) {
    if (work.split_length > work.tile.positions) {
      stack.push(op, total);
      if (tile.first_position + work.tile.positions < block.end_position) return;
      total = stack.total(op);
    }
    if (partials == nullptr) return write(op, total, index.length(), block.results(work, index, row, column));
    partials[block.split * index.outputs() + block.first_output + work.output_number(row, column)] = total;
  };

  while (true) {
    tile.extents.positions =
        static_cast<int>(lesser<std::int64_t>(block.end_position - tile.first_position, work.tile.positions));
    const per_operand<int> starts =
        start_staging<compiled_copies::all>(from, work.staged, index, tile, static_cast<int>(blockDim.x));
    ptx::finish_copies();
    __syncthreads();
    const int length = work.inner == 1 ? work.tile.positions : short_output_limit;
    // Wider elements take long enough to arrive that the branches of a short output are hidden.
    if constexpr (folds_unwidened<Source, Op>) {
      if (length < short_output_limit && can_fold_unwidened(from))
        return fold_short_outputs<short_output_limit>(from, op, write, work, index, block, starts);
    } else if constexpr (sizeof(typename Source::element) <= 4 && Source::mask_method != masking::by_state) {
      if constexpr (short_outputs_per_thread(sizeof(state_of<Op>), order_free<Op>, tiny_output_limit) < 4) {
        if (length < tiny_output_limit)
          return fold_short_outputs<tiny_output_limit>(from, op, write, work, index, block, starts);
      }
      if (length < short_output_limit)
        return fold_short_outputs<short_output_limit>(from, op, write, work, index, block, starts);
    }
    fold_chunks(from, op, work, tile, starts, emit);
    tile.first_position += work.tile.positions;
    if (tile.first_position >= block.end_position) return;
    // With several chunks, there has been a barrier since the tile was last read.
    if (work.tile.chunks() == 1) __syncthreads();
  }
}

}  // namespace warpfold::detail
