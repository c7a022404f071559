// The first step for segments of one column or a few: tiles of equal work, staged in shared memory.
#pragma once

#include <cstdint>

#include "warpfold/device/segment_tiles.cuh"
#include "warpfold/device/staging.cuh"
#include "warpfold/device/tuning.hpp"

namespace warpfold::detail {

// Within a tile the pyramid has two levels, of 16 and of 256 values.
inline constexpr int tile_radix = 16;

struct segment_staging {
  axis columns;
  divider<int> width;  // Their extent.
  per_operand<staging> staged;
  int most_listed;
  int bounds_offset;
  int list_offset;
  int small_offset;
  int large_offset;
  int shared_bytes;

  segment_staging(const operands& arrays, const offset_set& step, const axis& across,
                  const segment_tiling& tiling, int state_bytes, int short_length)
      : columns(across),
        width(static_cast<int>(across.extent)),
        staged{},
        most_listed(tiling.work / (short_length + 1 + segment_weight) + 4),
        bounds_offset(
            plan_linear_staging(staged, arrays, step, across, tiling.capacity, tuning.segment_threads)),
        list_offset(bounds_offset + most_bounds(tiling.work, segment_weight) * 2),
        small_offset(round_up(list_offset + most_listed * 2, 128)),
        large_offset(small_offset + tiling.capacity / tile_radix * width.value() * state_bytes),
        shared_bytes(large_offset +
                     tiling.capacity / (tile_radix * tile_radix) * width.value() * state_bytes) {}
};

// A lane's k-th quarter of 16 items starts at item 4 * (k ^ quarter_order(rank)).
WARPFOLD_DEVICE int quarter_order(int rank) { return rank >> 1 & 3; }

struct quartered_run {
  static constexpr bool packed = false;
  strided_run<int> run;
  int order;

  [[nodiscard]] WARPFOLD_DEVICE const unsigned char* at(int j, int k) const {
    return run.at(4 * (k ^ order)) + j * run.step;
  }
};

// A run that ends with element `last`, which stands in for the rest.
struct clamped_run {
  static constexpr bool packed = false;
  strided_run<int> run;
  int last;

  [[nodiscard]] WARPFOLD_DEVICE const unsigned char* at(int j, int /*run*/) const {
    return run.at(j == 0 ? 0 : lesser(j, last));
  }
};

// 16 items. The lanes of a long segment start 16 apart, and would all meet in two banks; so each takes its
// four quarters in an order of its own, and puts their totals back in order as it combines them.
template <class Op, class Quarter>
WARPFOLD_DEVICE state_of<Op> fold_sixteen(const Op& op, int order, const Quarter& quarter) {
  const auto join = [&](int bit, const state_of<Op>& earlier, const state_of<Op>& later) {
    const bool swapped = (order & bit) != 0;
    return op.combine(pick(swapped, later, earlier), pick(swapped, earlier, later));
  };
  return join(2, join(1, quarter(0), quarter(1)), join(1, quarter(2), quarter(3)));
}

// Segments of up to this length take a shorter way.
template <class Source>
inline constexpr int short_segment = lesser(+Source::batch, 6);

// The steps for a tile that has been staged. A thread keeps to one column, and the threads of a column share
// its work.
template <class Source, class Op, class Writer>
struct staged_segments {
  using state = state_of<Op>;
  static constexpr int small = tile_radix;
  static constexpr int large = tile_radix * tile_radix;
  static constexpr int idle = 1 << 16;  // The rank of a thread that is left over.

  const Source& from;
  const Op& op;
  const Writer& write;
  const segment_pyramid<state>& pyramid;
  const segment_staging& plan;
  const offset_set& step;
  const segment_tile& tile;
  segment_table table;
  per_operand<int> starts;
  int column;
  int rank;
  int team;

  WARPFOLD_DEVICE static int& listed_count() {
    __shared__ int count;
    return count;
  }

