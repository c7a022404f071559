#pragma once

#include "warpfold/core/logarithm.hpp"
#include "warpfold/ops/operator.hpp"

namespace warpfold::ops {

// log(sum(exp(x))). A subtree keeps its peak and the sum of exp(x - peak), which lies between 1 and its
// count.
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
    const A gap = detail::subtract(left.peak, right.peak);
    const A scale = detail::exponential_of_minus_abs(gap);
    const A sum = gap < 0 ? detail::multiply_add(left.sum, scale, right.sum)
                          : detail::multiply_add(right.sum, scale, left.sum);
    return {higher(left.peak, right.peak), sum};
  }
  [[nodiscard]] WARPFOLD_INLINE double finish(state total, std::int64_t /*count*/) const {
    const auto peak = detail::convert<double>(total.peak);
    if (!detail::is_finite(peak)) return detail::canonical(peak);
    return detail::add(peak, detail::logarithm(detail::convert<double>(total.sum)));
  }

  // NaN wins. Which zero does is of no account, so the cheaper form will do where the other is no
  // instruction.
  WARPFOLD_INLINE static A higher(A a, A b) {
#if __CUDA_ARCH__ >= 800
    if constexpr (sizeof(A) == 4) return detail::extreme<true>(a, b);
#endif
    return detail::less_equal(b, a) || detail::is_nan(a) ? a : b;
  }
};

}  // namespace warpfold::ops

namespace warpfold::detail {

// Two single values have no sums to scale.
template <class A>
struct shortcut<ops::logsumexp<A>> {
  template <int N, class T>
    requires(N == 2)
  WARPFOLD_INLINE static auto fold(const ops::logsumexp<A>& op, const T* values, std::int64_t /*first*/) {
    const A left = convert<A>(values[0]);
    const A right = convert<A>(values[1]);
    return typename ops::logsumexp<A>::state{op.higher(left, right),
                                             add(A{1}, exponential_of_minus_abs(subtract(left, right)))};
  }
};

}  // namespace warpfold::detail
