// Scans across the lanes of a warp.
#pragma once

#include "warpfold/ops/prefixes.hpp"
#include "warpfold/warp/operators.cuh"
#include "warpfold/warp/shuffle.cuh"

namespace warpfold::detail {

// Each lane holds the prefixes of its own N states, and gets those of its group of Width lanes. A sibling's
// total is the last prefix of its last lane. Only `members` need exist.
template <int Width, int N, class Op>
WARPFOLD_DEVICE void scan_lanes(const Op& op, state_of<Op>* states, unsigned members) {
  const int lane = lane_index();
  WARPFOLD_UNROLL
  for (int bit = 1; bit < Width; bit *= 2) {
    const bool is_right = (lane & bit) != 0;
    const state_of<Op> sibling = shuffle(states[N - 1], is_right ? (lane & -bit) - 1 : lane, members);
    WARPFOLD_UNROLL
    for (int j = 0; j < N; ++j) {
      if (is_right) states[j] = op.combine(sibling, states[j]);
    }
  }
}

// Moves a group's prefixes one place on, with `before` in the first.
template <int Width, int N, class State>
WARPFOLD_DEVICE void shift_lanes(State* states, const State& before, unsigned members) {
  const bool is_first = lane_index() % Width == 0;
  shift_in<N>(states,
              pick(is_first, before, shuffle(states[N - 1], lane_index() - (is_first ? 0 : 1), members)));
}

// The lanes hold the totals of neighbouring subtrees. Calls `take(level, sibling)` for each left sibling of
// subtree `index`, nearest first, and returns the total of all Width in lane 0. The whole warp must call.
template <int Width, class Op, class Take>
WARPFOLD_DEVICE state_of<Op> visit_left_siblings(const Op& op, state_of<Op> total, int index,
                                                 const Take& take) {
  WARPFOLD_UNROLL
  for (int level = 0; 1 << level < Width; ++level) {
    if ((index >> level & 1) != 0) take(level, shuffle(total, index & -(2 << level)));
    total = op.combine(total, shuffle_down(total, 1 << level));
  }
  return total;
}

}  // namespace warpfold::detail

namespace warpfold::warp {

// Each item becomes the tree over the items up to and including it, within each aligned group of Width lanes:
// lane 0's items come first, then lane 1's. Every lane of the group must call.
template <int Width = detail::warp_size, int Items, detail::state_operator Op>
WARPFOLD_DEVICE void inclusive_scan(state_of<Op> (&items)[Items], const Op& op) {
  detail::require_device_functions<Op>();
  detail::scan_block<Items>(op, items);
  detail::scan_lanes<Width, Items>(op, items, detail::group_members<Width>());
}

// The same, moved one place on, with the identity in the group's first item.
template <int Width = detail::warp_size, int Items, detail::state_operator Op>
WARPFOLD_DEVICE void exclusive_scan(state_of<Op> (&items)[Items], const Op& op) {
  inclusive_scan<Width>(items, op);
  detail::shift_lanes<Width, Items>(items, op.identity(), detail::group_members<Width>());
}

// With one state a lane, each returns the lane's prefix.
template <int Width = detail::warp_size, detail::state_operator Op>
[[nodiscard]] WARPFOLD_DEVICE state_of<Op> inclusive_scan(state_of<Op> state, const Op& op) {
  state_of<Op> items[] = {state};
  inclusive_scan<Width>(items, op);
  return items[0];
}

template <int Width = detail::warp_size, detail::state_operator Op>
[[nodiscard]] WARPFOLD_DEVICE state_of<Op> exclusive_scan(state_of<Op> state, const Op& op) {
  state_of<Op> items[] = {state};
  exclusive_scan<Width>(items, op);
  return items[0];
}

// These only give an error. See operators.cuh.
template <int Width = detail::warp_size, class Given, class Op>
  requires detail::wrong_state<Given, Op>
__device__ state_of<Op> inclusive_scan(Given&& given, const Op& op);

template <int Width = detail::warp_size, class Given, class Op>
  requires detail::wrong_state<Given, Op>
__device__ state_of<Op> exclusive_scan(Given&& given, const Op& op);

}  // namespace warpfold::warp
