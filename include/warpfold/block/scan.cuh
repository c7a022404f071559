// Scans across the threads of a block.
#pragma once

#include "warpfold/block/threads.cuh"
#include "warpfold/warp/scan.cuh"

namespace warpfold::detail {

template <bool Exclusive, int Items, class Op>
WARPFOLD_DEVICE void scan_threads(const Op& op, state_of<Op>* items) {
  require_device_functions<Op>();
  struct storage_tag;
  // Entry w ends as the total of the largest subtree of warps that ends with warp w.
  auto* const subtrees = shared_array<state_of<Op>, warp_size, storage_tag>();
  const int thread = thread_rank();
  const int full_warps = block_size() / warp_size;
  scan_block<Items>(op, items);
  scan_lanes<warp_size, Items>(op, items, live_lanes());
  __syncthreads();  // An earlier call may still be reading.
  if (thread % warp_size == warp_size - 1) subtrees[thread / warp_size] = items[Items - 1];
  __syncthreads();

  if (thread < warp_size && full_warps > 1) {
    state_of<Op> total = subtrees[lesser(thread, full_warps - 1)];
    WARPFOLD_UNROLL
    for (int span = 1; span < warp_size; span *= 2) {
      const state_of<Op> left = shuffle(total, thread - span);
      if ((thread + 1) % (2 * span) == 0) total = op.combine(left, total);
    }
    __syncwarp();
    if (thread < full_warps) subtrees[thread] = total;
  }
  __syncthreads();

  prefixes<Op, Items> own(op, items);
  for (int end = thread / warp_size; end > 0; end &= end - 1) own.take_in(subtrees[end - 1]);
  const state_of<Op> before = own.settle(op.identity());
  if constexpr (Exclusive) shift_lanes<warp_size, Items>(items, before, live_lanes());
}

}  // namespace warpfold::detail

namespace warpfold::block {

// Each item becomes the tree over the items up to and including it, in a block of any size and shape: thread
// 0's items come first, then thread 1's, with x fastest. Every thread must call. It keeps its own shared
// memory, and calls may follow each other with no barrier between.
template <int Items, detail::state_operator Op>
WARPFOLD_DEVICE void inclusive_scan(state_of<Op> (&items)[Items], const Op& op) {
  detail::scan_threads<false, Items>(op, items);
}

// The same, moved one place on, with the identity in the block's first item.
template <int Items, detail::state_operator Op>
WARPFOLD_DEVICE void exclusive_scan(state_of<Op> (&items)[Items], const Op& op) {
  detail::scan_threads<true, Items>(op, items);
}

// With one state a thread, each returns the thread's prefix.
template <detail::state_operator Op>
[[nodiscard]] WARPFOLD_DEVICE state_of<Op> inclusive_scan(state_of<Op> state, const Op& op) {
  detail::scan_threads<false, 1>(op, &state);
  return state;
}

template <detail::state_operator Op>
[[nodiscard]] WARPFOLD_DEVICE state_of<Op> exclusive_scan(state_of<Op> state, const Op& op) {
  detail::scan_threads<true, 1>(op, &state);
  return state;
}

// These only give an error. See warp/operators.cuh.
template <class Given, class Op>
  requires detail::wrong_state<Given, Op>
__device__ state_of<Op> inclusive_scan(Given&& given, const Op& op);

template <class Given, class Op>
  requires detail::wrong_state<Given, Op>
__device__ state_of<Op> exclusive_scan(Given&& given, const Op& op);

}  // namespace warpfold::block
