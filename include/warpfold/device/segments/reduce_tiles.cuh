// The first step of a reduction of segments with one column or a few, in tiles that are staged in shared
// memory.
//
// No thread folds more than 16 values or totals at a time, so the speed hardly depends on the segments'
// lengths. Within a tile, small subtrees of 16 values and large ones of 256 get slots as plan/segments.hpp
// describes.
#pragma once

#include <cstdint>

#include "warpfold/device/load/staging.cuh"
#include "warpfold/device/segments/partials.cuh"
#include "warpfold/device/segments/tile.cuh"

namespace warpfold::detail {

// The lanes of a long segment start 16 items apart, and would all read the same two banks. So each lane reads
// the four quarters of its 16 items in an order of its own: its k-th quarter is number k ^
// quarter_order(rank).
WARPFOLD_DEVICE int quarter_order(int rank) { return rank >> 1 & 3; }

struct quartered_run {
  static constexpr bool packed = false;
  strided_run<int> run;
  int order;

  [[nodiscard]] WARPFOLD_DEVICE const unsigned char* at(int j, int k) const {
    return run.at(4 * (k ^ order)) + j * run.step;
  }
};

// Combines the totals of the four quarters, putting them back in order.
template <class Op, class Quarter>
WARPFOLD_DEVICE state_of<Op> fold_quarters(const Op& op, int order, const Quarter& quarter) {
  const auto join = [&](int bit, const state_of<Op>& earlier, const state_of<Op>& later) {
    const bool swapped = (order & bit) != 0;
    return op.combine(pick(swapped, later, earlier), pick(swapped, earlier, later));
  };
  return join(2, join(1, quarter(0), quarter(1)), join(1, quarter(2), quarter(3)));
}

// The steps for a tile that has been staged. A thread keeps to one column, and the threads of a column share
// its work.
template <class Source, class Op, class Writer>
struct staged_segments {
  using state = state_of<Op>;
  static constexpr int small = segment_tile_radix;
  static constexpr int large = small * small;
  static constexpr int short_length = short_segment_length(sizeof(typename Source::value));
  static constexpr int idle = 1 << 16;  // The rank of a thread that is left over.

  const Source& from;
  const Op& op;
  const Writer& write;
  const segment_partials<state>& partials;
  const segment_tile_work& work;
  const offset_set& step;
  const segment_tile& tile;
  segment_table table;
  per_operand<int> starts;
  int column;
  std::int64_t output;      // The column's number among all of a segment's outputs.
  offset_set first_result;  // The column's, of the tile's first segment.
  int rank;                 // Among the threads of the column.
  int threads;              // Of the column.

  WARPFOLD_DEVICE void fold_small_subtrees() const {
    const int order = quarter_order(rank);
    WARPFOLD_ROLLED
    for (int last = rank * small + small - 1; last < tile.positions; last += threads * small) {
      const int segment = table.segment_at(last);
      const index_range<int> bounds = table.bounds(segment);
      const int first = bounds.full_subtree_at(last, small);
      if (first < 0) continue;
      items<typename Source::value, small> values;
      const std::uint32_t kept = from.template read<4, 4>(
          values.item, [&](operand which) { return quartered_run{run_from(which, first), order}; });
      const std::int64_t index = tile.start.values_before_in(segment) + (first - bounds.start);
      *total_at<small>(first) = fold_quarters(op, order, [&](int k) {
        return Source::template fold<4>(op, values.item + 4 * k, kept >> (4 * k), index + 4 * (k ^ order));
      });
    }
  }

  WARPFOLD_DEVICE void fold_large_subtrees() const {
    const int order = quarter_order(rank);
    WARPFOLD_ROLLED
    for (int last = rank * large + large - 1; last < tile.positions; last += threads * large) {
      const int first = table.bounds(table.segment_at(last)).full_subtree_at(last, large);
      if (first < 0) continue;
      *total_at<large>(first) = fold_quarters(op, order, [&](int k) {
        return fold_states<4>(op, 4 * (k ^ order), totals_from(total_at<small>(first)));
      });
    }
  }

