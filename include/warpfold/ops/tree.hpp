// The contract's tree, as one thread walks it. Everything rests on two facts. An aligned block of 2^k values
// is a subtree. And n values are the blocks that the bits of n give, largest first, combined from the right:
// 13 values are 8 + (4 + 1).
#pragma once

#include "warpfold/ops/operator.hpp"

namespace warpfold::detail {

// Exactly N values, of which the first has the logical index `first`.
template <int N, class Op, class T>
WARPFOLD_INLINE state_of<Op> fold_values(const Op& op, const T* values, std::int64_t first) {
  if constexpr (N == 1) {
    return lift(op, values[0], first);
  } else if constexpr (requires { shortcut<Op>::template fold<N>(op, values, first); }) {
    return shortcut<Op>::template fold<N>(op, values, first);
  } else {
    constexpr int left = ceil_power(N) / 2;
    const state_of<Op> head = fold_values<left>(op, values, first);
    return op.combine(head, fold_values<N - left>(op, values + left, first + left));
  }
}

// Exactly N states, from `state_at(first)` on.
template <int N, class Op, class Index, class StateAt>
WARPFOLD_INLINE state_of<Op> fold_states(const Op& op, Index first, const StateAt& state_at) {
  if constexpr (N == 1) {
    return state_at(first);
  } else {
    constexpr int left = ceil_power(N) / 2;
    const state_of<Op> head = fold_states<left>(op, first, state_at);
    return op.combine(head, fold_states<N - left>(op, first + left, state_at));
  }
}

// The first `count` of N states, from 1 to N of them.
template <int N, int First = 0, class Op, class StateAt>
WARPFOLD_INLINE state_of<Op> fold_first(const Op& op, int count, const StateAt& state_at) {
  if constexpr (N == 1) {
    return state_at(First);
  } else {
    constexpr int left = ceil_power(N) / 2;
    const state_of<Op> head = fold_first<left, First>(op, count, state_at);
    if (count <= First + left) return head;
    return op.combine(head, fold_first<N - left, First + left>(op, count, state_at));
  }
}

// A thread's own share of a warp's or a block's states.
template <int Items, class Op>
WARPFOLD_INLINE state_of<Op> fold_items(const Op& op, const state_of<Op> (&items)[Items]) {
  static_assert(Items == floor_power(Items), "items a thread must be a power of two, or they are no subtree");
  return fold_states<Items>(op, 0, [&](int item) { return items[item]; });
}

// Storage for a state, whose type may have a constructor that must not run or none that can.
template <class State>
union slot {
  State state;
  WARPFOLD_INLINE slot() {}  // NOLINT(modernize-use-equals-default): that would delete it.
};

// The right end of a tree, which grows leftwards by subtrees of rising size.
template <class Op>
class right_edge {
 public:
  WARPFOLD_INLINE explicit right_edge(const Op& op) : op_(op), state_(op.identity()) {}

  WARPFOLD_INLINE void prepend(const state_of<Op>& subtree) {
    if (empty_) {
      state_ = subtree;
    } else {
      state_ = op_.combine(subtree, state_);
    }
    empty_ = false;
  }

  // Prepends `count` items, fewer than 2 * Largest. `block(std::integral_constant<int, N>{}, first)` folds
  // the N items from `first` on. The work is in step with `count`, and no index is a run-time one.
  template <int Largest, int N = 1, class Block>
  WARPFOLD_INLINE void prepend_items(int count, const Block& block) {
    if ((count & N) != 0) prepend(block(std::integral_constant<int, N>{}, count & -(2 * N)));
    if constexpr (N < Largest) prepend_items<Largest, 2 * N>(count, block);
  }

