// Any operator, over values of which some are left out. Those keep their place in the tree, contribute
// nothing and are not counted.
#pragma once

#include <cstdint>

#include "warpfold/ops/operator.hpp"

namespace warpfold::detail {

template <class T>
struct maybe {
  T value;
  bool kept;
};

template <class Op>
  requires has_neutral<Op>
struct masked {
  using inner_operator = Op;

  struct state {
    state_of<Op> inner;
    std::int64_t count;
  };

  Op op;

  [[nodiscard]] WARPFOLD_INLINE state identity() const { return {op.neutral(), 0}; }
  template <class T>
  [[nodiscard]] WARPFOLD_INLINE state lift(const maybe<T>& item, std::int64_t index) const {
    const state_of<Op> lifted = detail::lift(op, item.value, index);
    return {item.kept ? lifted : op.neutral(), item.kept ? 1 : 0};
  }
  [[nodiscard]] WARPFOLD_INLINE state combine(const state& left, const state& right) const {
    return {op.combine(left.inner, right.inner), left.count + right.count};
  }
};

// An output's final state, over the `count` values that were kept.
template <class Op>
struct kept_total {
  const Op& op;
  state_of<Op> state;
  std::int64_t count;
};

// Takes the mask off an operator that has one. `length` includes the values that were left out.
template <class Op>
WARPFOLD_INLINE auto unmask(const Op& op, const state_of<Op>& total, std::int64_t length) {
  if constexpr (requires { typename Op::inner_operator; }) {
    return kept_total<typename Op::inner_operator>{op.op, total.count == 0 ? op.op.identity() : total.inner,
                                                   total.count};
  } else {
    return kept_total<Op>{op, total, length};
  }
}

}  // namespace warpfold::detail
