#pragma once

#include <concepts>
#include <cstdint>

#include "warpfold/ops/operator.hpp"

namespace warpfold::detail {

// The tree over the rounded products of values and weights, divided in float64 by the tree over the weights.
template <std::floating_point A>
struct weighted_mean {
  struct state {
    A products;
    A weights;
  };

  [[nodiscard]] WARPFOLD_INLINE state identity() const { return {0, 0}; }
  [[nodiscard]] WARPFOLD_INLINE state neutral() const { return {-A{0}, -A{0}}; }
  template <class T>
  [[nodiscard]] WARPFOLD_INLINE state lift(value_pair<T> pair, std::int64_t /*index*/) const {
    const A weight = convert<A>(pair.second);
    return {multiply(convert<A>(pair.first), weight), weight};
  }
  [[nodiscard]] WARPFOLD_INLINE state combine(state left, state right) const {
    return {add(left.products, right.products), add(left.weights, right.weights)};
  }
  [[nodiscard]] WARPFOLD_INLINE double finish(state sums, std::int64_t /*count*/) const {
    return canonical(divide(convert<double>(sums.products), convert<double>(sums.weights)));
  }
};

}  // namespace warpfold::detail
