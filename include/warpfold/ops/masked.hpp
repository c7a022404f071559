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

  // What `op` makes of the values that were kept.
  [[nodiscard]] WARPFOLD_INLINE state_of<Op> unmasked(const state& total) const {
    return total.count == 0 ? op.identity() : total.inner;
  }
};

}  // namespace warpfold::detail
