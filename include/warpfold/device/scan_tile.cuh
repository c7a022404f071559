// One block's tile of a strided or segmented scan, in shared memory.
//
// A chunk is an aligned 16 positions of a segment. As in segment_pyramid.cuh, a full chunk has the slot of
// the window that it starts in. That slot ends as the total of the largest subtree that ends with the chunk,
// so the left siblings of chunk c are found by clearing the bits of c one by one. The tiles' mailboxes work
// the same way, a piece to each.
#pragma once

#include <cstdint>

#include "warpfold/device/key_tiles.cuh"
#include "warpfold/device/scan_tiling.hpp"

namespace warpfold::detail {

template <class Value, class Op>
union scan_cell {
  using result_type = decltype(finish(std::declval<Op>(), std::declval<state_of<Op>>(), 0));
  Value value;
  result_type result;
};

// Divides by a number that only the block knows. Their product must stay under 2^31.
class small_divider {
 public:
  WARPFOLD_DEVICE explicit small_divider(int divisor)
      : divisor_(divisor), magic_((1U << 31) / greater(divisor, 1) + 1) {}

  [[nodiscard]] WARPFOLD_DEVICE int value() const { return divisor_; }
  [[nodiscard]] WARPFOLD_DEVICE division<int> divide(int numerator) const {
    const auto quotient = static_cast<int>(__umulhi(2 * numerator, magic_));
    return {quotient, numerator - quotient * divisor_};
  }

 private:
  int divisor_;
  std::uint32_t magic_;
};

// A tile's segments: rows `pitch` apart, or those of a table.
struct tile_segments {
  segment_table table;
  small_divider pitch;  // 0 with a table.
  int length;           // Of a row.
  int count;
  int positions;        // From the first segment's start to the last one's end.
  std::int64_t passed;  // Values of the first segment in earlier tiles.

  [[nodiscard]] WARPFOLD_DEVICE interval<int> bounds(int segment) const {
    return pitch.value() == 0 ? table.bounds(segment)
                              : interval<int>{segment * pitch.value(), segment * pitch.value() + length};
  }
  [[nodiscard]] WARPFOLD_DEVICE int segment_at(int position) const {
    return pitch.value() == 0 ? table.segment_at(position) : pitch.divide(position).quotient;
  }
  [[nodiscard]] WARPFOLD_DEVICE std::int64_t passed_in(int segment) const {
    return segment == 0 ? passed : 0;
  }
};

template <class Value, class Op>
class scan_tile {
  using state = state_of<Op>;

 public:
  WARPFOLD_DEVICE scan_tile(const Op& op, const scan_tiling& plan, const tile_segments& segments,
                            const small_divider& columns)
      : op_(op),
        plan_(plan),
        segments_(segments),
        columns_(columns),
        slots_(ceil_div(segments.positions, scan_chunk)) {}

  [[nodiscard]] WARPFOLD_DEVICE scan_cell<Value, Op>& cell(int position, int column) const {
    return reinterpret_cast<scan_cell<Value, Op>*>(
        dynamic_shared())[spaced(position) * columns_.value() + column];
  }

  // Fills the slots. It ends with a barrier.
  WARPFOLD_DEVICE void sum_chunks() const {
    auto* const ranks = reinterpret_cast<std::uint16_t*>(dynamic_shared() + plan_.ranks_offset);
    for_each_item(slots_, [&](int slot, int column) {
      const int last = lesser(slot * scan_chunk + scan_chunk - 1, segments_.positions - 1);
      const int segment = segments_.segment_at(last);
      const interval<int> bounds = segments_.bounds(segment);
      const int first = bounds.full_block_at(slot * scan_chunk + scan_chunk - 1, scan_chunk);
      if (column == 0)
        ranks[slot] = first < 0 ? 1 : (first - bounds.start) / scan_chunk + 1;  // Counted from 1.
      if (first < 0) return;
      const std::int64_t index = segments_.passed_in(segment) + (first - bounds.start);
      node(slot, column) = fold_states<scan_chunk>(
          op_, 0, [&](int j) { return lift(op_, cell(first + j, column).value, index + j); });
    });
    bool joined = true;
    for (int span = 1; __syncthreads_or(joined) != 0; span *= 2) {
      joined = false;
      for_each_item(slots_, [&](int slot, int column) {
        if ((ranks[slot] & (2 * span - 1)) != 0) return;
        node(slot, column) = op_.combine(node(slot - span, column), node(slot, column));
        joined = true;
      });
    }
  }

