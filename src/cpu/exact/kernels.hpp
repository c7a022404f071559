// The interface between the exact driver and its kernels.
#pragma once

#include <cstdint>

#include "cpu/exact/exponent_bins.hpp"
#include "cpu/exact/product_bins.hpp"
#include "warpfold/exact/format.hpp"

namespace warpfold::detail::cpu {

// Consecutive values of one output, as the kernel's value type.
struct exact_row {
  const void* values;
  const void* partner;  // Null but for a dot product.
  const void* mask;     // Null without `where`.
  std::int64_t length;
  std::int64_t prefetch_bytes;
  bool skip_nan;
};

// For float64 terms of too wide a range to slice.
struct wide_bins {
  exponent_bins values;
  product_bins products;
};

// Where a kernel adds its terms. Each value uses up at most one state of the headroom. The driver, not the
// kernel, updates word::states.
struct exact_target {
  std::int64_t* words;
  exact::format format;
  wide_bins* bins;  // Null where emptying them would cost more than they save.
};

// Integers of up to 32 bits are read as float64, and the 16-bit floats as float32.
constexpr dtype exact_value_type(dtype stored) {
  if (is_float(stored)) return stored == dtype::float64 ? stored : dtype::float32;
  return size_of(stored) == 8 ? stored : dtype::float64;
}

}  // namespace warpfold::detail::cpu
