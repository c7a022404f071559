// Stable compaction of an array in the current device's memory, by the caller's predicate.
#pragma once

#include <cstdint>

#include "warpfold/device/arguments.hpp"
#include "warpfold/device/input.cuh"
#include "warpfold/device/scan/compact.cuh"

namespace warpfold::detail {

template <class T, class Input, class Predicate>
struct predicate_picker {
  Input input;
  Predicate predicate;

  [[nodiscard]] WARPFOLD_DEVICE predicate_picker from(std::int64_t first) const {
    return {input + first, predicate};
  }
  [[nodiscard]] WARPFOLD_DEVICE bool selects(int offset) const {
    if constexpr (std::is_pointer_v<Input>) {
      return predicate(input[offset]);
    } else {
      return predicate(value(offset));
    }
  }
  [[nodiscard]] WARPFOLD_DEVICE T value(int offset) const { return value_at(input, offset); }
};

}  // namespace warpfold::detail

namespace warpfold::device {  // NOLINT(modernize-concat-nested-namespaces): the inner one is inline.
inline namespace WARPFOLD_STREAM_NAMESPACE {

// Copies the values for which `predicate` holds to the start of `output`, in order, as far as its `capacity`
// goes.
// `*selected`, on the device, becomes their number, whether they fit or not. `input`, `options`, streams and
// errors are as for device::reduce.
template <class T, class Predicate, class Options = launch_options, class Input>
void select(const Input& input, std::int64_t count, T* output, std::int64_t capacity, std::int64_t* selected,
            const Predicate& predicate, Options&& options = {}) {
  const auto context = detail::context_of_argument(options);
  auto values =
      detail::unwrap_input<std::conditional_t<std::convertible_to<const Input&, const T*>, T, void>>(input);
  static_assert(std::same_as<std::iter_value_t<decltype(values)>, T>,
                "the input and the output of select must have one element type");
  const detail::predicate_picker<T, decltype(values), Predicate> picker = {values, predicate};
  const auto read = detail::input_span(values, {count});
  const auto written = detail::checked_span(output, {capacity}, "output");
  const auto counted = detail::checked_span(selected, {1}, "selected");
  detail::require_apart(written, {read});
  detail::require_apart(counted, {read, written});
  detail::require_apart(detail::workspace_span(context), {read, written, counted});

  const auto plan = detail::plan_gpu_select(count, sizeof(T), true, detail::current_gpu());
  detail::run_plan(
      plan, detail::matrix_layout({1}, {count, detail::strides_of(1, 0)}), context, [&](const auto& memory) {
        detail::launch_compact<T>(plan, picker, count, {output, 1, capacity, selected, 0}, memory);
      });
}

}  // namespace WARPFOLD_STREAM_NAMESPACE
}  // namespace warpfold::device
