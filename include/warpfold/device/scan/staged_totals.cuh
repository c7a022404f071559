// How the chunks, tiles and splits of a sequence in scan/staged.cuh pass on their totals, through small
// arrays in shared memory. There is one class for operators that may be regrouped, and one that follows the
// tree.
#pragma once

#include <cstdint>

#include "warpfold/device/scan/staged_chunk.cuh"

namespace warpfold::detail {

// A block's tile, as the totals see it.
struct staged_step {
  const void* input;
  tile_size size;
  int position;
  int number;  // Among the block's tiles.
  bool is_last;
};

template <class Visit>
WARPFOLD_DEVICE void for_each_chunk(const staged_scan_work& work, const Visit& visit) {
  WARPFOLD_ROLLED
  for (int number = static_cast<int>(threadIdx.x); number < work.chunks * work.sequences.value();
       number += staged_scan_threads)
    visit(number);
}

// Keeps a total for each chunk, and for each sequence the total of all earlier tiles.
template <class Op>
struct running_totals {
  using state = state_of<Op>;
  const Op& op;
  const staged_scan_work& work;
  bool totals_only;

  // Makes the first carries from the totals of `count` earlier splits, which lie `stride` apart.
  WARPFOLD_DEVICE void carry_in(const state* totals, std::int64_t stride, int count) const {
    for_each_chunk(work, [&](int number) {
      const division<int> own = work.sequences.divide(number);
      state total = op.identity();
#pragma unroll 8
      for (int split = own.quotient; split < count; split += work.chunks)
        total = op.combine(total, totals[split * stride + own.remainder]);
      of_chunk(number) = total;
    });
    __syncthreads();
    for_each_chunk(work, [&](int number) {
      if (number < work.sequences.value()) carry(number, 0) = with_chunks(op.identity(), number, work.chunks);
    });
  }

  // Finds the total of each chunk of a tile. If only the split's totals are wanted, it adds that to the
  // chunk's totals from earlier tiles. It ends with a barrier.
  template <class Source>
  WARPFOLD_DEVICE void fold_chunks(const Source& from, const staged_step& tile) const {
    for_each_chunk(work, [&](int number) {
      const staged_chunk chunk(work, tile.size, number);
      state total = totals_only && tile.number > 0 ? of_chunk(number) : op.identity();
      if (chunk.exists) {
        chunk.for_each_batch(from, op, tile.input,
                             [&]<int N>(state(&states)[N], int /*first*/, int /*count*/) {
                               total = op.combine(total, fold_items(op, states));
                             });
      }
      of_chunk(number) = total;
    });
    __syncthreads();
  }

  // Brings `last`, which starts as the initial state, up to the prefix before a chunk.
  WARPFOLD_DEVICE void start(const staged_chunk& chunk, const staged_step& tile, state& last,
                             subtree_totals<Op>& /*subtrees*/) const {
    last = with_chunks(tile.position > 0 ? carry(chunk.sequence, tile.number) : last, chunk.sequence,
                       chunk.rank);
  }

  WARPFOLD_DEVICE void end(const staged_chunk& chunk, const staged_step& tile, const state& last) const {
    if (!tile.is_last && chunk.rank + 1 == work.chunks) carry(chunk.sequence, tile.number + 1) = last;
  }

  [[nodiscard]] WARPFOLD_DEVICE state of_split(int sequence) const {
    return with_chunks(op.identity(), sequence, work.chunks);
  }

  [[nodiscard]] WARPFOLD_DEVICE state& of_chunk(int number) const {
    return dynamic_shared<state>(work.totals_offset)[number];
  }

  // The carries are double-buffered, by the tile's parity.
  [[nodiscard]] WARPFOLD_DEVICE state& carry(int sequence, int tile) const {
    return dynamic_shared<state>(work.carries_offset)[2 * sequence + tile % 2];
  }

  // `total`, followed by the first `count` chunks of a sequence.
  [[nodiscard]] WARPFOLD_DEVICE state with_chunks(state total, int sequence, int count) const {
#pragma unroll 4
    for (int rank = 0; rank < count; ++rank)
      total = op.combine(total, of_chunk(rank * work.sequences.value() + sequence));
    return total;
  }
};

// Chunks, tiles and splits are subtrees, and a chunk needs one earlier subtree for each set bit of its
// position. Those within the tile are in a Fenwick tree over the chunks. For each higher bit, a sequence
// keeps the latest subtree of that size. A thread that has a whole sequence to itself needs neither, and
// keeps its own.
template <class Op>
struct tree_totals {
  using state = state_of<Op>;
  const Op& op;
  const staged_scan_work& work;
  bool totals_only;

