// What the warp and block calls ask of their arguments. Most combine states, and call neither `lift` nor
// `finish`; the checks here catch a caller who expects them to.
#pragma once

#include "warpfold/ops/checks.hpp"
#include "warpfold/ops/tree.hpp"

#define WARPFOLD_SKIPS_LIFT_AND_FINISH                                                     \
  [[deprecated(                                                                            \
      "reduce calls neither lift nor finish, so with this operator it gives a plain sum; " \
      "call reduce_values instead, or pass ops::sum if the values are lifted already")]]

namespace warpfold::detail {

template <class Op>
WARPFOLD_INLINE constexpr bool explain_initial_value() {
  static_assert(!has_initial_value<Op>,
                "this call combines states, and would leave the initial value out; use ops::with_identity, "
                "or call reduce_values");
  return true;
}

template <class Op>
concept state_operator = checked_operator<Op> && explain_initial_value<Op>();

template <class Given, class Op>
WARPFOLD_INLINE constexpr bool explain_state() {
  static_assert(sizeof(Given) == 0,
                "this call takes the operator's state, which is the type that identity() returns; pass "
                "op.lift(value, index), or call reduce_values");
  return true;
}

template <class Given, class Op>
concept holds_states = requires(Given&& given, void (*take)(state_of<Op>)) {
  take(static_cast<Given&&>(given));
} || std::same_as<std::remove_extent_t<std::remove_cvref_t<Given>>, state_of<Op>>;

// The constraint of an overload that exists only to give that error.
template <class Given, class Op>
concept wrong_state = reduction_operator<Op> && !holds_states<Given, Op> && explain_state<Given, Op>();

// The tree over those of a thread's values whose indices are under `count`. The first has the index `first`.
template <int Items, class Op, class T>
WARPFOLD_DEVICE state_of<Op> fold_own_values(const Op& op, const T* values, int first, int count) {
  static_assert(Items == floor_power(Items), "items a thread must be a power of two, or they are no subtree");
  if (first >= count) return op.identity();
  return fold_first<Items>(op, count - first, [&](int item) { return lift(op, values[item], first + item); });
}

}  // namespace warpfold::detail
