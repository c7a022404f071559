// Reduction across the lanes of a warp.
#pragma once

#include "warpfold/warp/operators.cuh"
#include "warpfold/warp/shuffle.cuh"

namespace warpfold::detail {

// One level of the tree. Lanes that differ in `bit` hold neighbouring subtrees, and both get their parent.
template <class Op>
WARPFOLD_DEVICE state_of<Op> join_lanes(const Op& op, const state_of<Op>& own, int bit, bool has_right,
                                        unsigned members = whole_warp) {
  const int lane = lane_index();
  const state_of<Op> other = shuffle(own, lane ^ bit, members);
  const bool is_right = (lane & bit) != 0;
  state_of<Op> parent = pick(is_right, other, own);
  if (has_right) parent = op.combine(parent, pick(is_right, own, other));
  return parent;
}

// The tree over the first `valid` lanes of each group, which is right in the group's first lane. Only
// `members` need exist, so it serves the last warp of a block of any size.
template <int Width, class Op>
WARPFOLD_DEVICE state_of<Op> reduce_to_first_lane(const Op& op, state_of<Op> state, int valid,
                                                  unsigned members) {
  const int lane = lane_index();
  WARPFOLD_UNROLL
  for (int step = 1; step < Width; step *= 2) {
    if (step >= valid) break;
    const bool has_right = (lane & (Width - 1)) + step < valid;
    const state_of<Op> right = shuffle(state, has_right ? lane + step : lane, members);
    if (has_right) state = op.combine(state, right);
  }
  return state;
}

// Reduces several loads at once, each of one state a lane. Reducing each load across the warp would take five
// shuffles a load. Here two lanes exchange instead: of two loads, one lane takes over the first for both
// lanes, and the other the second. Each level so halves the states that a lane holds. A lane ends with the
// total of its aligned group of Loads lanes, for load First + lane % Loads.
//
// `state_in(load)` is this lane's state. States are numbered load * 32 + lane, and `exists(number)` says
// whether one does. `join(left, right, number)` combines two subtrees, of which the right one would start at
// `number`.
template <int Loads, int First = 0, class StateIn, class Exists, class Join>
WARPFOLD_DEVICE auto reduce_loads(int lane, const StateIn& state_in, const Exists& exists, const Join& join) {
  if constexpr (Loads == 1) {
    return state_in(First);
  } else {
    constexpr int half = Loads / 2;
    const auto lower = reduce_loads<half, First>(lane, state_in, exists, join);
    auto upper = lower;
    if (exists((First + half) * warp_size))
      upper = reduce_loads<half, First + half>(lane, state_in, exists, join);
    const bool takes_upper = (lane & half) != 0;
    const auto received = shuffle(pick(takes_upper, lower, upper), lane ^ half);
    return join(pick(takes_upper, received, lower), pick(takes_upper, upper, received),
                (First + lane % Loads) * warp_size + (lane & -Loads) + half);
  }
}

template <int Width, class Op>
WARPFOLD_DEVICE state_of<Op> reduce_lanes(const Op& op, state_of<Op> state, int valid) {
  require_device_functions<Op>();
  const unsigned members = group_members<Width>();
  const int lane = lane_index() & (Width - 1);
  if (valid <= 0) return op.identity();
  WARPFOLD_UNROLL
  for (int bit = 1; bit < Width; bit *= 2)
    state = join_lanes(op, state, bit, valid >= Width || (lane & -(2 * bit)) + bit < valid, members);
  return state;
}

}  // namespace warpfold::detail

namespace warpfold::warp {

// The tree over the states of each aligned group of Width lanes, in lane order; every lane of the group must
// call, and gets the result. Only the first `valid` lanes count, and with none the result is the identity.
template <int Width = detail::warp_size, detail::state_operator Op>
WARPFOLD_DEVICE state_of<Op> reduce(state_of<Op> state, const Op& op, int valid = Width) {
  return detail::reduce_lanes<Width>(op, state, valid);
}

// The same over Items states a lane: lane 0's come first, then lane 1's.
template <int Width = detail::warp_size, int Items, detail::state_operator Op>
WARPFOLD_DEVICE state_of<Op> reduce(const state_of<Op> (&items)[Items], const Op& op) {
  return detail::reduce_lanes<Width>(op, detail::fold_items(op, items), Width);
}

// What device::reduce gives for the group's first `count` values: it lifts them, combines them and finishes.
template <int Width = detail::warp_size, class T, int Items, detail::checked_operator Op>
WARPFOLD_DEVICE auto reduce_values(const T (&values)[Items], const Op& op, int count = Width * Items) {
  count = detail::clamp(count, 0, Width * Items);
  const state_of<Op> own =
      detail::fold_own_values<Items>(op, values, detail::lane_index() % Width * Items, count);
  return detail::finish(op, detail::reduce_lanes<Width>(op, own, detail::ceil_div(count, Items)), count);
}

template <int Width = detail::warp_size, class T, detail::checked_operator Op>
WARPFOLD_DEVICE auto reduce_values(const T& value, const Op& op, int count = Width) {
  const T values[] = {value};
  return reduce_values<Width>(values, op, count);
}

// The remaining overloads only give a warning or an error. See operators.cuh.
template <int Width = detail::warp_size, detail::state_operator Op>
  requires detail::passes_for_sum<Op>
WARPFOLD_SKIPS_LIFT_AND_FINISH WARPFOLD_DEVICE state_of<Op> reduce(state_of<Op> state, const Op& op,
                                                                   int valid = Width) {
  return detail::reduce_lanes<Width>(op, state, valid);
}

template <int Width = detail::warp_size, int Items, detail::state_operator Op>
  requires detail::passes_for_sum<Op>
WARPFOLD_SKIPS_LIFT_AND_FINISH WARPFOLD_DEVICE state_of<Op> reduce(const state_of<Op> (&items)[Items],
                                                                   const Op& op) {
  return detail::reduce_lanes<Width>(op, detail::fold_items(op, items), Width);
}

template <int Width = detail::warp_size, class Given, class Op>
  requires detail::wrong_state<Given, Op>
__device__ state_of<Op> reduce(Given&& given, const Op& op, int valid = Width);

}  // namespace warpfold::warp
