// Scans in shared memory. A block stages a tile of the input, each thread walks along a chunk of one
// sequence, and the results leave through a second tile. Each tile has its own array's order, so transposing
// costs nothing more. There are no shuffles, and a value takes few enough instructions to suit narrow types.
//
// The kernel pads with the operator's identity and may commute its operands, so it serves only built-in
// operators.
#pragma once

#include <cstdint>

#include "warpfold/device/scan/staged_totals.cuh"

namespace warpfold::detail {

// If `totals_only`, a block writes the totals of its split and no prefixes.
template <class Source, class Op, class Sink, class Initial>
__global__ void __launch_bounds__(staged_scan_threads, 5)
    scan_staged_kernel(const __grid_constant__ staged_scan_work work, const __grid_constant__ Source from,
                       const __grid_constant__ Op op, const __grid_constant__ Sink sink,
                       const Initial initial, bool exclusive, state_of<Op>* split_totals, bool totals_only) {
  using state = state_of<Op>;
  constexpr int positions = staged_scan_work::positions;
  constexpr int columns = staged_scan_work::columns;
  constexpr int rows = staged_scan_work::rows;
  const staged_totals<Op> totals = {op, work, totals_only};

  // Find the block's sequences, and its split of them.
  const division<int> by_split = work.blocks_per_split.divide(static_cast<int>(blockIdx.x));
  const division<int> by_column = work.column_tiles.divide(by_split.remainder);
  const division<int> by_row = work.row_tiles.divide(by_column.quotient);
  const int first_column = by_column.remainder * work.tile_extents[columns];
  const int first_row = by_row.remainder * work.tile_extents[rows];
  const int begin = by_split.quotient * work.split_length;
  const int end = lesser(begin + work.split_length, work.extents[positions]);
  const auto size_from = [&](int position) {
    return tile_size{{lesser(end - position, work.tile_extents[positions]),
                      lesser(work.extents[columns] - first_column, work.tile_extents[columns]),
                      lesser(work.extents[rows] - first_row, work.tile_extents[rows])}};
  };
  const auto origin_in = [&](const tile_copy& copy) {
    return begin * copy.global_steps[positions] + first_column * copy.global_steps[columns] +
           first_row * copy.global_steps[rows];
  };
  const operand_array& array = from.arrays[operand::input];
  const unsigned char* input = array.data + work.other_inputs(by_row.quotient) + origin_in(work.input);
  unsigned char* output = reinterpret_cast<unsigned char*>(sink.output) +
                          work.other_outputs(by_row.quotient) + origin_in(work.output);
  ptx::follow_previous_kernel();

  start_tile_load(work.input, array, input, size_from(begin));
  const int sequences = work.sequences.value();
  if (!totals_only && begin > 0) {
    totals.carry_in(split_totals + by_split.remainder * sequences,
                    std::int64_t{work.blocks_per_split.value()} * sequences, by_split.quotient);
  }

  state last = op.identity();
  subtree_totals<Op> subtrees;
  WARPFOLD_ROLLED
  for (int position = begin, number = 0; position < end; position += work.tile_extents[positions], ++number) {
    const int next = position + work.tile_extents[positions];
    const staged_step tile = {input, size_from(position), position, number, next >= end};
    ptx::finish_copies();
    __syncthreads();

    // Fold each chunk, if a later one needs its total.
    if (work.chunks > 1 || totals_only) totals.fold_chunks(from, tile);

    // Scan each chunk into the output's tile.
    if (!totals_only) {
      for_each_chunk(work, [&](int own) {
        const staged_chunk chunk(work, tile.size, own);
        if (!chunk.exists) return;
        if (position == 0) last = initial(op);
        totals.start(chunk, tile, last, subtrees);
        chunk.scan(from, op, sink, input, output, position, exclusive, last, subtrees);
        totals.end(chunk, tile, last);
      });
      __syncthreads();
    }

    // The next tile arrives while this one leaves.
    input += work.tile_extents[positions] * work.input.global_steps[positions];
    if (next < end) start_tile_load(work.input, array, input, size_from(next));
    if (!totals_only) store_tile(work.output, output, tile.size);
    output += work.tile_extents[positions] * work.output.global_steps[positions];
  }

  if (!totals_only) return;
  WARPFOLD_ROLLED
  for (int own = static_cast<int>(threadIdx.x); own < sequences; own += staged_scan_threads)
    split_totals[std::int64_t{blockIdx.x} * sequences + own] = totals.of_split(own);
}

template <class Source, class Op, class Sink, class Initial>
void launch_staged_scan(const grid_shape& grid, const staged_scan_work& work, const Source& from,
                        const Op& op, const Sink& sink, const Initial& initial, bool exclusive,
                        const bound_workspace& memory) {
  const auto run = [&](std::int64_t blocks, bool totals_only) {
    launch<scan_staged_kernel<Source, Op, Sink, Initial>>(
        {blocks, grid.threads, grid.shared_bytes}, memory.stream, work, from, op, sink, initial, exclusive,
        memory.get<state_of<Op>>(work.split_totals), totals_only);
  };
  // Nothing needs the totals of the last split.
  if (work.splits > 1) run(grid.blocks - work.blocks_per_split.value(), true);
  run(grid.blocks, false);
}

}  // namespace warpfold::detail
