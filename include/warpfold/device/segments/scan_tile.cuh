// One block's tile of a segmented scan, in shared memory.
//
// A chunk is a subtree of 16 positions of a segment, and a full chunk has a slot as plan/segments.hpp
// describes. As in a Fenwick tree, the slot's node becomes the total of the largest subtree that ends with
// the chunk. The carries of chunk c are then found by clearing the bits of c one by one.
#pragma once

#include <cstdint>

#include "warpfold/device/grid/column_look_back.cuh"
#include "warpfold/device/plan/scan/segments.hpp"
#include "warpfold/device/segments/tile.cuh"

namespace warpfold::detail {

// A value in shared memory, which its result then replaces.
template <class Value, class Op>
union scan_cell {
  using result_type = decltype(finish(std::declval<Op>(), std::declval<state_of<Op>>(), 0));
  Value value;
  result_type result;
};

struct tile_segments {
  segment_table table;
  int count;
  int positions;
  tile_start start;
};

// A thread keeps to one column, and the threads of a column share its work.
template <class Value, class Op>
class segment_scan_tile {
  using state = state_of<Op>;
  using cell = scan_cell<Value, Op>;
  static constexpr int chunk_length = segment_scan_chunk;

 public:
  WARPFOLD_DEVICE segment_scan_tile(const Op& op, const segment_scan_work& work,
                                    const tile_segments& segments, int columns)
      : op_(op),
        work_(work),
        segments_(segments),
        column_(static_cast<int>(threadIdx.x) & ((1 << work.column_bits) - 1)),
        rank_(column_ < columns ? static_cast<int>(threadIdx.x) >> work.column_bits : idle),
        first_cell_(column_ * work.column_pitch),
        nodes_(dynamic_shared<state>(work.nodes_offset) + column_),
        slots_(ceil_div(segments.positions, +chunk_length)) {
    segment_queue::clear();
  }

  [[nodiscard]] WARPFOLD_DEVICE int column() const { return column_; }

  // Calls `visit(first position, count, first cell)` for batches of up to `batch` of the positions that this
  // thread loads and stores. They are a multiple of 32 apart, so their cells are evenly spaced despite the
  // padding.
  template <class Visit>
  WARPFOLD_DEVICE void for_each_batch(int batch, const Visit& visit) const {
    const int apart = work_.positions_apart;
    for_each_item(apart, [&](int phase) {
      WARPFOLD_ROLLED
      for (int first = phase; first < segments_.positions; first += batch * apart) {
        const int left = (segments_.positions - first + apart - 1) >> (31 - __clz(apart));
        visit(first, lesser(left, batch), dynamic_shared<cell>(0) + first_cell_ + padded_cell(first));
      }
    });
  }

  // Calls `visit(segment, first value)` for each segment that starts in the tile. Here segments count from
  // the array's first, and bad offsets can make that number anything. A barrier must come before and after.
  template <class Visit>
  WARPFOLD_DEVICE void for_each_first_value(const Visit& visit) const {
    for_each_item(segments_.count, [&](int segment) {
      const index_range<int> bounds = segments_.table.bounds(segment);
      if (bounds.length() == 0 || segments_.start.values_before_in(segment) != 0) return;
      visit(segments_.start.segment + segment,
            dynamic_shared<cell>(0)[first_cell_ + padded_cell(bounds.start)].value);
    });
  }

  // Also queues the other segments. A barrier must come before and after.
  WARPFOLD_DEVICE void scan_tiny_segments(bool exclusive, const state& initial) const {
    for_each_item(segments_.count, [&](int segment) {
      const index_range<int> bounds = segments_.table.bounds(segment);
      if (bounds.length() == 0) return;
      if (bounds.length() <= tiny_segment_length && segments_.start.values_before_in(segment) == 0) {
        scan_one<tiny_segment_length>({bounds.start, bounds.length(), 0, exclusive}, initial,
                                      [](auto& /*no carries*/) {});
      } else if (column_ == 0) {
        queue().push(segment);
      }
    });
  }