  // Posts the subtree that ends with the tile's first piece, and fetches that piece's siblings. `box(back,
  // column)` is the mailbox of the tile `back` pieces earlier. Every tile posts, so that bad offsets cannot
  // make one wait for ever. It ends with a barrier.
  template <class Box>
  WARPFOLD_DEVICE void exchange(int piece, const Box& box) const {
    const auto fetch = [&](int from_level, int to_level) {
      for_each_item(to_level - from_level, [&](int level, int column) {
        level += from_level;
        if ((piece >> level & 1) == 0) return;
        state fetched = op_.identity();
        while (!box((piece & ((1 << level) - 1)) + 1, column).peek(fetched)) {
        }
        sibling(level, column) = fetched;
      });
      __syncthreads();
    };
    // The post must not wait for siblings that are no part of it, or the tiles would form one chain.
    const int own_level = __ffs(piece + 1) - 1;
    if (own_level > 0) fetch(0, own_level);
    for_each_item(1, [&](int /*one*/, int column) {
      state total = op_.identity();
      if (segments_.bounds(0).length() >= plan_.piece) total = node(plan_.piece / scan_chunk - 1, column);
      for (int level = 0; level < own_level; ++level) total = op_.combine(sibling(level, column), total);
      box(0, column).post(total);
      sibling(own_level, column) = total;  // For what follows the piece in this tile.
    });
    fetch(own_level + 1, 32 - __clz(piece));
  }

  // Replaces each value by its result. A thread takes a segment's first chunk, or a later one that starts in
  // its window.
  WARPFOLD_DEVICE void scan_chunks(int piece, bool has_later_chunks, bool exclusive,
                                   const state& initial) const {
    for_each_item(segments_.count + (has_later_chunks ? slots_ : 0), [&](int item, int column) {
      const int window = (item - segments_.count) * scan_chunk;
      const int segment = window < 0 ? item : segments_.segment_at(window);
      const interval<int> bounds = segments_.bounds(segment);
      const int offset = window < 0 ? 0 : (window - bounds.start + scan_chunk - 1) & -scan_chunk;
      const int count = lesser(bounds.length() - offset, +scan_chunk);
      if (count <= 0 || (window >= 0 && offset <= 0)) return;
      const chunk own{bounds.start + offset, column, count, segments_.passed_in(segment) + offset, exclusive};
      if (count <= 4 && own.index == 0) return scan_one<4>(own, initial, [](auto& /*none*/) {});
      scan_one<scan_chunk>(own, initial, [&](prefixes<Op, scan_chunk>& walk) {
        // Only the first segment can reach past a piece, and then not by a whole one.
        const bool is_past = plan_.restarts != restart_by::row && segment == 0 && offset >= plan_.piece;
        const int skipped = is_past ? plan_.piece : 0;
        const int first_slot = (bounds.start + skipped) / scan_chunk;
        WARPFOLD_ROLLED
        for (int end = (offset - skipped) / scan_chunk; end > 0; end &= end - 1)
          walk.take_in(node(first_slot + end - 1, column));
        WARPFOLD_ROLLED
        for (int bits = segment == 0 ? piece + (is_past ? 1 : 0) : 0; bits != 0; bits &= bits - 1)
          walk.take_in(sibling(__ffs(bits) - 1, column));
      });
    });
  }

 private:
  struct chunk {
    int position;
    int column;
    int count;
    std::int64_t index;  // In the segment.
    bool exclusive;
  };

  template <int N, class TakeSiblings>
  WARPFOLD_DEVICE void scan_one(const chunk& own, const state& initial,
                                const TakeSiblings& take_siblings) const {
    items<state, N> states;
    WARPFOLD_UNROLL
    for (int j = 0; j < N; ++j) {
      states.item[j] = initial;
      if (j < own.count) states.item[j] = lift(op_, cell(own.position + j, own.column).value, own.index + j);
    }
    scan_block<N>(op_, states.item);
    prefixes<Op, N> walk(op_, states.item);
    take_siblings(walk);
    const state before = walk.settle(initial);
    if (own.exclusive) shift_in<N>(states.item, before);
    WARPFOLD_UNROLL
    for (int j = 0; j < N; ++j) {
      if (j < own.count)
        cell(own.position + j, own.column).result =
            finish(op_, states.item[j], own.index + j + (own.exclusive ? 0 : 1));
    }
  }

  // Shares `count` items of every column among the threads, columns fastest.
  template <class Visit>
  WARPFOLD_DEVICE void for_each_item(int count, const Visit& visit) const {
    WARPFOLD_ROLLED
    for (int next = static_cast<int>(threadIdx.x); next < count * columns_.value();
         next += static_cast<int>(blockDim.x)) {
      const division<int> item = columns_.divide(next);
      visit(item.quotient, item.remainder);
    }
  }

  [[nodiscard]] WARPFOLD_DEVICE state& node(int slot, int column) const {
    return reinterpret_cast<state*>(dynamic_shared() + plan_.nodes_offset)[slot * columns_.value() + column];
  }
  [[nodiscard]] WARPFOLD_DEVICE state& sibling(int level, int column) const {
    return reinterpret_cast<state*>(dynamic_shared() +
                                    plan_.siblings_offset)[level * columns_.value() + column];
  }

  const Op& op_;
  const scan_tiling& plan_;
  const tile_segments& segments_;
  const small_divider& columns_;
  int slots_;
};

}  // namespace warpfold::detail
