// The prefixes of one sequence as a single thread makes them, a batch at a time.
#pragma once

#include "warpfold/device/runtime/ptx.cuh"
#include "warpfold/ops/prefixes.hpp"

namespace warpfold::detail {

// Where the tree's order matters, a thread keeps the total of a subtree for each bit of its position.
template <class Op>
struct subtree_totals {
  slot<state_of<Op>> levels[regroupable<Op> ? 1 : 32];
};

// Turns N states into their prefixes. `last` is the prefix before them, and becomes the last of theirs.
// Unless the operator may be regrouped, `first` must be the batch's position and a multiple of N.
template <int N, class Op>
WARPFOLD_DEVICE void scan_next(const Op& op, state_of<Op>* states, int first, bool exclusive,
                               state_of<Op>& last, subtree_totals<Op>& subtrees) {
  if constexpr (regroupable<Op>) {
    WARPFOLD_UNROLL
    for (int j = 0; j < N; ++j) states[j] = op.combine(j == 0 ? last : states[greater(j - 1, 0)], states[j]);
  } else {
    // Each set bit of `first` names an earlier subtree. Prepend them, smallest first. On passing the lowest
    // clear bit, save the total so far as that level's subtree.
    scan_block<N>(op, states);
    const int completed = __ffs(~(first | (N - 1))) - 1;
    WARPFOLD_ROLLED
    for (int bits = first | (1 << completed); bits != 0; bits &= bits - 1) {
      const int level = __ffs(bits) - 1;
      if (level == completed) {
        subtrees.levels[level].state = states[N - 1];
        continue;
      }
      const state_of<Op> left = subtrees.levels[level].state;
      WARPFOLD_UNROLL
      for (int j = 0; j < N; ++j) states[j] = op.combine(left, states[j]);
    }
  }
  const state_of<Op> before = last;
  last = states[N - 1];
  if (!exclusive) return;
  ptx::keep_branch();
  shift_in<N>(states, before);
}

}  // namespace warpfold::detail
