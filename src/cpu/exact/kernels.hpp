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
  const void* partner;  // Null but for a dot product or a weighted mean.
  const void* mask;     // Bytes. Null without `where`.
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

// The type in which the kernels read values of type `stored`. It holds each of them exactly.
constexpr dtype exact_value_type(dtype stored) {
  switch (stored) {
    case dtype::int64:
    case dtype::uint64: return stored;
    case dtype::float16:
    case dtype::bfloat16:
    case dtype::float32: return dtype::float32;
    case dtype::boolean:
    case dtype::int8:
    case dtype::int16:
    case dtype::int32:
    case dtype::uint8:
    case dtype::uint16:
    case dtype::uint32:
    case dtype::float64: return dtype::float64;
    case dtype::complex64:
    case dtype::complex128: break;
  }
  refuse_unknown(stored);
}

}  // namespace warpfold::detail::cpu
