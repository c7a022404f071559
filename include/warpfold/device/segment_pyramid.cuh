// Long segments, as a pyramid in global memory.
//
// A piece is an aligned block of a segment, so it may start anywhere in the array. But if the array is cut
// into windows of the same size, at most one full piece starts in each, and it is the one that holds the
// window's last value. That gives every piece a slot without counting or sorting anything, and a segment's
// pieces neighbouring slots. Blocks of 32 pieces get slots in the same way, and so on up.
//
// Offsets on the device are unchecked. Whatever is read through them is clamped, so that bad ones do no harm.
#pragma once

#include <cstdint>

#include "warpfold/device/launch.cuh"
#include "warpfold/device/operands.hpp"
#include "warpfold/ops/tree.hpp"

namespace warpfold::detail {

inline constexpr int pyramid_shift = 5;
inline constexpr int pyramid_radix = 1 << pyramid_shift;

template <class Int>
struct interval {
  Int start;
  Int stop;

  [[nodiscard]] WARPFOLD_INLINE Int length() const { return stop - start; }

  // Where the aligned block of `size` that holds `position` starts, or -1 unless all of it is in the
  // interval.
  [[nodiscard]] WARPFOLD_INLINE Int full_block_at(Int position, Int size) const {
    const Int first = start + ((position - start) & -size);
    return position >= start && first + size <= stop ? first : -1;
  }
};

// The last index from 0 to `last` at which `reached(index)` holds, where it holds up to some index and then
// never.
template <class Int, class Reached>
WARPFOLD_INLINE Int last_reached(Int last, Int guess, const Reached& reached) {
  // A good guess saves most of the dependent loads, and a bad one costs two.
  Int low = 0;
  const Int below = clamp<Int>(guess - 4, 0, last);
  const Int above = clamp<Int>(guess + 4, 0, last);
  const bool past_below = reached(below);
  const bool past_above = reached(above);
  if (past_below) low = past_above ? above : below;
  if (!past_above) last = past_below ? above : below;
  while (low < last) {
    const Int middle = last - (last - low) / 2;
    if (reached(middle)) {
      low = middle;
    } else {
      last = middle - 1;
    }
  }
  return low;
}

// About count * part / whole.
WARPFOLD_INLINE std::int64_t proportion(std::int64_t count, std::int64_t part, std::int64_t whole) {
  return static_cast<std::int64_t>(static_cast<double>(count) * static_cast<double>(part) /
                                   static_cast<double>(whole));
}

// The segments of `length` values, in pieces of 2^piece_shift.
struct pieced_segments {
  segment_offsets offsets;
  std::int64_t length;
  int piece_shift;

  [[nodiscard]] WARPFOLD_INLINE std::int64_t piece() const { return std::int64_t{1} << piece_shift; }
  [[nodiscard]] WARPFOLD_INLINE std::int64_t offset(std::int64_t index) const {
    return clamp<std::int64_t>(offsets[index], 0, length);
  }
  [[nodiscard]] WARPFOLD_INLINE interval<std::int64_t> bounds(std::int64_t segment) const {
    const std::int64_t start = offset(segment);
    return {start, greater(start, offset(segment + 1))};
  }
};

// A first kernel finishes each segment that is shorter than a piece, and fills this in for the rest.
template <class State>
struct segment_pyramid : pieced_segments {
  divider<std::int64_t> columns;  // Outputs of a segment. The arrays of states have this many to a slot.
  std::int64_t* owners;           // The segment of each slot's piece, or -1 where there is none.
  State* tails;                   // What follows a segment's last full piece, in that piece's slot.
  State* blocks;                  // The pieces, then each level above them.

  [[nodiscard]] WARPFOLD_INLINE int shift(int level) const { return piece_shift + level * pyramid_shift; }
  [[nodiscard]] WARPFOLD_INLINE std::int64_t slots(int level) const {
    return shift(level) < 63 ? length >> shift(level) : 0;
  }
  [[nodiscard]] WARPFOLD_INLINE std::int64_t owner(std::int64_t slot) const {
    return lesser(owners[slot], offsets.count - 1);
  }

  // The slots before a level's first.
  [[nodiscard]] WARPFOLD_INLINE std::int64_t slots_below(int level) const {
    std::int64_t total = 0;
    WARPFOLD_ROLLED
    for (int below = 0; below < level; ++below) total += slots(below);
    return total;
  }

