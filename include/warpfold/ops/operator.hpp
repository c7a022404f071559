// What a reduction asks of an operator.
//
//   state identity() const                        The result for no values. Its type is the operator's state.
//   state combine(state left, state right) const  Associative, up to rounding. It need not commute.
//   state lift(value, std::int64_t index) const   Optional. By default the value converts to a state.
//   auto finish(state, std::int64_t count) const  Optional. By default the state is the result.
//   state neutral() const                         Optional. combine with it changes no bit of any state.
//   static constexpr bool exactly_associative     Optional. Allows any grouping.
//   static constexpr bool commutative             Optional. With the former, allows any order.
#pragma once

#include "warpfold/core/arithmetic.hpp"

namespace warpfold {

template <class Op>
using state_of = std::remove_cvref_t<decltype(std::declval<const Op&>().identity())>;

template <class Op>
concept reduction_operator =
    std::is_trivially_copyable_v<state_of<Op>> && requires(const Op op, state_of<Op> state) {
      { op.combine(state, state) } -> std::convertible_to<state_of<Op>>;
    };

// The values at one index of two arrays, as ops::dot takes them.
template <class T>
struct value_pair {
  T first;
  T second;
};

namespace detail {

template <class Op>
concept order_free = Op::exactly_associative && Op::commutative;

template <class Op>
concept has_neutral = requires(const Op op) { op.neutral(); };

// Whether an operator differs from a plain sum only by its lift or finish, and has a number as its state. A
// caller who takes a value for that state gets a wrong answer that compiles.
template <class Op>
inline constexpr bool passes_for_sum = false;

// The transform of a call that has none.
struct unchanged {
  template <class T>
  WARPFOLD_INLINE T operator()(const T& value) const {
    return value;
  }
};

// A bool as it lies in memory, where any byte but 0 is true.
struct stored_bool {
  std::uint8_t byte;

  template <class T>
    requires std::is_arithmetic_v<T>
  WARPFOLD_INLINE explicit operator T() const {
#ifdef __CUDA_ARCH__
    if constexpr (!std::is_same_v<T, bool>)
      return static_cast<T>(::min(unsigned{byte}, 1U));  // One instruction.
#endif
    return static_cast<T>(byte != 0);
  }
};

template <class T>
concept integer_of_16_bits_or_fewer = (std::integral<T> && sizeof(T) <= 2) || std::same_as<T, stored_bool>;

template <class Op, class T>
WARPFOLD_INLINE state_of<Op> lift(const Op& op, const T& value, std::int64_t index) {
  if constexpr (requires { op.lift(value, index); }) {
    return op.lift(value, index);
  } else {
    static_assert(
        !requires { &Op::lift; }, "the operator's lift must be const and take (value, std::int64_t)");
    constexpr bool converts = requires { static_cast<state_of<Op>>(value); } || requires {
      requires std::same_as<state_of<Op>, double>;
      static_cast<float>(value);
    };
    static_assert(converts,
                  "the values do not convert to the operator's state, which is the type that identity() "
                  "returns; give the operator a lift(value, index), or pass a transform");
    return convert<state_of<Op>>(value);
  }
}

template <class Op>
WARPFOLD_INLINE auto finish(const Op& op, const state_of<Op>& state, std::int64_t count) {
  if constexpr (requires { op.finish(state, count); }) {
    return op.finish(state, count);
  } else {
    static_assert(
        !requires { &Op::finish; }, "the operator's finish must be const and take (state, std::int64_t)");
    return state;
  }
}

// A built-in operator specialises this where it has a cheaper way to the same bits, with either of:
//   fold<N>(op, values, first index)  the tree over N neighbours, such as with 32-bit arithmetic on bytes;
//   join(op, left, right)             combine, for two subtrees of as many values.
// One that allows any order, and does not use indices, also says how to pad its input. See `padding`.
template <class Op>
struct shortcut {};

// An element that changes no result.
enum class padding : std::uint8_t { zero, one, negative_zero, any_of_the_values };

template <class Op>
concept ignores_positions = order_free<Op> && requires { shortcut<Op>::pads_with; };

template <class Op>
WARPFOLD_INLINE state_of<Op> combine_equals(const Op& op, const state_of<Op>& left,
                                            const state_of<Op>& right) {
  if constexpr (requires { shortcut<Op>::join(op, left, right); }) {
    return shortcut<Op>::join(op, left, right);
  } else {
    return op.combine(left, right);
  }
}

}  // namespace detail
}  // namespace warpfold
