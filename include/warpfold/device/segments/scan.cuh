// Scans that restart at offsets, or wherever a key changes, in a single pass.
#pragma once

#include <cstdint>

#include "warpfold/device/grid/tile_queue.cuh"
#include "warpfold/device/load/sink.cuh"
#include "warpfold/device/load/source.cuh"
#include "warpfold/device/plan/indexer.hpp"
#include "warpfold/device/segments/key_runs.cuh"
#include "warpfold/device/segments/scan_tile.cuh"

namespace warpfold::detail {

// Where a scan restarts. One of the two exists.
struct scan_restarts {
  segment_offsets offsets;
  key_array keys;
};

// `start` is the first value of the thread's column. ptx::finish_copies must follow.
template <class Source, class Tile>
WARPFOLD_DEVICE void load_scan_tile(const Source& from, bool are_verbatim, const Tile& tile,
                                    const segment_scan_work& work, const unsigned char* start) {
  const int cell_step = ptx::keep(padded_cell(work.positions_apart));
  using value = typename Source::value;
  if constexpr (alignof(value) == sizeof(value) && sizeof(value) >= 4 && sizeof(value) <= 16) {
    // Values that need no conversion go to shared memory without passing through registers.
    if (are_verbatim) {
      return tile.for_each_batch(work.input.batch, [&](int first, int count, auto* cells) {
        const global_run run{start + first * work.input.position, work.input.within_batch};
        WARPFOLD_UNROLL
        for (int j = 0; j < Source::batch; ++j, cells += cell_step) {
          if (j < count) ptx::start_copy<sizeof(value)>(cells, run.at(j));
        }
      });
    }
  }
  tile.for_each_batch(work.input.batch, [&](int first, int count, auto* cells) {
    items<value, Source::batch> values;
    const clamped_run<global_run> run{{start + first * work.input.position, work.input.within_batch},
                                      count - 1};
    from.elements.template read<Source::batch, 1>(values.item, run);
    WARPFOLD_UNROLL
    for (int j = 0; j < Source::batch; ++j, cells += cell_step) {
      if (j < count) cells->value = values.item[j];
    }
  });
}

template <class Source>
bool has_verbatim_values(const Source& from) {
  if constexpr (reads_two_arrays<Source>) {
    return false;
  } else {
    return from.elements.are_verbatim();
  }
}

template <class Sink, class Tile>
WARPFOLD_DEVICE void store_scan_tile(const Sink& sink, const Tile& tile, const segment_scan_work& work,
                                     std::int64_t origin) {
  const int cell_step = ptx::keep(padded_cell(work.positions_apart));
  sink.visit([&]<class Out>(std::type_identity<Out>) {
    tile.for_each_batch(work.output.batch, [&](int first, int count, const auto* cells) {
      unsigned char* const to =
          reinterpret_cast<unsigned char*>(sink.output) + origin + first * work.output.position;
      WARPFOLD_UNROLL
      for (int j = 0; j < segment_store_batch; ++j, cells += cell_step) {
        unsigned char* const address = ptx::advance(to, j, work.output.within_batch);
        if (j < count) store_if(true, address, convert<Out>(cells->result));
      }
    });
  });
}

template <class Source, class Op, class Sink, class Initial>
__global__ void __launch_bounds__(segment_scan_threads, sizeof(state_of<Op>) <= 8 ? 5 : 1)
    scan_segments_kernel(const __grid_constant__ Source from, const __grid_constant__ Op op,
                         const __grid_constant__ Sink sink, const Initial initial, bool exclusive,
                         bool are_verbatim, const __grid_constant__ scan_restarts restarts,
                         const __grid_constant__ segment_scan_work work,
                         const __grid_constant__ indexer index, const tile_start* tile_starts,
                         const std::int64_t* run_starts, const tile_queue queue) {
  using state = state_of<Op>;
  const operand_array& input = from.arrays[operand::input];
  const auto start_of = [&](std::int64_t tile) {
    return restarts.keys.exists() ? tile_start_in_run(run_starts, tile, work, index.length())
                                  : tile_starts[tile];
  };
  ptx::follow_previous_kernel();

  // Take a tile. Tickets go to blocks roughly in order, so a block can prefetch a later tile while it waits.
  const unsigned later = blockIdx.x + work.prefetch_distance;
  if (work.prefetch_distance > 0 && threadIdx.x == warp_size && later < work.tiles)
    prefetch_tile(input, 1, restarts.offsets, start_of(later), start_of(later + 1));
  const int number = queue.take();
  const division<int> by_across = work.tiles_across.divide(number);
  const division<int> by_column = work.column_tiles.divide(by_across.remainder);
  const std::int64_t first_column = std::int64_t{by_column.remainder} << work.column_bits;
  const auto columns =
      static_cast<int>(lesser<std::int64_t>(work.columns.extent - first_column, 1 << work.column_bits));

  // Load its values, and the bounds of its segments.
  auto* const bounds = dynamic_shared<std::uint16_t>(work.bounds_offset);
  const segment_tile place(start_of(by_across.quotient), start_of(by_across.quotient + 1), work.max_positions,
                           work.max_bounds, bounds);
  tile_segments segments{{}, 0, place.positions, place.start};
  const segment_scan_tile<typename Source::value, Op> tile(op, work, segments, columns);
  const offset_set origin = index.output(by_column.quotient * work.columns.extent + first_column) +
                            work.columns.stride * tile.column() + index.step() * place.start.position;
  if constexpr (reads_two_arrays<Source>) {
    from.fill_cells(tile, work, origin, index.step());
  } else {
    load_scan_tile(from, are_verbatim, tile, work, input.address(origin.input));
  }
  int ended = place.ended;
  if (restarts.keys.exists()) {
    ended = list_runs(restarts.keys, place.start.position, place.positions, bounds);
  } else {
    place.load_bounds(restarts.offsets);
  }
  segments.table = segment_table(bounds, ended);
  segments.count = ended + 1;
  ptx::finish_copies();
  __syncthreads();
  if constexpr (reads_two_arrays<Source>) from.start_segments(tile, origin, restarts.offsets.count);

  tile.scan_tiny_segments(exclusive, initial(op));
  tile.fold_chunks();

  // Exchange totals with the other tiles of the first segment.
  const auto tiles_before = static_cast<int>(
      lesser<std::int64_t>(place.start.values_before >> (31 - __clz(work.subtree)), by_across.quotient));
  const column_look_back<Op> earlier(
      op, queue.statuses<state>() + (std::int64_t{number} << work.column_bits), queue.epoch(),
      std::int64_t{work.tiles_across.value()} << work.column_bits, tiles_before, columns, work.column_bits,
      dynamic_shared<state>(work.carries_offset));
  if (work.tiles_along > 1)
    earlier.publish([&](int /*own column*/) { return tile.subtree_total(); }, tile.has_subtree());
  earlier.wait_for_carries();

  tile.scan_chunks(earlier, exclusive, initial(op));
  __syncthreads();
  store_scan_tile(sink, tile, work, origin.output * work.output_bytes);
}

}  // namespace warpfold::detail
