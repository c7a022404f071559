// The contract's scan, as one thread sees it. The tree over values 0 to i is what value i becomes on its way
// from its leaf to the root, if it takes in the left sibling wherever it is a right child.
#pragma once

#include "warpfold/ops/tree.hpp"

namespace warpfold::detail {

template <class Op>
concept regroupable = Op::exactly_associative;

// Turns an aligned block of N states into its prefixes, as far as the block's own root.
template <int N, class Op>
WARPFOLD_INLINE void scan_block(const Op& op, state_of<Op>* states) {
  static_assert(N == floor_power(N), "items a thread must be a power of two, or they are no subtree");
  if constexpr (N > 1) {
    scan_block<N / 2>(op, states);
    scan_block<N / 2>(op, states + N / 2);
    WARPFOLD_UNROLL
    for (int j = N / 2; j < N; ++j) states[j] = op.combine(states[N / 2 - 1], states[j]);
  }
}

// N prefixes within one subtree, on the rest of their way to the root.
template <class Op, int N>
class prefixes {
 public:
  WARPFOLD_INLINE prefixes(const Op& op, state_of<Op>* states) : op_(op), states_(states), before_(op) {}

  // Siblings come nearest first. Where grouping cannot matter, they are gathered and applied once.
  WARPFOLD_INLINE void take_in(const state_of<Op>& sibling) {
    before_.prepend(sibling);
    if constexpr (!regroupable<Op>) apply(sibling);
  }

  // Completes the states, and returns the prefix that precedes the subtree: `initial` if nothing does.
  WARPFOLD_INLINE state_of<Op> settle(const state_of<Op>& initial) {
    if (before_.empty()) return initial;
    if constexpr (regroupable<Op>) apply(before_.total());
    return before_.total();
  }

 private:
  WARPFOLD_INLINE void apply(const state_of<Op>& left) {
    WARPFOLD_UNROLL
    for (int j = 0; j < N; ++j) states_[j] = op_.combine(left, states_[j]);
  }

  const Op& op_;
  state_of<Op>* states_;
  right_edge<Op> before_;
};

// What an exclusive scan starts from: the operator's identity, which only device code may be able to ask for
// ...
struct identity_of {
  template <class Op>
  WARPFOLD_INLINE state_of<Op> operator()(const Op& op) const {
    return op.identity();
  }
};

// ... or a given state.
template <class State>
struct given_state {
  State state;

  template <class Op>
  WARPFOLD_INLINE State operator()(const Op& /*op*/) const {
    return state;
  }
};

// From inclusive prefixes to exclusive ones.
template <int N, class State>
WARPFOLD_INLINE void shift_in(State* states, const State& before) {
  WARPFOLD_UNROLL
  for (int j = N - 1; j > 0; --j) states[j] = states[j - 1];
  states[0] = before;
}

}  // namespace warpfold::detail
