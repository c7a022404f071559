#pragma once

#include <cmath>
#include <concepts>
#include <cstdint>

#include "warpfold/core/exponential.hpp"
#include "warpfold/ops/operator.hpp"

namespace warpfold::ops {

// log(sum(exp(x))). A subtree keeps its peak and the sum of exp(x - peak), which lies between 1 and its
// count. Each device uses the exponential that is fast on it, so this is the one operator whose bits differ
// between them.
template <std::floating_point A>
struct logsumexp {
  struct state {
    A peak;
    A sum;
  };

  [[nodiscard]] WARPFOLD_INLINE state identity() const { return {-detail::infinity<A>, 0}; }
  [[nodiscard]] WARPFOLD_INLINE state neutral() const { return identity(); }
  template <class T>
  [[nodiscard]] WARPFOLD_INLINE state lift(T value, std::int64_t /*index*/) const {
    return {detail::convert<A>(value), 1};
  }
  [[nodiscard]] WARPFOLD_INLINE state combine(state left, state right) const {
    // The gap is NaN between like infinities. Any scale does then: the peak alone decides the result.
    const A scale = detail::exp_of_minus_abs(detail::subtract(left.peak, right.peak));
    const bool left_is_higher = detail::less_equal(right.peak, left.peak);
    const A higher = left_is_higher ? left.sum : right.sum;
    const A lower = left_is_higher ? right.sum : left.sum;
    const A peak = left_is_higher || detail::is_nan(left.peak) ? left.peak : right.peak;
    return {peak, detail::add(higher, detail::multiply(lower, scale))};
  }
  [[nodiscard]] WARPFOLD_INLINE double finish(state total, std::int64_t /*count*/) const {
    const auto peak = detail::convert<double>(total.peak);
    if (!detail::is_finite(peak)) return detail::canonical(peak);
    return detail::add(peak, ::log(detail::convert<double>(total.sum)));
  }
};

}  // namespace warpfold::ops
