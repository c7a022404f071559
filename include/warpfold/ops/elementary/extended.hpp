// Numbers with about twice the precision of a float64, for the steps of a function that would magnify a
// rounding error.
#pragma once

#include "warpfold/core/arithmetic.hpp"

namespace warpfold::detail {

// The value is the sum of the two.
struct extended {
  double high;
  double low;
};

// Exact if `larger` is 0, or its exponent is at least that of `smaller`.
WARPFOLD_INLINE extended extended_sum(double larger, double smaller) {
  const double sum = add(larger, smaller);
  return {sum, add(subtract(larger, sum), smaller)};
}

WARPFOLD_INLINE extended extended_product(extended a, extended b) {
  const double product = multiply(a.high, b.high);
  return {product,
          multiply_add(a.high, b.low, multiply_add(a.low, b.high, multiply_add(a.high, b.high, -product)))};
}

}  // namespace warpfold::detail
