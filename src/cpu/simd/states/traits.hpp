// What the kernels need to know of the built-in operators, beyond the operators' own interface.
#pragma once

#include <concepts>
#include <cstdint>
#include <type_traits>

#include "builtin/table.hpp"
#include "cpu/kernels.hpp"
#include "cpu/simd/states/fields.hpp"

namespace warpfold::detail::cpu {

// A signed integer as wide as V.
template <class V>
using lane_number = std::make_signed_t<wrapping<V>>;

template <class Op>
inline constexpr bool is_masked = false;
template <class Op>
inline constexpr bool is_masked<masked<Op>> = true;

// The type as which `Op` reads stored values of type T. Converting to it first changes no result.
template <class Op, class T, class Number = first_number_type<state_of<Op>>>
using value_type =
    std::conditional_t<std::floating_point<Number>, Number,
                       std::conditional_t<!stored_integer<T>, comparable<T>,
                                          std::conditional_t<sizeof(T) < 4 || std::same_as<T, std::int32_t>,
                                                             std::int32_t, Number>>>;

template <class Op>
inline constexpr bool is_real_result =
    std::floating_point<first_number_type<decltype(std::declval<Op>().finish({}, 0))>>;
template <class Op>
inline constexpr bool is_real_result<masked<Op>> = is_real_result<Op>;

// An operator with the same states and `combine`, whose kernels for merging it can share.
template <class Op>
struct combined_as : std::type_identity<Op> {};
template <class A>
struct combined_as<ops::dot<A>> : std::type_identity<ops::sum<A>> {};

// Vectors folded in registers before a pack goes to the stack. More run faster, and compile slower.
template <class Op, int VectorBytes>
inline constexpr int batch_size = VectorBytes > 16 ? 8 : 4;
template <class A, int VectorBytes>
inline constexpr int batch_size<ops::logsumexp<A>, VectorBytes> = sizeof(A) == 8 && VectorBytes == 32 ? 4 : 2;
template <class Op, int VectorBytes>
inline constexpr int batch_size<masked<Op>, VectorBytes> =
    VectorBytes > 16 && std::floating_point<state_of<Op>> ? 4 : 1;

template <class Op>
WARPFOLD_INLINE Op make_operator(const kernel_options& options) {
  if constexpr (is_masked<Op>) {
    return {make_operator<decltype(Op::op)>(options)};
  } else if constexpr (requires { &Op::least; }) {
    return {options.op == reduction::argmin};
  } else if constexpr (requires { &Op::measure; }) {
    return {options.measure};
  } else if constexpr (requires { &Op::correction; }) {
    Op op{};
    op.correction = options.correction;
    return op;
  } else {
    return {};
  }
}

template <class Op>
WARPFOLD_INLINE state_of<Op> neutral_of(const Op& op) {
  if constexpr (is_masked<Op>) {
    return op.identity();
  } else {
    return op.neutral();
  }
}

}  // namespace warpfold::detail::cpu
