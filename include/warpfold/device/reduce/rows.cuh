// Long contiguous rows, of which a flat array is one. A block takes several whole rows, or one split of a
// row. The last block of a split row folds the partials, so there is a single launch.
#pragma once

#include <concepts>
#include <cstdint>

#include "warpfold/block/fold_columns.cuh"
#include "warpfold/device/grid/last_block.cuh"
#include "warpfold/device/reduce/warp_tile.cuh"
#include "warpfold/device/runtime/launch.cuh"

namespace warpfold::detail {

template <class State>
inline constexpr int row_tiles_limit = max_row_tiles(sizeof(State));

// The totals of a block's tiles, at [tile * rows_per_block + row].
template <class Op>
WARPFOLD_DEVICE state_of<Op>* row_tile_totals() {
  return shared_array<state_of<Op>, row_tiles_limit<state_of<Op>>, row_work>();
}

struct row_block {
  std::int64_t first_row;
  int rows;
  int tiles;  // Of each row.
};

// The epilogue folds each row's tiles, and writes the result or passes it on as a partial.
template <class Op, class Writer>
WARPFOLD_DEVICE void finish_rows(const Op& op, const Writer& write, const row_work& work, row_block block,
                                 last_block_fold<state_of<Op>> partials) {
  const bool is_split = work.splits.value() > 1;
  const auto write_row = [&](int row, const state_of<Op>& total) {
    write(op, total, work.length, work.rows.stride * (block.first_row + row));
  };
  fold_columns(op, row_tile_totals<Op>(), block.tiles, work.rows_per_block,
               [&](int row, const state_of<Op>& total) {
                 if (is_split) {
                   partials.publish(total);
                 } else if (row < block.rows) {
                   write_row(row, total);
                 }
               });
  if (is_split) partials.fold(op, [&](const state_of<Op>& total) { write_row(0, total); });
}

// The epilogue does not depend on the element type, so an operator's many kernels for narrow and integer
// types call one copy, which is then compiled once.
template <class Op, class Writer>
__device__ __noinline__ void call_finish_rows(const Op& op, const Writer& write, const row_work& work,
                                              row_block block, last_block_fold<state_of<Op>> partials) {
  finish_rows(op, write, work, block, partials);
}

template <class Source, class Op, class Writer>
__global__ void __launch_bounds__(row_threads, sizeof(state_of<Op>) <= 8 ? 4 : 3)
    reduce_rows_kernel(const __grid_constant__ Source from, const __grid_constant__ Op op,
                       const __grid_constant__ Writer write, const __grid_constant__ row_work work,
                       tile_status<state_of<Op>>* statuses, std::uint32_t* counters) {
  using stored = typename Source::elements_type::stored;
  constexpr int tile_size = warp_tile<Source, Op, true>::size;

  // Find the block's rows, and its split of them.
  const division<int> place = work.splits.divide(static_cast<int>(blockIdx.x));
  const std::int64_t first_row = std::int64_t{place.quotient} * work.rows_per_block.value();
  const std::int64_t begin = place.remainder * work.split_length;
  const auto rows =
      static_cast<int>(lesser<std::int64_t>(work.rows.extent - first_row, work.rows_per_block.value()));
  const auto count = static_cast<int>(lesser(work.split_length, work.length - begin));
  const int tiles = greater(ceil_div(count, +tile_size), 1);
  const auto* const x = reinterpret_cast<const stored*>(from.arrays[operand::input].data) +
                        first_row * work.rows.stride.input + begin;
  const auto* const y = reinterpret_cast<const stored*>(from.arrays[operand::partner].data) +
                        first_row * work.rows.stride.partner + begin;
  const auto first_tile = static_cast<int>(begin / tile_size);
  const int full_tiles =
      static_cast<int>(lesser<std::int64_t>(count, work.length - begin - work.margin)) / tile_size;
  ptx::follow_previous_kernel();

  // Take a ticket now, so that it has arrived by the time that the epilogue needs it.
  const last_block_fold<state_of<Op>> partials(statuses + first_row * work.statuses_per_row,
                                               counters + first_row * work.counters_per_row, place.remainder,
                                               work.splits.value());

  // The warps take the tiles in turn, the full ones first. In the last block, rows that do not exist repeat
  // the last one that does. The shuffle tells the compiler that the lanes agree.
  int item = shuffle(static_cast<int>(threadIdx.x) / warp_size, 0);
  const auto fold_tiles = [&](auto is_full, int until) {
    WARPFOLD_ROLLED
    for (; item < until * work.rows_per_block.value(); item += row_threads / warp_size) {
      const division<int> tile = work.rows_per_block.divide(item);
      const int first = tile.quotient * tile_size;
      const offset_set at = work.rows.stride * lesser(tile.remainder, rows - 1) +
                            work.run_gap * work.tiles_per_run.divide(first_tile + tile.quotient).quotient;
      const state_of<Op> total = warp_tile<Source, Op, decltype(is_full)::value>::fold(
          from, op, x + at.input + first, y + at.partner + first, lesser(count - first, +tile_size),
          begin + first);
      if (lane_index() == 0) row_tile_totals<Op>()[item] = total;
    }
  };
  fold_tiles(std::true_type{}, full_tiles);
  fold_tiles(std::false_type{}, tiles);

  if constexpr (sizeof(stored) <= 2 || std::integral<stored>) {
    call_finish_rows(op, write, work, {first_row, rows, tiles}, partials);
  } else {
    finish_rows(op, write, work, {first_row, rows, tiles}, partials);
  }
}

template <class Source, class Op, class Writer>
void launch_reduce_rows(const grid_shape& grid, const row_work& work, const Source& from, const Op& op,
                        const Writer& write, const bound_workspace& memory) {
  launch<reduce_rows_kernel<Source, Op, Writer>>(grid, memory.stream, from, op, write, work,
                                                 memory.get<tile_status<state_of<Op>>>(work.statuses),
                                                 memory.get<std::uint32_t>(work.counters));
}

}  // namespace warpfold::detail
