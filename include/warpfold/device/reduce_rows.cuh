// Long contiguous rows, of which a flat array is one. A block takes several whole rows or an aligned part of
// one, and the last block of a row to finish folds the parts, so there is a single launch.
#pragma once

#include <cstdint>

#include "warpfold/block/fold_columns.cuh"
#include "warpfold/block/reduce.cuh"
#include "warpfold/device/launch.cuh"
#include "warpfold/device/scratch.hpp"
#include "warpfold/device/tuning.hpp"
#include "warpfold/device/warp_tile.cuh"

namespace warpfold::detail {

inline constexpr int row_threads = 256;

// As many tile totals as a block keeps in shared memory.
template <class State>
inline constexpr int max_row_tiles = clamp<int>(floor_power((8 << 10) / sizeof(State)), 8, 256);

template <class State>
struct row_work {
  axis rows;
  std::int64_t length;
  std::int64_t part_length;  // A power of two, or the whole row.
  divider<int> parts;
  divider<int> rows_per_block;  // 1 if a row has several parts.
  State* partials;
  std::uint32_t* tickets;
};

template <class Source, class Op, class Writer>
__global__ void __launch_bounds__(row_threads, 4)
    reduce_rows_kernel(const __grid_constant__ Source from, const __grid_constant__ Op op,
                       const __grid_constant__ Writer write,
                       const __grid_constant__ row_work<state_of<Op>> work) {
  using state = state_of<Op>;
  using tile = warp_tile<Source, Op>;
  state* const totals = shared_array<state, max_row_tiles<state>, tile>();
  const int thread = static_cast<int>(threadIdx.x);
  const int parts = work.parts.value();
  const division<int> place = work.parts.divide(static_cast<int>(blockIdx.x));
  const std::int64_t first_row = std::int64_t{place.quotient} * work.rows_per_block.value();
  const std::int64_t begin = place.remainder * work.part_length;
  const auto count = static_cast<int>(lesser(work.part_length, work.length - begin));
  const int tiles = greater(ceil_div(count, +tile::size), 1);
  ptx::follow_previous_kernel();

  // The warps take the block's tiles in turn. Spare rows of the last block repeat the last row.
  WARPFOLD_ROLLED
  for (int item = thread / warp_size; item < tiles * work.rows_per_block.value();
       item += row_threads / warp_size) {
    const auto [index, row] = work.rows_per_block.divide(item);
    const std::int64_t first = begin + index * tile::size;
    const offset_set at =
        work.rows.stride * lesser(first_row + row, work.rows.extent - 1) + offset_set{first, first, 0, 0, 0};
    const state total = tile::fold(from, op, at, lesser(count - index * tile::size, +tile::size), first);
    if (lane_index() == 0) totals[item] = total;
  }

  // A whole row is done now. A part is published, and draws a ticket.
  bool drew_last = false;
  fold_columns(op, totals, tiles, work.rows_per_block, [&](int row, const state& total) {
    if (parts > 1) {
      work.partials[blockIdx.x] = total;
      drew_last = ptx::draw_ticket(work.tickets + first_row, parts - 1) == parts - 1;
    } else if (first_row + row < work.rows.extent) {
      write(op, total, work.length, work.rows.stride * (first_row + row));
    }
  });
  if (parts == 1 || __syncthreads_or(drew_last) == 0) return;

  // The last ticket: each thread folds an aligned run of the row's parts, and the block folds those.
  const int share = ceil_power(ceil_div(parts, +row_threads));
  const state* const partials = work.partials + first_row * parts + thread * share;
  const state own = fold_sequence<(sizeof(state) <= 8 ? 8 : 2), 24>(
      op, clamp(parts - thread * share, 0, share), [&](int part) { return partials[part]; });
  const state total = block::reduce(own, op, ceil_div(parts, share));
  if (thread == 0) write(op, total, work.length, work.rows.stride * first_row);
}

// Whether reduce_rows can take a layout, and is the faster kernel for it.
inline bool has_long_rows(const layout& shape, const operands& arrays) {
  const axis& row = shape.reduced[0];
  const bool contiguous =
      row.stride.input == 1 && (arrays[operand::partner].data == nullptr || row.stride.partner == 1);
  return shape.reduced.size() == 1 && contiguous &&
         (shape.kept.empty() || (shape.kept.size() == 1 &&
                                 row.extent * arrays[operand::input].element_bytes >= tuning.long_row_bytes));
}

template <class Source, class Op, class Writer>
void reduce_rows(const Source& from, const Op& op, const Writer& write, const layout& shape,
                 cudaStream_t stream) {
  using state = state_of<Op>;
  constexpr std::int64_t tile = warp_tile<Source, Op>::size;
  constexpr std::int64_t warps = row_threads / warp_size;
  constexpr std::int64_t most = max_row_tiles<state>;
  const axis rows = shape.kept.empty() ? axis{1, {}} : shape.kept[0];
  const std::int64_t length = shape.reduced[0].extent;
  const std::int64_t row_tiles = greater<std::int64_t>(ceil_div(length, tile), 1);

  // A block's share: at least a tile a warp, and small enough that the last blocks leave little of the GPU
  // idle.
  const std::int64_t blocks = std::int64_t{multiprocessor_count()} * tuning.row_blocks_per_sm;
  const std::int64_t share = clamp(ceil_power(ceil_div(row_tiles * rows.extent, blocks)), warps, most);
  const std::int64_t parts = ceil_div(row_tiles, share);
  const std::int64_t rows_per_block = clamp<std::int64_t>(
      lesser<std::int64_t>(share, tuning.row_tiles_per_block) / row_tiles, 1, rows.extent);

  const std::int64_t partials = parts > 1 ? parts * rows.extent : 0;
  scratch memory(stream, parts > 1 ? rows.extent : 0, scratch::bytes_for<state>(partials));
  const row_work<state> work = {.rows = rows,
                                .length = length,
                                .part_length = share * tile,
                                .parts = divider<int>(static_cast<int>(parts)),
                                .rows_per_block = divider<int>(static_cast<int>(rows_per_block)),
                                .partials = memory.take<state>(partials),
                                .tickets = memory.counters()};
  launch<reduce_rows_kernel<Source, Op, Writer>>({ceil_div(rows.extent, rows_per_block) * parts, row_threads},
                                                 stream, from, op, write, work);
}

}  // namespace warpfold::detail