  // Lists the other segments that end here, so that a few of them do not slow every warp.
  WARPFOLD_DEVICE void finish_short_segments() const {
    constexpr int most = short_segment<Source>;
    WARPFOLD_ROLLED
    for (int segment = rank; segment < tile.ended; segment += team) {
      const interval<int> bounds = table.bounds(segment);
      const int length = bounds.length();
      if (length > most || tile.passed(segment) != 0) {
        if (column == 0) listed()[lesser(atomicAdd(&listed_count(), 1), plan.most_listed - 1)] = segment;
        continue;
      }
      state total = op.identity();
      if (length > 0) {
        items<typename Source::value, most> values;
        const std::uint32_t kept = from.template read<most>(values.item, [&](operand which) {
          return clamped_run{run_from(which, bounds.start), length - 1};
        });
        total = fold_first<most>(op, length, [&](int j) {
          return Source::template fold_read<1>(op, values.item + j, kept >> j, j);
        });
      }
      write(op, total, length, output_of(segment));
    }
  }

  // Each goes to the slot of the window that it starts in.
  WARPFOLD_DEVICE void fold_small_blocks() const {
    const int order = quarter_order(rank);
    WARPFOLD_ROLLED
    for (int last = rank * small + small - 1; last < tile.values; last += team * small) {
      const int segment = table.segment_at(last);
      const interval<int> bounds = table.bounds(segment);
      const int first = bounds.full_block_at(last, small);
      if (first < 0) continue;
      items<typename Source::value, small> values;
      const std::uint32_t kept = from.template read<4, 4>(
          values.item, [&](operand which) { return quartered_run{run_from(which, first), order}; });
      const std::int64_t logical = tile.passed(segment) + (first - bounds.start);
      *block_at<small>(first) = fold_sixteen(op, order, [&](int k) {
        return Source::template fold_read<4>(op, values.item + 4 * k, kept >> (4 * k),
                                             logical + 4 * (k ^ order));
      });
    }
  }

  WARPFOLD_DEVICE void fold_large_blocks() const {
    const int order = quarter_order(rank);
    WARPFOLD_ROLLED
    for (int last = rank * large + large - 1; last < tile.values; last += team * large) {
      const int first = table.bounds(table.segment_at(last)).full_block_at(last, large);
      if (first < 0) continue;
      *block_at<large>(first) = fold_sixteen(op, order, [&](int k) {
        return fold_states<4>(op, 4 * (k ^ order), blocks_from(block_at<small>(first)));
      });
    }
  }

  // The pieces' windows are the whole array's. The last threads take them, since the first have segments to
  // finish.
  WARPFOLD_DEVICE void post_pieces() const {
    const auto piece = static_cast<int>(pyramid.piece());
    const int first_last = piece - 1 - static_cast<int>(tile.from.position & (piece - 1));
    WARPFOLD_ROLLED
    for (int last = first_last + (team - 1 - rank) * piece; rank < team && last < tile.values;
         last += team * piece) {
      const int segment = table.segment_at(last);
      const std::int64_t slot = (tile.from.position + last) >> pyramid.piece_shift;
      const int first = table.bounds(segment).full_block_at(last, piece);
      if (column == 0) pyramid.owners[slot] = first < 0 ? -1 : tile.from.segment + segment;
      if (first < 0) continue;
      pyramid.blocks[slot * plan.width.value() + column] =
          fold_few<1, 2 * tile_radix>(op, piece / large, blocks_from(block_at<large>(first)));
    }
  }

  // What follows a segment's last piece: its loose values, then its blocks of either size that have no
  // parent.
  WARPFOLD_DEVICE void finish_listed_segments() const {
    const auto piece = static_cast<int>(pyramid.piece());
    WARPFOLD_ROLLED
    for (int item = rank; item < lesser(listed_count(), plan.most_listed); item += team) {
      const int segment = listed()[item];
      const interval<int> bounds = table.bounds(segment);
      const int rest = bounds.length() & (piece - 1);
      const std::int64_t length = tile.passed(segment) + bounds.length();
      right_edge<Op> edge(op);
      if (const int loose = rest & (small - 1); loose > 0) {
        edge.template prepend_items<small / 2>(loose, [&](auto n, int first) {
          return from.template fold<decltype(n)::value>(op, length - (loose - first), [&](operand which) {
            return run_from(which, bounds.stop - loose + first);
          });
        });
      }
      const state* orphans = block_at<small>(bounds.stop - (rest & (large - 1)));
      WARPFOLD_ROLLED
      for (int count = rest / small; count > 0; count /= tile_radix) {
        edge.template prepend_few_states<2, tile_radix>(count % tile_radix, blocks_from(orphans));
        orphans = block_at<large>(bounds.stop - rest);
      }
      if (length < piece) {
        write(op, edge.total(), length, output_of(segment));
      } else if (rest > 0) {
        pyramid.tail(tile.from.position + (bounds.stop - rest), column) = edge.total();
      }
    }
  }

