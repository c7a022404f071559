// A reduction whose count is in device memory. The host plans for the whole capacity, and the values past the
// count lift to nothing. A subtree without a right sibling moves up as it is, so the tree is that of the
// values that count.
#pragma once

#include <concepts>
#include <cstdint>

#include "warpfold/device/grid/partials.cuh"
#include "warpfold/ops/prefixes.hpp"

namespace warpfold {

// `{count, capacity}`: a count that earlier work on the stream leaves in device memory, and the size of the
// input. A count outside 0 to `capacity` is taken as the nearer of the two.
template <std::integral Count>
struct count_on_device {
  template <std::integral Size>
  count_on_device(const Count* pointer, Size size)
      : count(pointer), capacity(static_cast<std::int64_t>(size)) {}

  const Count* count;
  std::int64_t capacity;
};

namespace detail {

template <class Op, class Count>
struct counted_operator {
  using state = optional_state<state_of<Op>>;
  static constexpr bool exactly_associative = regroupable<Op>;
  static constexpr bool commutative = order_free<Op>;

  Op op;
  count_on_device<Count> limit;

  [[nodiscard]] WARPFOLD_DEVICE std::int64_t count() const {
    const Count given = *limit.count;
    if (given < Count{1}) return 0;
    return static_cast<std::int64_t>(lesser<std::uint64_t>(given, limit.capacity));
  }

  [[nodiscard]] WARPFOLD_DEVICE state identity() const { return {op.identity(), false}; }
  template <class T>
  [[nodiscard]] WARPFOLD_DEVICE state lift(const T& value, std::int64_t index) const {
    if (index >= count()) return identity();
    return {detail::lift(op, value, index), true};
  }
  [[nodiscard]] WARPFOLD_DEVICE state combine(state left, state right) const {
    if (left.exists && right.exists)
      return {static_cast<state_of<Op>>(op.combine(left.state, right.state)), true};
    return pick(left.exists, left, right);
  }
  WARPFOLD_DEVICE auto finish(const state& total, std::int64_t /*capacity*/) const {
    return detail::finish(op, total.state, count());
  }
};

template <class Op, class Count>
counted_operator<Op, Count> with_count(const Op& op, count_on_device<Count> count) {
  return {op, count};
}

}  // namespace detail
}  // namespace warpfold