  // Also queues the other segments that end in this tile.
  WARPFOLD_DEVICE void finish_short_segments() const {
    WARPFOLD_ROLLED
    for (int segment = rank; segment < tile.ended; segment += threads) {
      const index_range<int> bounds = table.bounds(segment);
      const int length = bounds.length();
      if (length > short_length || tile.start.values_before_in(segment) != 0) {
        if (column == 0) queue().push(segment);
        continue;
      }
      state total = op.identity();
      if (length > 0) {
        items<typename Source::value, short_length> values;
        const std::uint32_t kept = from.template read<short_length>(values.item, [&](operand which) {
          return clamped_run<strided_run<int>>{run_from(which, bounds.start), length - 1};
        });
        total = fold_first<short_length>(
            op, length, [&](int j) { return Source::template fold<1>(op, values.item + j, kept >> j, j); });
      }
      write(op, total, length, output_of(segment));
    }
  }

  // The slots of the partials are ranges of the whole array. The last threads take them, because the first
  // ones have queued segments to finish.
  WARPFOLD_DEVICE void write_partials() const {
    const auto subtree = static_cast<int>(partials.subtree());
    const int first_range_end = subtree - 1 - static_cast<int>(tile.start.position & (subtree - 1));
    WARPFOLD_ROLLED
    for (int last = first_range_end + (threads - 1 - rank) * subtree; rank < threads && last < tile.positions;
         last += threads * subtree) {
      const int segment = table.segment_at(last);
      const std::int64_t slot = (tile.start.position + last) >> partials.subtree_shift;
      const int first = table.bounds(segment).full_subtree_at(last, subtree);
      if (output == 0) partials.slot_segments[slot] = first < 0 ? -1 : tile.start.segment + segment;
      if (first < 0) continue;
      partials.nodes[slot * partials.columns.value() + output] =
          fold_few<1, 2 * segment_tile_radix>(op, subtree / large, totals_from(total_at<large>(first)));
    }
  }

  // A segment's tail is what follows its last partial. From the right, that is up to 15 values, then up to 15
  // small subtrees, then up to 15 large ones.
  WARPFOLD_DEVICE void finish_queued_segments() const {
    const auto subtree = static_cast<int>(partials.subtree());
    WARPFOLD_ROLLED
    for (int item = rank; item < queue().size(); item += threads) {
      const int segment = queue().segments[item];
      const index_range<int> bounds = table.bounds(segment);
      const int tail = bounds.length() & (subtree - 1);
      const std::int64_t length = tile.start.values_before_in(segment) + bounds.length();
      right_edge<Op> edge(op);
      if (const int values = tail & (small - 1); values > 0) {
        edge.template prepend_items<small / 2>(values, [&](auto n, int first) {
          return from.template read_and_fold<decltype(n)::value>(
              op, length - (values - first),
              [&](operand which) { return run_from(which, bounds.stop - values + first); });
        });
      }
      const state* totals = total_at<small>(bounds.stop - (tail & (large - 1)));
      WARPFOLD_ROLLED
      for (int count = tail / small; count > 0; count /= segment_tile_radix) {
        edge.template prepend_few_states<2, segment_tile_radix>(count % segment_tile_radix,
                                                                totals_from(totals));
        totals = total_at<large>(bounds.stop - tail);
      }
      if (length < subtree) {
        write(op, edge.total(), length, output_of(segment));
      } else if (tail > 0) {
        partials.tail(tile.start.position + (bounds.stop - tail), output) = edge.total();
      }
    }
  }

