// The input types that share an operator's kernels on the GPU, and the type that they are widened to.
#pragma once

#include <cstdint>
#include <tuple>
#include <type_traits>

#include "builtin/table.hpp"

namespace warpfold::detail::gpu {

// The type that an operator converts a value to before anything else, so that widening to it changes no
// result. For most operators that is the last template argument.
template <class Op>
struct widened;
template <template <class...> class Op, class... Arguments>
struct widened<Op<Arguments...>> : std::tuple_element<sizeof...(Arguments) - 1, std::tuple<Arguments...>> {};
template <>
struct widened<small_integer_var> : std::type_identity<std::int32_t> {};
template <>
struct widened<ops::count_nonzero> : std::type_identity<double> {};

template <class Family, class Op, class T, class A>
concept makes = requires {
  { Family::template make<T, A>(reduction::sum, 0) } -> std::same_as<Op>;
};

template <class Family, class Op, class T>
Op make_operator(reduction op, double correction) {
  using accumulator = std::conditional_t<makes<Family, Op, T, double>, double, narrow_accumulator<T>>;
  return Family::template make<T, accumulator>(op, correction);
}

// The types for which the family makes Op.
template <class Family, class Op>
constexpr dtype_set find_types_served() {
  dtype_set types = 0;
  for (const dtype type : all_dtypes) {
    visit_stored(type, [&]<class T>(std::type_identity<T>) {
      if (makes<Family, Op, T, double> || makes<Family, Op, T, narrow_accumulator<T>>) types |= set_of(type);
    });
  }
  return types;
}

template <class Family, class Op>
inline constexpr dtype_set types_served = find_types_served<Family, Op>();

// Vectorised loads take much code, so an operator has them only for its likely types: narrow floats into a
// float, and integers of 32 bits. Types of 64 bits always have them.
template <class Value>
inline constexpr dtype_set vectorised_types =
    (integer_types & types_of_size<4>) | (std::same_as<Value, float> ? float_types : 0);

inline constexpr std::uint64_t top_bit = std::uint64_t{1} << 63;

}  // namespace warpfold::detail::gpu
