// Many long columns. Lanes take neighbouring outputs, so a warp's load is a contiguous piece of a row, and a
// thread folds a chunk of its column in registers. Nothing is staged.
#pragma once

#include <cstdint>

#include "warpfold/device/grid/partials.cuh"
#include "warpfold/device/load/source.cuh"
#include "warpfold/device/plan/reduce/columns.hpp"

namespace warpfold::detail {

// Asking for few blocks on a multiprocessor leaves enough registers to issue all of a batch's loads before
// using any.
template <class Source, class Op, class Writer>
__global__ void __launch_bounds__(column_threads,
                                  sizeof(state_of<Op>) <= 16 && sizeof(typename Source::value) <= 4 ? 3 : 2)
    reduce_columns_kernel(const __grid_constant__ Source from, const __grid_constant__ Op op,
                          const __grid_constant__ Writer write, const __grid_constant__ column_work work,
                          const __grid_constant__ indexer index, state_of<Op>* partials) {
  using state = state_of<Op>;
  state* const totals = shared_array<state, column_threads, column_work>();

  // Find the thread's chunk. A thread past the last column folds that one again, and discards the result.
  const division<int> block = work.column_blocks.divide(static_cast<int>(blockIdx.x));
  const division<int> thread = work.columns.divide(static_cast<int>(threadIdx.x));
  const std::int64_t output = std::int64_t{block.remainder} * work.columns.value() + thread.remainder;
  const bool exists = output < index.outputs();
  const offset_set origin = index.output(lesser(output, index.outputs() - 1));
  const std::int64_t top = std::int64_t{block.quotient} * work.chunks * work.chunk_length;
  const auto height =
      static_cast<int>(lesser<std::int64_t>(index.length() - top, work.chunks * work.chunk_length));
  const int begin = thread.quotient * work.chunk_length;
  ptx::follow_previous_kernel();

  right_edge<Op> edge(op);
  edge.template prepend_few<2 * Source::batch, 2 * max_column_chunk>(
      clamp(height - begin, 0, work.chunk_length), [&](auto n, int first) {
        const std::int64_t position = top + (begin + first);
        return from.template read_and_fold<decltype(n)::value>(
            op, position, from.runs_from(origin + index.step() * position, index.step()));
      });
  totals[threadIdx.x] = edge.total();

  // The threads with the first chunks get their own columns' totals.
  fold_columns(op, totals, ceil_div(height, work.chunk_length), work.columns,
               [&](int /*column*/, const state& total) {
                 if (!exists) return;
                 if (partials != nullptr) {
                   partials[block.quotient * index.outputs() + output] = total;
                 } else {
                   write(op, total, index.length(), origin);
                 }
               });
}

}  // namespace warpfold::detail