  // Fills the slots and their nodes. It ends with a barrier.
  WARPFOLD_DEVICE void fold_chunks() const {
    bool has_pair = false;
    for_each_item(slots_, [&](int slot) {
      const int last = slot * chunk_length + chunk_length - 1;
      const int segment = segments_.table.segment_at(lesser(last, segments_.positions - 1));
      const index_range<int> bounds = segments_.table.bounds(segment);
      const int first = bounds.full_subtree_at(last, chunk_length);
      const int rank = first < 0 ? 0 : ((first - bounds.start) >> chunk_shift) + 1;
      if (column_ == 0)
        chunk_in(slot) = {static_cast<std::uint16_t>(segment), static_cast<std::uint16_t>(rank)};
      if (first < 0) return;
      has_pair |= rank > 1;
      const std::int64_t index = segments_.start.values_before_in(segment) + (first - bounds.start);
      with_cells(first, chunk_length, [&](const auto& own) {
        node(slot) =
            fold_states<chunk_length>(op_, 0, [&](int j) { return lift(op_, own[j].value, index + j); });
      });
    });
    for (int span = 1; __syncthreads_or(has_pair) != 0; span *= 8) {
      has_pair = false;
      for_each_item(slots_, [&](int slot) {
        const int rank = chunk_in(slot).rank;
        if ((rank & (8 * span - 1)) != span) return;
        join_subtrees(slot, rank, span);
        has_pair |= rank > 8 * span;
      });
    }
  }

  // Whether the tile starts with a full subtree, and that subtree's total.
  [[nodiscard]] WARPFOLD_DEVICE bool has_subtree() const {
    return segments_.table.bounds(0).length() >= work_.subtree;
  }
  [[nodiscard]] WARPFOLD_DEVICE state subtree_total() const { return node(work_.subtree / chunk_length - 1); }

  // Replaces the remaining values by their results. A thread takes the chunk that follows a slot's chunk, or
  // the first chunk of a queued segment.
  WARPFOLD_DEVICE void scan_chunks(const column_look_back<Op>& earlier, bool exclusive,
                                   const state& initial) const {
    for_each_item(slots_ + queue().size(), [&](int item) {
      const bool is_first = item >= slots_;
      const chunk_id previous = is_first ? chunk_id{queue().segments[item - slots_], 0} : chunk_in(item);
      const int segment = previous.segment;
      const index_range<int> bounds = segments_.table.bounds(segment);
      const int offset = previous.rank * chunk_length;
      const int count = lesser(bounds.length() - offset, +chunk_length);
      if (count <= 0 || (!is_first && offset == 0)) return;
      const chunk own{bounds.start + offset, count, segments_.start.values_before_in(segment) + offset,
                      exclusive};
      scan_one<chunk_length>(own, initial, [&](prefixes<Op, chunk_length>& walk) {
        // Only the tile's first segment can be longer than a subtree, and it has less than two.
        const bool is_past_subtree = segment == 0 && offset >= work_.subtree;
        const int skipped = is_past_subtree ? work_.subtree : 0;
        const int first_slot = (bounds.start + skipped) >> chunk_shift;
        WARPFOLD_ROLLED
        for (int end = (offset - skipped) >> chunk_shift; end > 0; end &= end - 1)
          walk.take_in(node(first_slot + end - 1));
        if (segment > 0) return;
        int rank = 0;
        if (is_past_subtree) {
          rank = earlier.carries_in_subtree();
          walk.take_in(earlier.with_carries(subtree_total(), rank, column_));
        }
        WARPFOLD_ROLLED
        for (; rank < earlier.carry_count(); ++rank) walk.take_in(earlier.carry(rank, column_));
      });
    });
  }

 private:
  static constexpr int idle = 1 << 20;  // The rank of a thread whose column does not exist.
  static constexpr int chunk_shift = log2_of(chunk_length);

  struct alignas(4) chunk_id {
    std::uint16_t segment;
    std::uint16_t rank;  // From 1, among the segment's chunks in this tile. 0 if the slot has no chunk.
  };

  struct chunk {
    int position;
    int count;
    std::int64_t index;  // In the segment.
    bool exclusive;
  };

  // The cells of any chunk. It may be short, and may have a cell of padding in it.
  struct any_cells {
    int first;  // In bytes of shared memory.
    int before_padding;
    int count;

