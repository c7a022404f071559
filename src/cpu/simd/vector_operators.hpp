// The operators whose state is one number, spelled out for vectors. That keeps their states in registers.
#pragma once

#include <concepts>

#include "cpu/simd/vectors.hpp"
#include "warpfold/ops/minmax.hpp"
#include "warpfold/ops/prod.hpp"
#include "warpfold/ops/sum.hpp"

WARPFOLD_TARGET_BEGIN
namespace warpfold::detail::cpu::WARPFOLD_TARGET {

template <class Op, class T = state_of<Op>>
WARPFOLD_INLINE vector<T> combine_vectors(vector<T> left, vector<T> right) {
  if constexpr (std::derived_from<Op, ops::sum<T>>) {
    return left + right;
  } else if constexpr (std::same_as<Op, ops::prod<T>>) {
    return left * right;
  } else {
    // As `extreme`: the two orders pick different operands exactly when those are equal or unordered.
    using words = vector<wrapping<T>>;
    constexpr bool maximum = std::same_as<Op, ops::max<T>>;
    static_assert(std::floating_point<T> && (maximum || std::same_as<Op, ops::min<T>>));
    const auto one =
        reinterpret_cast<words>(maximum ? (left > right ? left : right) : (left < right ? left : right));
    const auto other =
        reinterpret_cast<words>(maximum ? (right > left ? right : left) : (right < left ? right : left));
    constexpr wrapping<T> flip = maximum ? wrapping<T>{1} << (8 * sizeof(T) - 1) : 0;
    return reinterpret_cast<vector<T>>((one | other) ^ ((one ^ other) & flip));
  }
}

template <std::floating_point T>
WARPFOLD_INLINE vector<T> canonical_lanes(vector<T> values) {
  return values == values ? values
                          : repeat(quiet_nan<T>);  // NOLINT(misc-redundant-expression): false for NaN.
}

// A vector of values of type A, from stored values of type T.
template <class A, class T>
WARPFOLD_INLINE vector<A> read_as(const T* from) {
  if constexpr (std::same_as<A, T>) {
    return read_vector<A>(from);
  } else {
#if WARPFOLD_HIGHWAY
    using half = std::conditional_t<std::same_as<T, float16>, hwy::float16_t, hwy::bfloat16_t>;
    const hn::ScalableTag<float> wide;
    const hn::Rebind<half, decltype(wide)> narrow;
    alignas(vector_bytes) float values[vector_bytes / sizeof(float)];
    hn::Store(hn::PromoteTo(wide, hn::LoadU(narrow, reinterpret_cast<const half*>(from))), wide, values);
    return read_vector<float>(values);
#else
    static_assert(std::same_as<A, T>, "only Highway converts 16-bit floats as it loads them");
#endif
  }
}

}  // namespace warpfold::detail::cpu::WARPFOLD_TARGET
WARPFOLD_TARGET_END
