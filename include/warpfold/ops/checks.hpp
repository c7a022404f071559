// Compile errors that say what to change in an operator. `reduction_operator` only answers yes or no, which
// leaves the caller with a list of overloads that did not match.
#pragma once

#include "warpfold/ops/operator.hpp"

namespace warpfold::ops {

template <class State, class Function>
class with_identity;

template <class State, class Function>
class with_initial;

}  // namespace warpfold::ops

namespace warpfold::detail {

// The function of an operator that was made from one, and otherwise void.
template <class State, class Function>
WARPFOLD_INLINE std::type_identity<Function> function_in(const ops::with_identity<State, Function>* /*op*/) {
  return {};
}
WARPFOLD_INLINE std::type_identity<void> function_in(const void* /*op*/) { return {}; }
template <class Op>
using function_of = typename decltype(function_in(static_cast<const Op*>(nullptr)))::type;

template <class Op>
inline constexpr bool has_initial_value = false;
template <class State, class Function>
inline constexpr bool has_initial_value<ops::with_initial<State, Function>> = true;

// nvcc shows a `[] __device__` lambda to host code as a stand-in, which has no body and no true result type.
template <class Function>
inline constexpr bool is_device_lambda =
#if defined(__NVCC__) && defined(__CUDACC_EXTENDED_LAMBDA__) && !defined(__CUDACC_RTC__)
    __nv_is_extended_device_lambda_closure_type(Function);
#else
    false;
#endif

template <class Op>
concept has_identity = requires(Op op) { op.identity(); };

template <class Op, class State>
concept combines = requires(Op op, State state) {
  { op.combine(state, state) } -> std::convertible_to<State>;
};

// Only the first fault is reported, since the later tests would fail because of it.
template <class Op>
WARPFOLD_INLINE constexpr bool explain_operator() {
  if constexpr (!has_identity<Op>) {
    static_assert(has_identity<Op>,
                  "an operator needs the members identity() and combine(left, right); for a lambda or a "
                  "function object, pass ops::with_initial(value, function) or ops::with_identity");
  } else if constexpr (!has_identity<const Op>) {
    static_assert(has_identity<const Op>, "add const to the operator's identity: `state identity() const`");
  } else if constexpr (!std::is_trivially_copyable_v<state_of<Op>>) {
    static_assert(std::is_trivially_copyable_v<state_of<Op>>,
                  "the state, which is the type that identity() returns, is copied as bytes; make it "
                  "trivially copyable");
  } else if constexpr (!reduction_operator<Op> && combines<Op, state_of<Op>>) {
    static_assert(reduction_operator<Op>,
                  "add const to the operator's combine: `state combine(state left, state right) const`");
  } else {
    static_assert(reduction_operator<Op>,
                  "the operator's combine must take two states and return one, where the state is the type "
                  "that identity() returns; give both functions the same type");
  }
  return true;
}

// As reduction_operator, but an operator that does not fit is an error with a reason.
template <class Op>
concept checked_operator = explain_operator<Op>() && reduction_operator<Op>;

template <class Op>
struct add_device_to_the_operators_functions;

#ifdef __CUDACC__
// No trait tells where a function can run, so the error has to be nvcc's own. It quotes the caller's name,
// which is why this one is an instruction. Nothing runs it. It is a member, since nvcc reports on those
// first.
template <class Op>
struct add_device_to_the_operators_functions {
  __device__ static void check(const Op& op) {
    const state_of<Op> state = op.identity();
    static_cast<void>(op.combine(state, state));
    // Called from a `__host__ __device__` function, a host function gets only a warning, and does nothing.
    if constexpr (!std::is_void_v<function_of<Op>>) static_cast<void>(op.function_(state, state));
  }

  // The device-wide calls also run the transform, `lift` and `finish`.
  template <class T, class Transform>
  __device__ static void check_ends(const Op& op, const T& element, const Transform& transform) {
    const auto value = transform(element);
    if constexpr (requires { op.lift(value, std::int64_t{}); })
      static_cast<void>(op.lift(value, std::int64_t{}));
    const state_of<Op> state = op.identity();
    if constexpr (requires { op.finish(state, std::int64_t{}); })
      static_cast<void>(op.finish(state, std::int64_t{}));
  }
};

// To take its address is enough to have nvcc check it, and before the kernels.
template <class Op>
WARPFOLD_INLINE void require_device_functions() {
  static_cast<void>(&add_device_to_the_operators_functions<Op>::check);
}
#endif

}  // namespace warpfold::detail