  // As prepend_items, for fewer than Limit items and with no block larger than Batch. Whole batches go
  // through one rolled loop, from the right, so the code stays small and everything stays in registers.
  template <int Batch, int Limit, class Block>
  WARPFOLD_INLINE void prepend_few(int count, const Block& block) {
    if constexpr (Batch > 1) {
      if ((count & (Batch - 1)) != 0) prepend_items<Batch / 2>(count, block);
    }
    constexpr int levels = log2_of(Limit / Batch) - 1;
    slot<state_of<Op>> right_child[greater(levels, 1)];  // Waits here for its sibling.
    const int batches = count >> log2_of(Batch);
    WARPFOLD_ROLLED
    for (int index = batches - 1; index >= 0; --index) {
      state_of<Op> subtree = block(std::integral_constant<int, Batch>{}, index * Batch);
      bool waits = false;
      WARPFOLD_UNROLL
      for (int level = 0; level < levels; ++level) {
        if ((index | ((2 << level) - 1)) >= batches) break;
        waits = ((index >> level) & 1) != 0;
        if (!waits) subtree = op_.combine(subtree, right_child[level].state);
        // Only a subtree that waits is read again. The store is unconditional because nvcc would merge
        // conditional ones into an indexed store, and move the array to local memory.
        right_child[level].state = subtree;
        if (waits) break;
      }
      if (!waits) prepend(subtree);
    }
  }

  // The same for `count` states.
  template <int Batch, int Limit, class StateAt>
  WARPFOLD_INLINE void prepend_few_states(int count, const StateAt& state_at) {
    prepend_few<Batch, Limit>(
        count, [&](auto n, int first) { return fold_states<decltype(n)::value>(op_, first, state_at); });
  }

  [[nodiscard]] WARPFOLD_INLINE bool empty() const { return empty_; }

  // The identity while nothing has been prepended.
  [[nodiscard]] WARPFOLD_INLINE const state_of<Op>& total() const { return state_; }

 private:
  const Op& op_;
  state_of<Op> state_;
  bool empty_ = true;
};

// Fewer than Limit states, fetched Batch at a time.
template <int Batch, int Limit, class Op, class StateAt>
WARPFOLD_INLINE state_of<Op> fold_few(const Op& op, int count, const StateAt& state_at) {
  right_edge<Op> edge(op);
  edge.template prepend_few_states<Batch, Limit>(count, state_at);
  return edge.total();
}

// The tree over subtrees of one size that arrive from left to right; only the last may be smaller. It works
// as a binary counter does, and holds up to 2^Depth - 1 of them.
template <class Op, int Depth = 64>
class tree_stack {
 public:
  WARPFOLD_INLINE void push(const Op& op, state_of<Op> subtree) {
    int level = 0;
    WARPFOLD_ROLLED
    for (; ((count_ >> level) & 1) != 0; ++level) subtree = op.combine(levels_[level].state, subtree);
    levels_[level].state = subtree;
    ++count_;
  }

  WARPFOLD_INLINE void prepend_to(right_edge<Op>& edge) const {
    WARPFOLD_ROLLED
    for (int level = 0; (count_ >> level) != 0; ++level) {
      if (((count_ >> level) & 1) != 0) edge.prepend(levels_[level].state);
    }
  }

  [[nodiscard]] WARPFOLD_INLINE state_of<Op> total(const Op& op) const {
    right_edge<Op> edge(op);
    prepend_to(edge);
    return edge.total();
  }

  WARPFOLD_INLINE void clear() { count_ = 0; }

 private:
  slot<state_of<Op>> levels_[Depth];
  std::conditional_t<(Depth < 32), std::uint32_t, std::uint64_t> count_ = 0;
};

// As right_edge::prepend_items, for any count under Batch * 2^Depth and with no block larger than Batch.
template <int Batch, int Depth, class Op, class Index, class Block>
WARPFOLD_INLINE void prepend_blocks(const Op& op, right_edge<Op>& edge, Index count, const Block& block) {
  const Index whole = count & -Index{Batch};
  if constexpr (Batch > 1) {
    edge.template prepend_items<Batch / 2>(static_cast<int>(count - whole),
                                           [&](auto n, int first) { return block(n, whole + first); });
  }
  tree_stack<Op, Depth> stack;
  WARPFOLD_ROLLED
  for (Index first = 0; first < whole; first += Batch)
    stack.push(op, block(std::integral_constant<int, Batch>{}, first));
  stack.prepend_to(edge);
}

}  // namespace warpfold::detail
