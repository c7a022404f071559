// rms_norm and layer_norm, and their backward step. row.hpp says what a Row does.
#pragma once

#include "warpfold/ops/rows/row.hpp"

namespace warpfold::detail {

// A row's statistics, as the function that brings its values to a mean square of 1. The rounded mean of
// values with a large offset is off by much of their spread, so the mean of what it leaves is subtracted as
// well.
template <class A>
struct standardiser {
  A mean;
  A residual;
  A scale;

  WARPFOLD_INLINE A operator()(A x) const { return multiply(subtract(subtract(x, mean), residual), scale); }

  // A term of the weight's gradient. That of the bias is g itself.
  [[nodiscard]] WARPFOLD_INLINE A weight_term(A x, A g) const { return multiply(g, (*this)(x)); }
};

template <class Row, class Values, class A = typename Row::real>
WARPFOLD_INLINE standardiser<A> standardiser_of(Row& row, const Values& x) {
  const auto square = [](A value) { return multiply(value, value); };
  const auto scale_for = [&](A variance) {
    return reciprocal(square_root(add(variance, static_cast<A>(row.settings().eps))));
  };
  if (!row.settings().centres) return {0, 0, scale_for(divide(row.sum(row.map(square, x)), row.length()))};

  const A mean = divide(row.sum(x), row.length());
  const auto deviations = row.map([=](A value) { return subtract(value, mean); }, x);
  const value_pair<A> sums = row.sums(deviations, row.map(square, deviations));
  const A residual = divide(sums.first, row.length());
  const A variance = multiply_add(-residual, residual, divide(sums.second, row.length()));
  return {mean, residual, scale_for(at_least_or_nan(variance, A{0}))};
}

// z w + b, where z is the standardised input.
struct norm_op {
  template <class Row, class A = typename Row::real>
  WARPFOLD_INLINE static void run(Row& row) {
    const auto x = row.load(row_operand::input);
    const auto weight = row.parameter(row_operand::weight, 1);
    const auto bias = row.parameter(row_operand::bias, -A{0});
    const standardiser<A> standardise = standardiser_of(row, x);
    row.store(
        row.map([=](A value, A w, A b) { return multiply_add(standardise(value), w, b); }, x, weight, bias));
  }
};

// With h = g w, this is scale (h - z mean(h z) - mean(h)). rms_norm lacks the last term.
struct norm_backward_op {
  template <class Row, class A = typename Row::real>
  WARPFOLD_INLINE static void run(Row& row) {
    const auto product = [](A a, A b) { return multiply(a, b); };
    const auto x = row.load(row_operand::input);
    const auto g = row.load(row_operand::gradient);
    const auto weight = row.parameter(row_operand::weight, 1);
    const standardiser<A> standardise = standardiser_of(row, x);
    row.sum_columns(standardise, x, g);

    const auto z = row.map(standardise, x);
    const auto h = row.keep(row.map(product, g, weight));
    const value_pair<A> sums = row.sums(row.map(product, h, z), h);
    const A slope = divide(sums.first, row.length());
    const A offset = row.settings().centres ? divide(sums.second, row.length()) : 0;
    const A scale = standardise.scale;
    row.store(
        row.map([=](A own_h,
                    A own_z) { return multiply(subtract(own_h, multiply_add(own_z, slope, offset)), scale); },
                h, z));
  }
};

}  // namespace warpfold::detail