  WARPFOLD_DEVICE void carry_in(const state* totals, std::int64_t stride, int count) const {
    WARPFOLD_ROLLED
    for (int item = static_cast<int>(threadIdx.x);; item += staged_scan_threads) {
      const auto [bit, sequence] = work.sequences.divide(item);
      if (bit >= 31 || (count >> bit) == 0) return;
      if ((count >> bit & 1) == 0) continue;
      const state* const first = totals + ((count >> bit) ^ 1) * (stride << bit) + sequence;
      right_edge<Op> edge(op);
      prepend_blocks<16, 12>(op, edge, 1 << bit, [&](auto n, int split) {
        return fold_states<decltype(n)::value>(op, split, [&](int i) { return first[i * stride]; });
      });
      carry(sequence, log2_of(work.split_length) + bit) = edge.total();
    }
  }

  // Only whole chunks and tiles have totals that are ever used. There is at most one chunk for each thread.
  // It ends with a barrier.
  template <class Source>
  WARPFOLD_DEVICE void fold_chunks(const Source& from, const staged_step& tile) const {
    const auto number = static_cast<int>(threadIdx.x);
    const staged_chunk chunk(work, tile.size, number);
    const bool is_busy = chunk.exists && chunk.rank < work.chunks;
    state total = op.identity();
    if (is_busy) {
      tree_stack<Op, 12> batches;
      chunk.for_each_batch(from, op, tile.input, [&]<int N>(state(&states)[N], int /*first*/, int /*count*/) {
        if constexpr (N == staged_scan_batch) batches.push(op, fold_items(op, states));
      });
      of_chunk(number) = total = batches.total(op);
    }
    // A chunk ends with the total of the largest subtree that ends with it.
    WARPFOLD_ROLLED
    for (int gap = 1; gap < work.chunks; gap *= 2) {
      __syncthreads();
      if (is_busy && ((chunk.rank + 1) & (2 * gap - 1)) == 0)
        of_chunk(number) = total = op.combine(of_chunk(number - gap * work.sequences.value()), total);
    }
    // The tile completes a subtree at the lowest clear bit of its position, which none of its chunks reads.
    if (is_busy && chunk.rank + 1 == work.chunks && (totals_only || !tile.is_last)) {
      int level = work.tile_shift;
      WARPFOLD_ROLLED
      for (int earlier = totals_only ? tile.number : tile.position >> level; (earlier & 1) != 0;
           earlier >>= 1)
        total = op.combine(carry(chunk.sequence, level++), total);
      carry(chunk.sequence, level) = total;
    }
    __syncthreads();
  }

  WARPFOLD_DEVICE void start(const staged_chunk& chunk, const staged_step& tile, state& last,
                             subtree_totals<Op>& subtrees) const {
    if (work.chunks == 1 && tile.number > 0) return;
    right_edge<Op> before(op);
    WARPFOLD_ROLLED
    for (int end = tile.position + chunk.rank * work.chunk_length; end != 0; end &= end - 1) {
      const int level = __ffs(end) - 1;
      const int rank = ((end - tile.position) >> work.chunk_shift) - 1;
      subtrees.levels[level].state = level < work.tile_shift
                                         ? of_chunk(rank * work.sequences.value() + chunk.sequence)
                                         : carry(chunk.sequence, level);
      before.prepend(subtrees.levels[level].state);
    }
    if (!before.empty()) last = before.total();
  }

  WARPFOLD_DEVICE void end(const staged_chunk& /*chunk*/, const staged_step& /*tile*/,
                           const state& /*last*/) const {}

  [[nodiscard]] WARPFOLD_DEVICE state of_split(int sequence) const {
    return carry(sequence, log2_of(work.split_length));
  }

  [[nodiscard]] WARPFOLD_DEVICE state& of_chunk(int number) const {
    return dynamic_shared<state>(work.totals_offset)[number];
  }

  // A sequence's latest subtree of 2^level values.
  [[nodiscard]] WARPFOLD_DEVICE state& carry(int sequence, int level) const {
    return dynamic_shared<state>(
        work.carries_offset)[(level - work.tile_shift) * work.sequences.value() + sequence];
  }
};

template <class Op>
using staged_totals = std::conditional_t<regroupable<Op>, running_totals<Op>, tree_totals<Op>>;

}  // namespace warpfold::detail
