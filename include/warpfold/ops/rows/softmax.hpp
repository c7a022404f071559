// softmax and log_softmax, and their backward steps. row.hpp says what a Row does.
#pragma once

#include "warpfold/core/logarithm.hpp"
#include "warpfold/ops/rows/row.hpp"

namespace warpfold::detail {

// exp(x - peak). A NaN, or an infinite peak, makes one of them NaN, and so their sum.
template <class Row, class Values, class A>
WARPFOLD_INLINE auto shifted_exponentials(Row& row, const Values& x, A peak) {
  return row.map([=](A value) { return exponential_of_nonpositive(subtract(value, peak)); }, x);
}

struct softmax_op {
  template <class Row, class A = typename Row::real>
  WARPFOLD_INLINE static void run(Row& row) {
    const auto x = row.load(row_operand::input, -infinity<A>);
    const auto terms = row.keep(shifted_exponentials(row, x, row.max(x)));
    const A scale = reciprocal(row.sum(terms));
    row.store(row.map([=](A term) { return multiply(term, scale); }, terms), 0, true);
  }
};

struct log_softmax_op {
  template <class Row, class A = typename Row::real>
  WARPFOLD_INLINE static void run(Row& row) {
    const auto x = row.load(row_operand::input, -infinity<A>);
    const A peak = row.max(x);
    const A log_sum = logarithm(row.sum(shifted_exponentials(row, x, peak)));
    row.store(row.map([=](A value) { return subtract(subtract(value, peak), log_sum); }, x), -infinity<A>,
              true);
  }
};

// In these two the input is the forward result y, and g is its gradient. Adding 0 to a sum makes a zero
// positive, so that padding cannot change its sign.

// y (g - sum(g y)).
struct softmax_backward_op {
  template <class Row, class A = typename Row::real>
  WARPFOLD_INLINE static void run(Row& row) {
    const auto y = row.load(row_operand::input, 0);
    const auto g = row.load(row_operand::gradient, 0);
    const A total = add(row.sum(row.map([](A a, A b) { return multiply(a, b); }, g, y)), A{0});
    row.store(row.map([=](A own_y, A own_g) { return multiply(own_y, subtract(own_g, total)); }, y, g), 0,
              true);
  }
};

// g - exp(y) sum(g).
struct log_softmax_backward_op {
  template <class Row, class A = typename Row::real>
  WARPFOLD_INLINE static void run(Row& row) {
    const auto y = row.load(row_operand::input);
    const auto g = row.load(row_operand::gradient, 0);
    const A minus_total = subtract(-A{0}, add(row.sum(g), A{0}));
    row.store(
        row.map([=](A own_y, A own_g) { return multiply_add(exponential(own_y), minus_total, own_g); }, y, g),
        0, true);
  }
};

}  // namespace warpfold::detail
