// Moving values between layouts in the CPU's memory.
#pragma once

#include <memory>

#include "arrays/host_array.hpp"
#include "arrays/region.hpp"

namespace warpfold::cli {

// A new array with uninitialised values. Once it is filled, `finished` gives it as a host_array.
struct writable_array {
  writable_array(dtype type, const extents& shape, const axis_order& order);
  writable_array(dtype type, const extents& shape)
      : writable_array(type, shape, storage_order(shape.size())) {}

  [[nodiscard]] host_array finished() const { return {values, owner}; }

  std::shared_ptr<std::byte[]> owner;
  output_view values;
};

// The strides of an array that is contiguous in `order`.
extents packed_strides(const extents& shape, const axis_order& order);

// Between arrays of one type and shape that do not overlap. Neither need be aligned.
void copy_values(const input_view& from, const output_view& to, bool swap_bytes = false);

// `values`, contiguous in `order`. They are copied only if they are not already.
host_array packed(const input_view& values, std::shared_ptr<const void> owner, const axis_order& order);

}  // namespace warpfold::cli