    [[nodiscard]] WARPFOLD_DEVICE bool has(int j) const { return j < count; }
    WARPFOLD_DEVICE cell& operator[](int j) const {
      return dynamic_shared<cell>(ptx::keep(j < before_padding ? first : first + int{sizeof(cell)}))[j];
    }
  };

  struct adjacent_cells {
    cell* first;

    [[nodiscard]] WARPFOLD_DEVICE static bool has(int /*j*/) { return true; }
    WARPFOLD_DEVICE cell& operator[](int j) const { return first[j]; }
  };

  // Calls `use(cells)`. A long segment starts with the tile, so its chunks are full and have no padding in
  // them.
  template <int N = chunk_length, class Use>
  WARPFOLD_DEVICE void with_cells(int position, int count, const Use& use) const {
    const any_cells own{(first_cell_ + padded_cell(position)) * int{sizeof(cell)}, 32 - (position & 31),
                        count};
    if constexpr (N == chunk_length) {
      if (__all_sync(__activemask(), lesser(own.before_padding, count) >= N) != 0)
        return use(adjacent_cells{dynamic_shared<cell>(own.first)});
    }
    use(own);
  }

  // Three levels of the tree over up to 8 subtrees of `span` chunks, of which the first ends at `slot`.
  WARPFOLD_DEVICE void join_subtrees(int slot, int rank, int span) const {
    const auto exists = [&](int i) {
      return slot + i * span < slots_ && chunk_in(slot + i * span).rank == rank + i * span;
    };
    const auto at = [&](int i) -> state& { return node(slot + i * span); };
    if (!exists(1)) return;
    const state two = at(1) = op_.combine(at(0), at(1));
    if (!exists(3)) return;
    const state four = at(3) = op_.combine(two, op_.combine(at(2), at(3)));
    if (!exists(5)) return;
    const state later_two = at(5) = op_.combine(at(4), at(5));
    if (exists(7)) at(7) = op_.combine(four, op_.combine(later_two, op_.combine(at(6), at(7))));
  }

  // A short chunk is padded with its first state, so that the operator meets only real ones.
  template <int N, class TakeCarries>
  WARPFOLD_DEVICE void scan_one(const chunk& own, const state& initial,
                                const TakeCarries& take_carries) const {
    items<state, N> states;
    with_cells<N>(own.position, own.count, [&](const auto& cells) {
      states.item[0] = lift(op_, cells[0].value, own.index);
      WARPFOLD_UNROLL
      for (int j = 1; j < N; ++j) {
        states.item[j] = states.item[0];
        if (cells.has(j)) states.item[j] = lift(op_, cells[j].value, own.index + j);
      }
    });
    scan_block<N>(op_, states.item);
    prefixes<Op, N> walk(op_, states.item);
    take_carries(walk);
    const state before = walk.settle(initial);
    if (own.exclusive) {
      ptx::keep_branch();
      shift_in<N>(states.item, before);
    }
    with_cells<N>(own.position, own.count, [&](const auto& cells) {
      WARPFOLD_UNROLL
      for (int j = 0; j < N; ++j) {
        const auto result =
            finish(op_, states.item[j], own.index + lesser(j + (own.exclusive ? 0 : 1), own.count));
        if (cells.has(j)) cells[j].result = result;
      }
    });
  }

  template <class Visit>
  WARPFOLD_DEVICE void for_each_item(int count, const Visit& visit) const {
    WARPFOLD_ROLLED
    for (int item = rank_; item < count; item += segment_scan_threads >> work_.column_bits) visit(item);
  }

  [[nodiscard]] WARPFOLD_DEVICE state& node(int slot) const { return nodes_[slot << work_.column_bits]; }
  [[nodiscard]] WARPFOLD_DEVICE chunk_id& chunk_in(int slot) const {
    return dynamic_shared<chunk_id>(work_.slots_offset)[slot];
  }
  [[nodiscard]] WARPFOLD_DEVICE segment_queue queue() const {
    return {dynamic_shared<std::uint16_t>(work_.queue_offset), work_.max_queued};
  }

  const Op& op_;
  const segment_scan_work& work_;
  const tile_segments& segments_;
  int column_;
  int rank_;  // Among the threads of the column.
  int first_cell_;
  state* nodes_;
  int slots_;
};

}  // namespace warpfold::detail
