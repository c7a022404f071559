#pragma once

#include "warpfold/ops/operator.hpp"

namespace warpfold::ops {

template <class A>
struct prod {
  static constexpr bool exactly_associative = std::integral<A>;
  static constexpr bool commutative = true;

  [[nodiscard]] WARPFOLD_INLINE A identity() const { return 1; }
  [[nodiscard]] WARPFOLD_INLINE A neutral() const { return 1; }
  [[nodiscard]] WARPFOLD_INLINE A combine(A left, A right) const { return detail::multiply(left, right); }
  [[nodiscard]] WARPFOLD_INLINE A finish(A total, std::int64_t /*count*/) const {
    return detail::canonical(total);
  }
};

}  // namespace warpfold::ops

namespace warpfold::detail {

// The product of four bytes, or of two 16-bit integers, fits in 32 bits.
template <>
struct shortcut<ops::prod<std::uint64_t>> {
  static constexpr padding pads_with = padding::one;

  template <int N, integer_of_16_bits_or_fewer T>
    requires(N * sizeof(T) <= 4 || N * sizeof(T) == 8)
  WARPFOLD_INLINE static std::uint64_t fold(const ops::prod<std::uint64_t>& /*op*/, const T* values,
                                            std::int64_t /*first*/) {
    using wide = std::conditional_t<std::is_signed_v<T>, std::int64_t, std::uint64_t>;
    if constexpr (N * sizeof(T) <= 4) {
      return static_cast<std::uint64_t>(wide{in_32_bits<N>(values)});
    } else {
      return static_cast<std::uint64_t>(wide{in_32_bits<N / 2>(values)} * in_32_bits<N / 2>(values + N / 2));
    }
  }

  template <int N, class T>
  WARPFOLD_INLINE static auto in_32_bits(const T* values) {
    std::conditional_t<std::is_signed_v<T>, std::int32_t, std::uint32_t> product = 1;
    WARPFOLD_UNROLL
    for (int i = 0; i < N; ++i) product *= convert<decltype(product)>(values[i]);
    return product;
  }
};

}  // namespace warpfold::detail
