#pragma once

#include "warpfold/ops/operator.hpp"

namespace warpfold::ops {

// The 2-norm, without overflow or underflow. It sums the squares at three scales, all powers of two, and the
// finish picks one that stayed in range. That costs a few multiplications a value, and no branch or second
// pass.
template <std::floating_point A>
struct norm {
  struct state {
    A plain;
    A shrunk;
    A grown;
  };

  // Even the square of the least subnormal is normal once grown, and that of the largest value finite once
  // shrunk.
  static constexpr A grow = static_cast<A>(sizeof(A) == 4 ? 0x1p90 : 0x1p600);
  static constexpr A shrink = 1 / grow;
  // Below this the plain sum may have lost squares to underflow, and the grown one cannot have overflowed.
  static constexpr double least_plain = sizeof(A) == 4 ? 0x1p-60 : 0x1p-500;

  [[nodiscard]] WARPFOLD_INLINE state identity() const { return {0, 0, 0}; }
  [[nodiscard]] WARPFOLD_INLINE state neutral() const { return identity(); }
  template <class T>
  [[nodiscard]] WARPFOLD_INLINE state lift(T value, std::int64_t /*index*/) const {
    using detail::multiply;
    const A plain = detail::convert<A>(value);
    const A shrunk = multiply(plain, shrink);
    const A grown = multiply(plain, grow);
    return {multiply(plain, plain), multiply(shrunk, shrunk), multiply(grown, grown)};
  }
  [[nodiscard]] WARPFOLD_INLINE state combine(state left, state right) const {
    using detail::add;
    return {add(left.plain, right.plain), add(left.shrunk, right.shrunk), add(left.grown, right.grown)};
  }
  [[nodiscard]] WARPFOLD_INLINE double finish(state sums, std::int64_t /*count*/) const {
    const auto plain = detail::convert<double>(sums.plain);
    const bool small = plain < least_plain;
    const bool large = plain == detail::infinity<double>;
    const A squares = small ? sums.grown : large ? sums.shrunk : sums.plain;
    const double unscale = small ? double{shrink} : large ? double{grow} : 1.0;
    return detail::canonical(
        detail::multiply(detail::square_root(detail::convert<double>(squares)), unscale));
  }
};

}  // namespace warpfold::ops
