// Stable compaction of an array in the current device's memory, by the caller's predicate.
#pragma once

#include <cstdint>

#include "warpfold/device/arguments.hpp"
#include "warpfold/device/compact.cuh"

namespace warpfold::detail {

template <class T, class Predicate>
struct predicate_picker {
  const T* input;
  Predicate predicate;

  [[nodiscard]] WARPFOLD_DEVICE predicate_picker from(std::int64_t first) const {
    return {input + first, predicate};
  }
  [[nodiscard]] WARPFOLD_DEVICE bool keeps(int offset) const { return predicate(input[offset]); }
  [[nodiscard]] WARPFOLD_DEVICE T value(int offset) const { return input[offset]; }
};

}  // namespace warpfold::detail

namespace warpfold::device {

// Copies the values for which `predicate` holds to the start of `output`, in order, as far as its `capacity`
// goes.
// `*selected`, on the device, becomes their number, whether they fit or not. Asynchronous, as device::scan
// is.
template <class T, class Predicate>
void select(const T* input, std::int64_t count, T* output, std::int64_t capacity, std::int64_t* selected,
            const Predicate& predicate, cudaStream_t stream = nullptr) {
  const auto read = detail::checked_span(input, {count}, "input");
  const auto written = detail::checked_span(output, {capacity}, "output");
  const auto counted = detail::checked_span(selected, {1}, "selected");
  detail::require_apart(written, read);
  detail::require_apart(counted, read);
  detail::require_apart(counted, written);
  detail::compact<T>(detail::predicate_picker<T, Predicate>{input, predicate}, count,
                     {output, 1, capacity, selected, 0}, stream);
}

}  // namespace warpfold::device