  // The block of `level` that starts at `position`. The next is `columns` further on.
  [[nodiscard]] WARPFOLD_INLINE State* block(int level, std::int64_t position, std::int64_t column) const {
    return blocks + (slots_below(level) + (position >> shift(level))) * columns.value() + column;
  }

  // For a segment whose full pieces end at `position`.
  [[nodiscard]] WARPFOLD_INLINE State& tail(std::int64_t position, std::int64_t column) const {
    return tails[((position >> piece_shift) - 1) * columns.value() + column];
  }
};

template <class State>
inline constexpr int pyramid_batch = sizeof(State) <= 8    ? 8
                                     : sizeof(State) <= 24 ? 4
                                                           : 2;

template <class Op>
__global__ void raise_pyramid_kernel(const __grid_constant__ Op op,
                                     const __grid_constant__ segment_pyramid<state_of<Op>> pyramid,
                                     int level) {
  const division<std::int64_t> item = pyramid.columns.divide(grid_rank());
  ptx::follow_previous_kernel();
  if (item.quotient >= pyramid.slots(level)) return;
  const std::int64_t size = std::int64_t{1} << pyramid.shift(level);
  const std::int64_t last = (item.quotient + 1) * size - 1;
  const std::int64_t segment = pyramid.owner(last >> pyramid.piece_shift);
  const std::int64_t first = segment < 0 ? -1 : pyramid.bounds(segment).full_block_at(last, size);
  if (first < 0) return;
  const state_of<Op>* const children = pyramid.block(level - 1, first, item.remainder);
  *pyramid.block(level, first, item.remainder) = fold_few<pyramid_batch<state_of<Op>>, 2 * pyramid_radix>(
      op, pyramid_radix, [&](int child) { return children[child * pyramid.columns.value()]; });
}

// The thread at a segment's last full piece takes its tail, then from each level the blocks that have no
// parent.
template <class Op, class Writer>
__global__ void finish_long_segments_kernel(const __grid_constant__ Op op,
                                            const __grid_constant__ Writer write,
                                            const __grid_constant__ segment_pyramid<state_of<Op>> pyramid,
                                            const __grid_constant__ indexer index) {
  const division<std::int64_t> item = pyramid.columns.divide(grid_rank());
  ptx::follow_previous_kernel();
  if (item.quotient >= pyramid.slots(0)) return;
  const std::int64_t segment = pyramid.owner(item.quotient);
  if (segment < 0) return;
  const interval<std::int64_t> bounds = pyramid.bounds(segment);
  const std::int64_t in_pieces = bounds.length() & -pyramid.piece();
  if (in_pieces == 0 || (bounds.start + in_pieces) >> pyramid.piece_shift != item.quotient + 1) return;

  right_edge<Op> edge(op);
  if (in_pieces < bounds.length()) edge.prepend(pyramid.tail(bounds.start + in_pieces, item.remainder));
  std::int64_t count = in_pieces >> pyramid.piece_shift;
  WARPFOLD_ROLLED
  for (int level = 0; count > 0; ++level, count >>= pyramid_shift) {
    const state_of<Op>* const orphans = pyramid.block(
        level, bounds.start + ((count & -pyramid_radix) << pyramid.shift(level)), item.remainder);
    edge.template prepend_few_states<pyramid_batch<state_of<Op>>, pyramid_radix>(
        static_cast<int>(count % pyramid_radix),
        [&](int orphan) { return orphans[orphan * pyramid.columns.value()]; });
  }
  write(op, edge.total(), bounds.length(), index.output(item.remainder) + index.step() * segment);
}

template <class Op, class Writer>
void finish_long_segments(const Op& op, const Writer& write, const segment_pyramid<state_of<Op>>& pyramid,
                          const indexer& index, cudaStream_t stream) {
  if (pyramid.slots(0) == 0) return;
  for (int level = 1; pyramid.slots(level) > 0; ++level) {
    launch<raise_pyramid_kernel<Op>>(thread_for_each(pyramid.slots(level) * index.outputs(), 64), stream, op,
                                     pyramid, level);
  }
  launch<finish_long_segments_kernel<Op, Writer>>(thread_for_each(pyramid.slots(0) * index.outputs()), stream,
                                                  op, write, pyramid, index);
}

}  // namespace warpfold::detail
