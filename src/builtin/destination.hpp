// Storing a result whose type is a run-time value, so that result types multiply no kernels.
#pragma once

#include <concepts>
#include <cstdint>

#include "warpfold/core/layout.hpp"
#include "warpfold/core/reduction.hpp"

namespace warpfold::detail {

// Element `index` of `array` becomes `value`: rounded once for a float, wrapped for an integer.
template <class Value>
WARPFOLD_INLINE void store_as(dtype type, void* array, std::int64_t index, Value value) {
  if constexpr (std::floating_point<Value>) {
    if (type == dtype::float32) {
      static_cast<float*>(array)[index] = canonical(convert<float>(value));
    } else if (type == dtype::bfloat16) {
      static_cast<bfloat16*>(array)[index] = bfloat16(value);
    } else if (type == dtype::float16) {
      static_cast<float16*>(array)[index] = float16(value);
    } else {
      static_cast<double*>(array)[index] = canonical(convert<double>(value));
    }
  } else {
    if (type == dtype::int64 || type == dtype::uint64) {
      static_cast<std::uint64_t*>(array)[index] = static_cast<std::uint64_t>(value);
    } else if (type == dtype::int32 || type == dtype::uint32) {
      static_cast<std::uint32_t*>(array)[index] = static_cast<std::uint32_t>(value);
    } else if (type == dtype::int16 || type == dtype::uint16) {
      static_cast<std::uint16_t*>(array)[index] = static_cast<std::uint16_t>(value);
    } else {
      static_cast<std::uint8_t*>(array)[index] = static_cast<std::uint8_t>(value);
    }
  }
}

// Which result a call wants, of which type, and where.
struct destination {
  reduction op;
  dtype type;
  void* output;
  void* second_output;

  template <class Value>
  WARPFOLD_INLINE void store(const offset_set& at, Value value) const {
    store_as(type, output, at.output, value);
  }
};

}  // namespace warpfold::detail