  [[nodiscard]] WARPFOLD_DEVICE segment_queue queue() const {
    return {dynamic_shared<std::uint16_t>(work.queue_offset), work.max_queued};
  }
  [[nodiscard]] WARPFOLD_DEVICE strided_run<int> run_from(operand which, int position) const {
    const staging& at = work.staged[which];
    return {dynamic_shared() + (starts[which] + column * at.column_step) + position * at.position_step,
            at.position_step, false};
  }
  [[nodiscard]] WARPFOLD_DEVICE offset_set output_of(int segment) const {
    return first_result + step * segment;
  }
  // The total of the subtree of Size values that starts at `position`.
  template <int Size>
  [[nodiscard]] WARPFOLD_DEVICE state* total_at(int position) const {
    auto* const totals = dynamic_shared<state>(Size == small ? work.small_offset : work.large_offset);
    return totals + ((position >> log2_of(Size)) * work.width.value() + column);
  }
  WARPFOLD_DEVICE auto totals_from(const state* first) const {
    return [first, width = work.width.value()](int i) { return first[i * width]; };
  }
};

// As many blocks as leave a thread enough registers not to spill.
template <class Source, class Op>
constexpr int segment_tile_blocks() {
  constexpr int value_bytes = sizeof(typename Source::value);
  constexpr int state_bytes = sizeof(state_of<Op>);
  if (value_bytes > 8) return 4;
  if (state_bytes <= 8) return max_segment_tiles_per_sm - (Source::is_paired ? 1 : 0);
  if (state_bytes <= 16 && value_bytes <= 4) return 7;
  const bool is_plain = !Source::is_paired && Source::mask_method == masking::none;
  return is_plain && state_bytes <= 24 ? 5 : 4;
}

template <class Source, class Op, class Writer>
__global__ void __launch_bounds__(segment_threads, segment_tile_blocks<Source, Op>())
    reduce_segment_tiles_kernel(const __grid_constant__ Source from, const __grid_constant__ Op op,
                                const __grid_constant__ Writer write,
                                const __grid_constant__ segment_partials<state_of<Op>> partials,
                                const __grid_constant__ segment_tile_work work,
                                const __grid_constant__ indexer index, const tile_start* tile_starts) {
  using steps = staged_segments<Source, Op, Writer>;
  const int width = work.width.value();
  const int threads_per_column = work.width.divide(segment_threads).quotient;
  const auto [rank, column] = work.width.divide(static_cast<int>(threadIdx.x));
  const auto [batch, number] = work.tiles.divide(static_cast<int>(blockIdx.x));
  const offset_set origin = batch == 0 ? offset_set{} : index.output(std::int64_t{batch} * width);
  segment_queue::clear();
  ptx::follow_previous_kernel();

  // Stage the tile's values and bounds.
  auto* const bounds = dynamic_shared<std::uint16_t>(work.bounds_offset);
  const segment_tile tile(tile_starts[number], tile_starts[number + 1], work.capacity, work.path.max_bounds(),
                          bounds);
  const per_operand<int> starts = start_staging<compiled_copies::one_run_or_indexer>(
      from, work.staged, index, {{1, tile.positions, width, 30}, origin, tile.start.position},
      segment_threads);
  tile.load_bounds(partials.offsets);
  ptx::finish_copies();
  __syncthreads();

  const steps staged{from,
                     op,
                     write,
                     partials,
                     work,
                     index.step(),
                     tile,
                     segment_table(bounds, tile.ended),
                     starts,
                     column,
                     std::int64_t{batch} * width + column,
                     origin + work.columns.stride * column + index.step() * tile.start.segment,
                     rank < threads_per_column ? rank : steps::idle,
                     threads_per_column};
  staged.fold_small_subtrees();
  __syncthreads();
  staged.fold_large_subtrees();
  staged.finish_short_segments();  // It goes here because the step before leaves most warps idle.
  __syncthreads();

  // Prefetch a later tile. Finding it takes a load, so this falls to a warp that the last two steps seldom
  // need. Before a barrier, that load would hold up the whole block.
  const std::int64_t later = std::int64_t{number} + work.prefetch_distance;
  if (threadIdx.x == segment_threads / 2 && later > number && later < work.path.tiles &&
      work.staged[operand::input].method == copy_method::one_run)
    prefetch_tile(from.arrays[operand::input], width, partials.offsets, tile_starts[later],
                  tile_starts[later + 1]);
  staged.write_partials();
  staged.finish_queued_segments();
}

}  // namespace warpfold::detail
