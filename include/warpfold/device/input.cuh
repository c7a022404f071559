// The inputs of the device:: functions that are not a raw pointer with an ordinary transform. Each becomes a
// part of the operator's `lift`, so the kernels are the same and so is the tree.
#pragma once

#include <concepts>
#include <cstdint>
#include <iterator>
#include <type_traits>

#include "warpfold/core/reduction.hpp"
#include "warpfold/device/arguments.hpp"
#include "warpfold/device/load/positions.cuh"
#include "warpfold/ops/checks.hpp"
#include "warpfold/ops/prefixes.hpp"

namespace warpfold {

template <reduction Op>
struct exactly;

namespace detail {

template <class Op>
inline constexpr bool is_exactly = false;
template <reduction Op>
inline constexpr bool is_exactly<exactly<Op>> = true;

// device/exact.cuh has overloads of its own for `exactly`.
template <class Op>
concept tree_operator = !is_exactly<Op> && checked_operator<Op>;

// As require_device_functions, which nvcc does not check if only the host calls it. T is the input's element.
template <class Op, class T, class Transform = unchanged>
void require_launchable_operator() {
  static_assert(is_device_lambda<Transform> || std::is_invocable_v<const Transform&, T> ||
                    !std::is_invocable_v<Transform&, T>,
                "add const to the transform's operator()");
#ifdef __NVCC__  // clang does not let the host take these addresses.
  static_cast<void>(&add_device_to_the_operators_functions<Op>::check);
  static_cast<void>(&add_device_to_the_operators_functions<Op>::template check_ends<T, Transform>);
#endif
}

// A pointer to const for whatever lies contiguously in memory, and otherwise the iterator itself. T is void
// unless the caller has named the element type.
template <class T, class Input>
auto unwrap_input(const Input& input) {
  if constexpr (!std::is_void_v<T>) {
    return static_cast<const T*>(input);
  } else if constexpr (std::is_pointer_v<std::decay_t<Input>>) {
    return static_cast<const std::remove_pointer_t<std::decay_t<Input>>*>(input);
  } else if constexpr (requires {
                         requires std::is_pointer_v<decltype(try_unwrap_contiguous_iterator(input))>;
                       }) {
    // This function is Thrust's, and is found through its argument.
    return unwrap_input<void>(try_unwrap_contiguous_iterator(input));
  } else if constexpr (requires {
                         { input.get() } -> std::same_as<typename Input::raw_pointer>;
                       }) {
    // In older versions of Thrust, its pointers do not lead to that function.
    return unwrap_input<void>(input.get());
  } else {
    static_assert(
        requires { input[std::int64_t{}]; } && requires { *input; },
        "the input must be a pointer to device memory or a random-access iterator; for a container, pass "
        "its data() or begin()");
    return input;
  }
}

// Op, with `read(value, index)` in front of its lift. Host code never needs the type that `read` returns.
template <class Op, class Read>
struct reading_operator {
  using state = state_of<Op>;
  static constexpr bool exactly_associative = regroupable<Op>;
  static constexpr bool commutative = order_free<Op>;

  Op op;
  Read read;

  [[nodiscard]] WARPFOLD_DEVICE state identity() const { return op.identity(); }
  template <class T>
  [[nodiscard]] WARPFOLD_DEVICE state lift(const T& value, std::int64_t index) const {
    return detail::lift(op, read(value, index), index);
  }
  [[nodiscard]] WARPFOLD_DEVICE state combine(state left, state right) const {
    return op.combine(left, right);
  }
  // A scan's planner needs the size of this result, and host code cannot deduce that of a device function.
  WARPFOLD_INLINE auto finish(const state& total, std::int64_t count) const {
    return detail::finish(op, total, count);
  }
};

template <class Transform>
struct transform_reader {
  Transform transform;

  template <class T>
  WARPFOLD_DEVICE auto operator()(const T& element, std::int64_t /*index*/) const {
    return transform(element);
  }
};

template <class Op, class Transform>
reading_operator<Op, transform_reader<Transform>> with_transform(const Op& op, const Transform& transform) {
  return {op, {transform}};
}

// The value and not a proxy for it. The iterator is a copy, since some have mutable members and a kernel's
// parameters are constant.
template <class Input>
WARPFOLD_DEVICE std::iter_value_t<Input> value_at(Input input, std::int64_t position) {
  return input[position];
}

// Reads an iterator at the positions that position_elements gives.
template <class Iterator, class Transform>
struct iterator_reader {
  Iterator iterator;
  Transform transform;
  std::int64_t gap;  // The elements between one value and the next, which the layout has left out.

  WARPFOLD_DEVICE auto operator()(std::int64_t position, std::int64_t index) const {
    return transform(value_at(iterator, position + index * gap));
  }
};

template <class Op, class Iterator, class Transform>
reading_operator<Op, iterator_reader<Iterator, Transform>> with_iterator(const Op& op,
                                                                         const Iterator& iterator,
                                                                         const Transform& transform,
                                                                         std::int64_t gap = 0) {
  return {op, {iterator, transform, gap}};
}

template <class First, class Second>
struct pair_reader {
  First first;
  Second second;

  WARPFOLD_DEVICE value_pair<std::iter_value_t<First>> operator()(std::int64_t position,
                                                                  std::int64_t /*index*/) const {
    return {value_at(first, position), value_at(second, position)};
  }
};

// The memory that an input takes. That of an iterator is unknown, so it overlaps nothing.
template <class Input>
argument_span input_span(const Input& input, const extents& shape, std::string_view role = "input") {
  if constexpr (std::is_pointer_v<Input>) {
    return checked_span(input, shape, role);
  } else {
    checked_span(position_elements::data(), shape, role);
    return {0, 0, role};
  }
}

}  // namespace detail
}  // namespace warpfold
