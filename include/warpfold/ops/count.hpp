// Counting the values that are not zero, and the two questions that the count answers. NaN is not zero.
#pragma once

#include "warpfold/ops/sum.hpp"

namespace warpfold::ops {

struct count_nonzero : sum<std::int64_t> {
  template <class T>
  [[nodiscard]] WARPFOLD_INLINE std::int32_t lift(T value, std::int64_t /*index*/) const {
    if constexpr (std::integral<T> || std::same_as<T, detail::stored_bool>) {
      return static_cast<bool>(value) ? 1 : 0;
    } else {
      // By the bits below the sign, since a comparison may take a subnormal for zero.
      using word = std::conditional_t<sizeof(T) == 2, std::uint16_t, detail::wrapping<T>>;
      return static_cast<word>(detail::bit_cast<word>(value) << 1) != 0 ? 1 : 0;
    }
  }
};

struct any : count_nonzero {
  [[nodiscard]] WARPFOLD_INLINE bool finish(std::int64_t nonzero, std::int64_t /*count*/) const {
    return nonzero != 0;
  }
};

struct all : count_nonzero {
  [[nodiscard]] WARPFOLD_INLINE bool finish(std::int64_t nonzero, std::int64_t count) const {
    return nonzero == count;
  }
};

}  // namespace warpfold::ops

namespace warpfold::detail {

template <std::derived_from<ops::count_nonzero> Op>
inline constexpr bool passes_for_sum<Op> = true;

template <>
struct shortcut<ops::count_nonzero> {
  static constexpr padding pads_with = padding::zero;

  template <int N, class T>
  WARPFOLD_INLINE static std::int64_t fold(const ops::count_nonzero& op, const T* values,
                                           std::int64_t /*first*/) {
    return narrow_sum<std::int32_t, N>([&](int i) { return op.lift(values[i], 0); });
  }
};

}  // namespace warpfold::detail
