// The second step of a reduction of segments, which folds the partials of the long ones.
//
// The first kernel has left a partial in the slot of each full subtree, as plan/segments.hpp describes. Nodes
// of 32 subtrees get slots in the same way, and so on up. A segment's result is then made of its tail and,
// from each level, the nodes that have no parent.
#pragma once

#include <cstdint>

#include "warpfold/device/grid/partials.cuh"
#include "warpfold/device/plan/reduce/segments.hpp"

namespace warpfold::detail {

template <class State>
struct segment_partials : segment_levels {
  std::int64_t* slot_segments;  // The segment of each slot's subtree, or -1 where a slot has none.
  State* tails;                 // What follows a segment's last full subtree, in that subtree's slot.
  State* nodes;                 // Level by level.

  segment_partials(const segment_work& work, const bound_workspace& memory)
      : segment_levels(work.levels),
        slot_segments(memory.get<std::int64_t>(work.slot_segments)),
        tails(memory.get<State>(work.tails)),
        nodes(memory.get<State>(work.nodes)) {}

  [[nodiscard]] WARPFOLD_DEVICE segment_partials measured() const {
    segment_partials own = *this;
    own.measure_windows();
    return own;
  }

  [[nodiscard]] WARPFOLD_DEVICE std::int64_t segment_of(std::int64_t slot) const {
    return lesser(slot_segments[slot], offsets.count - 1);
  }

  // The node of `level` that starts at `position`. The next one lies `columns` further on.
  [[nodiscard]] WARPFOLD_DEVICE State* node(int level, std::int64_t position, std::int64_t column) const {
    return nodes + (first_slot(level) + (position >> shift(level))) * columns.value() + column;
  }

  // The tail of the segment whose full subtrees end at `position`.
  [[nodiscard]] WARPFOLD_DEVICE State& tail(std::int64_t position, std::int64_t column) const {
    return tails[((position >> subtree_shift) - 1) * columns.value() + column];
  }
};

// A thread makes one column of one node of `level` from its 32 children.
template <class Op>
__global__ void fold_segment_level_kernel(const __grid_constant__ Op op,
                                          const __grid_constant__ segment_partials<state_of<Op>> planned,
                                          int level) {
  const auto [slot, column] = planned.columns.divide(grid_rank());
  ptx::follow_previous_kernel();
  const auto partials = planned.measured();
  if (slot >= partials.slots(level)) return;
  const std::int64_t size = std::int64_t{1} << partials.shift(level);
  const std::int64_t last = (slot + 1) * size - 1;
  const std::int64_t segment = partials.segment_of(last >> partials.subtree_shift);
  const std::int64_t first = segment < 0 ? -1 : partials.bounds(segment).full_subtree_at(last, size);
  if (first < 0) return;
  *partials.node(level, first, column) = fold_strided(op, partials.node(level - 1, first, column),
                                                      partials.columns.value(), segment_levels::radix);
}

// The thread at a segment's last full subtree finishes the segment.
template <class Op, class Writer>
__global__ void finish_long_segments_kernel(const __grid_constant__ Op op,
                                            const __grid_constant__ Writer write,
                                            const __grid_constant__ segment_partials<state_of<Op>> planned,
                                            const __grid_constant__ indexer index) {
  constexpr int radix = segment_levels::radix;
  const auto [slot, column] = planned.columns.divide(grid_rank());
  ptx::follow_previous_kernel();
  const auto partials = planned.measured();
  if (slot >= partials.slots(0)) return;
  const std::int64_t segment = partials.segment_of(slot);
  if (segment < 0) return;
  const index_range<std::int64_t> bounds = partials.bounds(segment);
  const std::int64_t in_subtrees = bounds.length() & -partials.subtree();
  if (in_subtrees == 0 || (bounds.start + in_subtrees) >> partials.subtree_shift != slot + 1) return;

  optional_state<state_of<Op>> total = {op.identity(), false};
  if (in_subtrees < bounds.length()) total = {partials.tail(bounds.start + in_subtrees, column), true};
  std::int64_t count = in_subtrees >> partials.subtree_shift;
  WARPFOLD_ROLLED
  for (int level = 0; count > 0; ++level, count >>= segment_levels::radix_shift) {
    if (count % radix == 0) continue;
    const std::int64_t first = bounds.start + ((count & -radix) << partials.shift(level));
    total = {fold_strided(op, partials.node(level, first, column), partials.columns.value(),
                          static_cast<int>(count % radix), total),
             true};
  }
  write(op, total.state, bounds.length(), index.output(column) + index.step() * segment);
}

template <class Op, class Writer>
void launch_finish_long_segments(const Op& op, const Writer& write,
                                 const segment_partials<state_of<Op>>& partials, const indexer& index,
                                 cudaStream_t stream) {
  if (partials.slots(0) == 0) return;
  for (int level = 1; partials.slots(level) > 0; ++level) {
    launch<fold_segment_level_kernel<Op>>(thread_for_each(partials.slots(level) * index.outputs(), 64),
                                          stream, op, partials, level);
  }
  launch<finish_long_segments_kernel<Op, Writer>>(thread_for_each(partials.slots(0) * index.outputs()),
                                                  stream, op, write, partials, index);
}

}  // namespace warpfold::detail
