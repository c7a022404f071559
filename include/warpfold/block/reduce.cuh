// Reduction across the threads of a block.
#pragma once

#include "warpfold/block/threads.cuh"
#include "warpfold/warp/reduce.cuh"

namespace warpfold::detail {

template <class Op>
WARPFOLD_DEVICE state_of<Op> reduce_threads(const Op& op, state_of<Op> state, int valid = highest<int>) {
  require_device_functions<Op>();
  struct storage_tag;
  auto* const totals = shared_array<state_of<Op>, warp_size + 1, storage_tag>();
  state_of<Op>& result = totals[warp_size];
  const int thread = thread_rank();
  const unsigned members = live_lanes();
  valid = lesser(valid, block_size());
  if (valid <= 0) return op.identity();

  // Each warp is a subtree.
  state =
      reduce_to_first_lane<warp_size>(op, state, lesser(valid - (thread & -warp_size), +warp_size), members);
  if (thread % warp_size == 0) totals[thread / warp_size] = state;
  __syncthreads();

  // The first warp joins them. `result` is not written again until every thread has passed the barrier above.
  if (thread < warp_size) {
    const int warps = ceil_div(valid, +warp_size);
    state = reduce_to_first_lane<warp_size>(op, totals[lesser(thread, warps - 1)], warps, members);
    if (thread == 0) result = state;
  }
  __syncthreads();
  return result;
}

}  // namespace warpfold::detail

namespace warpfold::block {

// The tree over the states of a block of any size and shape, in thread order (x fastest); every thread must
// call, and gets the result. Only the first `valid` threads count, and with none the result is the identity.
// It keeps its own shared memory, and calls may follow each other with no barrier between.
template <detail::state_operator Op>
WARPFOLD_DEVICE state_of<Op> reduce(state_of<Op> state, const Op& op, int valid = detail::highest<int>) {
  return detail::reduce_threads(op, state, valid);
}

// The same over Items states a thread: thread 0's come first, then thread 1's.
template <int Items, detail::state_operator Op>
WARPFOLD_DEVICE state_of<Op> reduce(const state_of<Op> (&items)[Items], const Op& op) {
  return detail::reduce_threads(op, detail::fold_items(op, items));
}

// What device::reduce gives for the block's first `count` values: it lifts them, combines them and finishes.
template <class T, int Items, detail::checked_operator Op>
WARPFOLD_DEVICE auto reduce_values(const T (&values)[Items], const Op& op, int count = detail::highest<int>) {
  count = detail::clamp(count, 0, detail::block_size() * Items);
  const state_of<Op> own = detail::fold_own_values<Items>(op, values, detail::thread_rank() * Items, count);
  return detail::finish(op, detail::reduce_threads(op, own, detail::ceil_div(count, Items)), count);
}

template <class T, detail::checked_operator Op>
WARPFOLD_DEVICE auto reduce_values(const T& value, const Op& op, int count = detail::highest<int>) {
  const T values[] = {value};
  return reduce_values(values, op, count);
}

// The remaining overloads only give a warning or an error. See warp/operators.cuh.
template <detail::state_operator Op>
  requires detail::passes_for_sum<Op>
WARPFOLD_SKIPS_LIFT_AND_FINISH WARPFOLD_DEVICE state_of<Op> reduce(state_of<Op> state, const Op& op,
                                                                   int valid = detail::highest<int>) {
  return detail::reduce_threads(op, state, valid);
}

template <int Items, detail::state_operator Op>
  requires detail::passes_for_sum<Op>
WARPFOLD_SKIPS_LIFT_AND_FINISH WARPFOLD_DEVICE state_of<Op> reduce(const state_of<Op> (&items)[Items],
                                                                   const Op& op) {
  return detail::reduce_threads(op, detail::fold_items(op, items));
}

template <class Given, class Op>
  requires detail::wrong_state<Given, Op>
__device__ state_of<Op> reduce(Given&& given, const Op& op, int valid = 0);

}  // namespace warpfold::block
