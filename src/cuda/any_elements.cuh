// Elements whose type is a run-time value, widened as they are read. One kernel then serves every input type
// of an operator, at the price of a uniform branch for each batch of values.
#pragma once

#include <cstdint>
#include <tuple>

#include "builtin/table.hpp"
#include "warpfold/device/source.cuh"

namespace warpfold::detail::gpu {

// The type that an operator converts a value to before anything else, so that widening to it changes no
// result.
// For most that is its last template argument.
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

template <class Family, class Op>
struct any_elements {
  using value = typename widened<Op>::type;

  dtype type;

  template <int N, class Run>
  WARPFOLD_DEVICE void read(value* values, const Run& run) const {
    // The likeliest first. Those that never reach this operator cost nothing.
    read_one_of<N, Run, float, bfloat16, float16, double, std::int32_t, std::int64_t, std::uint8_t,
                stored_bool, std::int8_t, std::int16_t, std::uint16_t, std::uint32_t, std::uint64_t>(values,
                                                                                                     run);
  }

 private:
  template <class T>
  static constexpr bool serves = makes<Family, Op, T, double> || makes<Family, Op, T, narrow_accumulator<T>>;
  template <class T>
  static constexpr dtype type_of = dtype_of<std::conditional_t<std::same_as<T, stored_bool>, bool, T>>;

  template <int N, class Run, class T, class... Rest>
  WARPFOLD_DEVICE void read_one_of(value* values, const Run& run) const {
    constexpr bool is_last = (!serves<Rest> && ...);
    if constexpr (serves<T>) {
      if (is_last || type == type_of<T>) {
        return read_run<T, N>(run, [&](int j, T element) { values[j] = convert<value>(element); });
      }
    }
    if constexpr (!is_last) read_one_of<N, Run, Rest...>(values, run);
  }
};

}  // namespace warpfold::detail::gpu