  [[nodiscard]] WARPFOLD_DEVICE std::uint16_t* listed() const {
    return reinterpret_cast<std::uint16_t*>(dynamic_shared() + plan.list_offset);
  }
  [[nodiscard]] WARPFOLD_DEVICE strided_run<int> run_from(operand which, int position) const {
    const staging& at = plan.staged[which];
    return {dynamic_shared() + (starts[which] + column * at.column_step) + position * at.position_step,
            at.position_step, false};
  }
  [[nodiscard]] WARPFOLD_DEVICE offset_set output_of(int segment) const {
    return plan.columns.stride * column + step * tile.from.segment + step * segment;
  }
  // The block of Size values that starts at `position`.
  template <int Size>
  [[nodiscard]] WARPFOLD_DEVICE state* block_at(int position) const {
    auto* const blocks =
        reinterpret_cast<state*>(dynamic_shared() + (Size == small ? plan.small_offset : plan.large_offset));
    return blocks + ((position >> log2_of(Size)) * plan.width.value() + column);
  }
  [[nodiscard]] WARPFOLD_DEVICE auto blocks_from(const state* first) const {
    return [first, width = plan.width.value()](int i) { return first[i * width]; };
  }
};

// As many blocks as leave a thread the registers that it needs.
template <class Source, class Op>
inline constexpr int segment_tile_blocks = sizeof(typename Source::value) > 8 ? 4
                                           : sizeof(state_of<Op>) <= 8        ? 8
                                           : sizeof(state_of<Op>) <= 16 && sizeof(typename Source::value) <= 4
                                               ? 7
                                               : 4;

template <class Source, class Op, class Writer>
__global__ void __launch_bounds__(tuning.segment_threads, segment_tile_blocks<Source, Op>)
    reduce_segment_tiles_kernel(const __grid_constant__ Source from, const __grid_constant__ Op op,
                                const __grid_constant__ Writer write,
                                const __grid_constant__ segment_pyramid<state_of<Op>> pyramid,
                                const __grid_constant__ segment_tiling tiling,
                                const __grid_constant__ segment_staging plan,
                                const __grid_constant__ indexer index) {
  using steps = staged_segments<Source, Op, Writer>;
  const int width = plan.width.value();
  const int team = plan.width.divide(tuning.segment_threads).quotient;
  const auto [rank, column] = plan.width.divide(static_cast<int>(threadIdx.x));
  if (threadIdx.x == 0) steps::listed_count() = 0;
  ptx::follow_previous_kernel();

  auto* const bounds = reinterpret_cast<std::uint16_t*>(dynamic_shared() + plan.bounds_offset);
  const segment_tile tile(tiling.cuts + blockIdx.x, tiling.capacity, most_bounds(tiling.work, segment_weight),
                          bounds);
  const per_operand<int> starts = start_staging(from, plan.staged, index, {{}, plan.columns},
                                                {{1, tile.values, width, 30}, {}, tile.from.position});
  const std::int64_t later = std::int64_t{blockIdx.x} + tuning.segment_prefetch_tiles;
  if (threadIdx.x == tuning.segment_threads - 1 && later < tiling.tiles &&
      plan.staged[operand::input].cut == run_per::tile)
    prefetch_tile(from.arrays[operand::input], width, pyramid.offsets, tiling.cuts + later);
  tile.load_bounds(pyramid.offsets);
  ptx::finish_copies();
  __syncthreads();

  const steps staged{from,
                     op,
                     write,
                     pyramid,
                     plan,
                     index.step(),
                     tile,
                     segment_table(bounds, tile.ended),
                     starts,
                     column,
                     rank < team ? rank : steps::idle,
                     team};
  staged.fold_small_blocks();
  __syncthreads();
  staged.fold_large_blocks();
  staged.finish_short_segments();  // Here, since the step before leaves most warps idle.
  __syncthreads();
  staged.post_pieces();
  staged.finish_listed_segments();
}

}  // namespace warpfold::detail
