#pragma once

#include "warpfold/core/divider.hpp"
#include "warpfold/ops/tree.hpp"

namespace warpfold::detail {

// Folds each column of `states`, a row-major table in shared memory that it overwrites, and has thread
// `column % blockDim.x` call `emit(column, total)`. Every thread of a one-dimensional block must call. It
// starts with a barrier and ends without one.
template <class Op, class Emit>
WARPFOLD_DEVICE void fold_columns(const Op& op, state_of<Op>* states, int height, divider<int> width,
                                  const Emit& emit) {
  constexpr int radix = 4;
  // Each round leaves the total of every `radix` live rows in the first of them.
  for (int gap = width.value();; gap *= radix) {
    __syncthreads();
    const int groups = ceil_div(height, radix);
    for (int item = static_cast<int>(threadIdx.x); item < groups * width.value();
         item += static_cast<int>(blockDim.x)) {
      const auto [group, column] = width.divide(item);
      state_of<Op>* const top = states + group * radix * gap + column;
      const int count = height - group * radix;
      state_of<Op> total = top[0];
      if (count > 1) total = op.combine(total, top[gap]);
      if (count > 2) {
        state_of<Op> right = top[2 * gap];
        if (count > 3) right = op.combine(right, top[3 * gap]);
        total = op.combine(total, right);
      }
      if (groups == 1) {
        emit(column, total);
      } else {
        *top = total;
      }
    }
    if (groups == 1) return;
    height = groups;
  }
}

}  // namespace warpfold::detail
