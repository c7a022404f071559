// The composition of maps h -> a h + b. Its scan is the linear recurrence. `A` is the arithmetic's type.
#pragma once

#include <concepts>
#include <cstdint>

#include "warpfold/ops/operator.hpp"

namespace warpfold::detail {

template <std::floating_point A>
struct alignas(2 * sizeof(A)) affine_map {
  A a;
  A b;

  [[nodiscard]] WARPFOLD_INLINE A operator()(A h) const { return multiply_add(a, h, b); }
};

// The result is the b of the composed map, on which the first map's a has no effect.
template <std::floating_point A>
struct affine {
  using map = affine_map<A>;

  [[nodiscard]] WARPFOLD_INLINE map identity() const { return {1, 0}; }
  [[nodiscard]] WARPFOLD_INLINE map combine(const map& earlier, const map& later) const {
    return {multiply(earlier.a, later.a), later(earlier.b)};
  }
  [[nodiscard]] WARPFOLD_INLINE A finish(const map& composed, std::int64_t /*count*/) const {
    return canonical(composed.b);
  }
};

}  // namespace warpfold::detail
