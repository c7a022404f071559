// cross_entropy and its backward step. The input is the logits. row.hpp says what a Row does.
#pragma once

#include <cstdint>

#include "warpfold/ops/rows/softmax.hpp"

namespace warpfold::detail {

// Minus the log_softmax at the target.
struct cross_entropy_op {
  template <class Row, class A = typename Row::real>
  WARPFOLD_INLINE static void run(Row& row) {
    const std::int64_t target = row.stores_one() ? row.target() : -1;
    const auto x = row.load(row_operand::input);
    const A chosen = row.has(target) ? row.element(row_operand::input, target) : quiet_nan<A>;
    const A peak = row.max(x);
    const A total = row.sum(shifted_exponentials(row, x, peak));
    if (!row.stores_one()) return;
    const A loss = subtract(logarithm(total), subtract(chosen, peak));
    row.store_one(target == row.settings().ignore_index ? 0 : loss);
  }
};

// g (softmax - 1 at the target), where g is the gradient of the row's loss.
struct cross_entropy_backward_op {
  template <class Row, class A = typename Row::real>
  WARPFOLD_INLINE static void run(Row& row) {
    const std::int64_t target = row.target();
    const A given = row.element(row_operand::gradient, 0);
    const auto x = row.load(row_operand::input);
    const auto terms = row.keep(shifted_exponentials(row, x, row.max(x)));
    const A scale = reciprocal(row.sum(terms));
    const A g = row.has(target) ? given : quiet_nan<A>;
    const auto slope = [=](A term, A is_target) {
      return multiply(multiply_add(term, scale, -is_target), g);
    };
    row.store(row.map(slope, terms, row.one_hot(target)), 0, target != row.settings().ignore_index);
  }
};

}  // namespace warpfold::detail
