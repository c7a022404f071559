// The members of a plain struct of two to four, such as an operator's state, by position.
#pragma once

#include <type_traits>

#include "warpfold/core/config.hpp"

namespace warpfold::detail::cpu {

template <class S>
inline constexpr int field_count = requires { S{{}, {}, {}, {}}; } ? 4
                                   : requires { S{{}, {}, {}}; }   ? 3
                                                                   : 2;

template <int I, class First, class... Rest>
WARPFOLD_INLINE const auto& nth(const First& first, const Rest&... rest) {
  if constexpr (I == 0) {
    return first;
  } else {
    return nth<I - 1>(rest...);
  }
}

template <int I, class S>
WARPFOLD_INLINE const auto& field(const S& value) {
  if constexpr (field_count<S> == 2) {
    const auto& [a, b] = value;
    return nth<I>(a, b);
  } else if constexpr (field_count<S> == 3) {
    const auto& [a, b, c] = value;
    return nth<I>(a, b, c);
  } else {
    const auto& [a, b, c, d] = value;
    return nth<I>(a, b, c, d);
  }
}

template <int I, class S>
using field_type = std::remove_cvref_t<decltype(field<I>(std::declval<S>()))>;

template <class S>
auto first_number() {
  if constexpr (std::is_arithmetic_v<S>) {
    return S{};
  } else {
    return first_number<field_type<0, S>>();
  }
}

// S if that is a number, else the type of the first number in it.
template <class S>
using first_number_type = decltype(first_number<S>());

}  // namespace warpfold::detail::cpu
