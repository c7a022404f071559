// The linear recurrence h[i] = a[i] h[i-1] + b[i]: its options and its result type.
#pragma once

#include <optional>
#include <variant>

#include "warpfold/core/scan.hpp"

namespace warpfold {

// A number is rounded to the type of the arithmetic, and has no say in the result's type.
using array_or_number = std::variant<input_view, double>;

struct recurrence_options {
  std::optional<int> axis = std::nullopt;            // None means 0 for one dimension, and for segments.
  std::optional<input_view> offsets = std::nullopt;  // m + 1 int32 or int64 values: m segments along axis 0.
  // h[-1]. It broadcasts to b's shape without the axis, or with offsets to that with m as its axis 0.
  std::optional<array_or_number> initial = std::nullopt;
  bool reverse = false;    // From the far end of the axis, or of each segment.
  void* stream = nullptr;  // A cudaStream_t on the arrays' device.
  workspace_view workspace = {};
  call_plan* dry_run = nullptr;  // If not null, the call is not run, and its plan is written here.
};

// The narrowest type that holds the floats of both arrays.
constexpr dtype recurrence_dtype(dtype a, dtype b) {
  if (a == b) return b;
  return a == dtype::float64 || b == dtype::float64 ? dtype::float64 : dtype::float32;
}

namespace detail {

inline int scanned_axis(const recurrence_options& options, int rank) {
  return scanned_axis(scan_options{.axis = options.axis, .offsets = options.offsets}, rank);
}

}  // namespace detail
}  // namespace warpfold
