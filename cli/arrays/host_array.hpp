#pragma once

#include <cstddef>
#include <memory>
#include <warpfold/warpfold.hpp>

namespace warpfold::cli {

// An array in the CPU's memory, with whatever keeps that memory alive. Its values are contiguous from
// `values.data()` on, in any order of the axes, so one copy moves it to a device.
struct host_array {
  input_view values;
  std::shared_ptr<const void> owner;
};

// The bytes in such an array. Throws if the count overflows, even where another extent is 0.
std::size_t packed_bytes(dtype type, const extents& shape);

// Uninitialised, and aligned for every element type.
std::shared_ptr<std::byte[]> allocate_bytes(std::size_t count);

}  // namespace warpfold::cli
