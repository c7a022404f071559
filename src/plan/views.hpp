// What a plan takes from a view. A null view is an array that the call lacks.
#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "warpfold/core/layout.hpp"
#include "warpfold/core/view.hpp"

namespace warpfold::detail {

// The stride of an axis of one element or none is never used, and may be anything.
template <class T>
std::int64_t stride_of(const view<T>* array, int index) {
  return array != nullptr && array->shape()[index] > 1 ? array->strides()[index] : 0;
}

template <class T>
T* start_of(const view<T>* array, std::int64_t offset) {
  using byte = std::conditional_t<std::is_const_v<T>, const std::byte, std::byte>;
  return array == nullptr ? nullptr : static_cast<byte*>(array->data()) + offset * size_of(array->dtype());
}

template <class T>
basic_index_array<T> to_indices(const view<T>& array) {
  return {array.data(), array.strides()[0], array.dtype() == dtype::int64};
}

inline segment_offsets to_segments(const input_view& offsets) {
  return {offsets.data(), offsets.strides()[0], offsets.size() - 1, offsets.dtype() == dtype::int64};
}

}  // namespace warpfold::detail
