// Moving values between layouts in the CPU's memory.
#pragma once

#include <memory>

#include "arrays/box.hpp"
#include "arrays/host_array.hpp"

namespace warpfold::cli {

// A new host_array, still open to writes. Its values are uninitialised.
struct fresh_array {
  fresh_array(dtype type, const extents& shape, const axis_order& order);
  fresh_array(dtype type, const extents& shape) : fresh_array(type, shape, storage_order(shape.size())) {}

  [[nodiscard]] host_array finished() const { return {values, owner}; }

  std::shared_ptr<std::byte[]> owner;
  output_view values;
};

// The strides of values that lie without gaps in `order`.
extents packed_strides(const extents& shape, const axis_order& order);

// Between arrays of one type and shape that do not overlap. Neither need be aligned.
void copy_values(const input_view& from, const output_view& to, bool swap_bytes = false);

// `values` without gaps in `order`. They are copied only if they do not lie so already.
host_array packed(const input_view& values, std::shared_ptr<const void> owner, const axis_order& order);

}  // namespace warpfold::cli
