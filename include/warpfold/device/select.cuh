// Stable compaction of an array in the current device's memory, by the caller's predicate.
#pragma once

#include <cstdint>

#include "warpfold/device/arguments.hpp"
#include "warpfold/device/scan/compact.cuh"

namespace warpfold::detail {

template <class T, class Predicate>
struct predicate_picker {
  const T* input;
  Predicate predicate;

  [[nodiscard]] WARPFOLD_DEVICE predicate_picker from(std::int64_t first) const {
    return {input + first, predicate};
  }
  [[nodiscard]] WARPFOLD_DEVICE bool selects(int offset) const { return predicate(input[offset]); }
  [[nodiscard]] WARPFOLD_DEVICE T value(int offset) const { return input[offset]; }
};

}  // namespace warpfold::detail

namespace warpfold::device {  // NOLINT(modernize-concat-nested-namespaces): the inner one is inline.
inline namespace WARPFOLD_STREAM_NAMESPACE {

// Copies the values for which `predicate` holds to the start of `output`, in order, as far as its `capacity`
// goes.
// `*selected`, on the device, becomes their number, whether they fit or not. `options`, streams and errors
// are as for device::reduce.
template <class T, class Predicate, class Options = launch_options>
void select(const T* input, std::int64_t count, T* output, std::int64_t capacity, std::int64_t* selected,
            const Predicate& predicate, Options&& options = {}) {
  const auto context = detail::context_of_argument(options);
  const auto read = detail::checked_span(input, {count}, "input");
  const auto written = detail::checked_span(output, {capacity}, "output");
  const auto counted = detail::checked_span(selected, {1}, "selected");
  detail::require_apart(written, {read});
  detail::require_apart(counted, {read, written});
  detail::require_apart(detail::workspace_span(context), {read, written, counted});

  const auto plan = detail::plan_gpu_select(count, sizeof(T), true, detail::current_gpu());
  detail::run_plan(plan, detail::matrix_layout({1}, {count, detail::strides_of(1, 0)}), context,
                   [&](const auto& memory) {
                     detail::launch_compact<T>(plan, detail::predicate_picker<T, Predicate>{input, predicate},
                                               count, {output, 1, capacity, selected, 0}, memory);
                   });
}

}  // namespace WARPFOLD_STREAM_NAMESPACE
}  // namespace warpfold::device
