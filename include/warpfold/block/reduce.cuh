// Reduction across the threads of a block.
#pragma once

#include "warpfold/block/threads.cuh"
#include "warpfold/warp/reduce.cuh"

namespace warpfold::block {

// The tree over the states of a block of any size and shape, in thread order (x fastest); every thread must
// call, and gets the result. Only the first `valid` threads count, and with none the result is the identity.
// It keeps its own shared memory, and calls may follow each other with no barrier between.
template <reduction_operator Op>
WARPFOLD_DEVICE state_of<Op> reduce(state_of<Op> state, const Op& op, int valid = detail::highest<int>) {
  using detail::warp_size;
  struct storage_tag;
  auto* const totals = detail::shared_array<state_of<Op>, warp_size + 1, storage_tag>();
  state_of<Op>& result = totals[warp_size];
  const int thread = detail::thread_rank();
  const unsigned members = detail::live_lanes();
  valid = detail::lesser(valid, detail::block_size());
  if (valid <= 0) return op.identity();

  // Each warp is a subtree.
  state = detail::reduce_to_first_lane<warp_size>(
      op, state, detail::lesser(valid - (thread & -warp_size), +warp_size), members);
  if (thread % warp_size == 0) totals[thread / warp_size] = state;
  __syncthreads();

  // The first warp joins them. `result` is not written again until every thread has passed the barrier above.
  if (thread < warp_size) {
    const int warps = detail::ceil_div(valid, +warp_size);
    state = detail::reduce_to_first_lane<warp_size>(op, totals[detail::lesser(thread, warps - 1)], warps,
                                                    members);
    if (thread == 0) result = state;
  }
  __syncthreads();
  return result;
}

// The same over Items states a thread: thread 0's come first, then thread 1's.
template <int Items, reduction_operator Op>
WARPFOLD_DEVICE state_of<Op> reduce(const state_of<Op> (&items)[Items], const Op& op) {
  return reduce(detail::fold_items(op, items), op);
}

}  // namespace warpfold::block
