#pragma once

#include "warpfold/device/load/runs.cuh"
#include "warpfold/ops/operator.hpp"

namespace warpfold::detail {

// An operator that performs Count independent reductions at once.
template <class Op, int Count>
struct side_by_side {
  using state = items<state_of<Op>, Count>;
  const Op& op;

  template <class Make>
  WARPFOLD_DEVICE static state each(const Make& make) {
    state made;
    WARPFOLD_UNROLL
    for (int k = 0; k < Count; ++k) made.item[k] = make(k);
    return made;
  }
  [[nodiscard]] WARPFOLD_DEVICE state identity() const {
    return each([&](int /*k*/) { return op.identity(); });
  }
  [[nodiscard]] WARPFOLD_DEVICE state combine(const state& left, const state& right) const {
    return each([&](int k) { return op.combine(left.item[k], right.item[k]); });
  }
};

}  // namespace warpfold::detail
