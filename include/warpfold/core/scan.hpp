// The built-in scans: their names, options, result types and shapes.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

#include "warpfold/core/launch_options.hpp"
#include "warpfold/core/reduction.hpp"
#include "warpfold/core/view.hpp"

namespace warpfold {

enum class scan_op : wf_scan_op {
  sum = WF_CUMULATIVE_SUM,
  prod = WF_CUMULATIVE_PROD,
  min = WF_CUMULATIVE_MIN,
  max = WF_CUMULATIVE_MAX,
};

inline constexpr std::array all_scans = {scan_op::sum, scan_op::prod, scan_op::min, scan_op::max};

struct scan_options {
  std::optional<int> axis = std::nullopt;            // None means 0 for one dimension, and for segments.
  std::optional<input_view> offsets = std::nullopt;  // m + 1 int32 or int64 values: m segments along axis 0.
  std::optional<input_view> keys = std::nullopt;     // Or one key an index: each run of them is a segment.
  bool exclusive = false;                            // Element i leaves value i out.
  bool reverse = false;                              // From the far end of the axis, or of each segment.
  bool include_initial = false;                      // The identity, then the inclusive scan.
  void* stream = nullptr;                            // A cudaStream_t on the arrays' device.
  workspace_view workspace = {};
  call_plan* dry_run = nullptr;  // If not null, the call is not run, and its plan is written here.
};

namespace detail {

struct scan_facts {
  std::string_view name;
  reduction element;
};

// In the order of the enumeration.
inline constexpr scan_facts scan_table[] = {
    {.name = "cumulative_sum", .element = reduction::sum},
    {.name = "cumulative_prod", .element = reduction::prod},
    {.name = "cumulative_min", .element = reduction::min},
    {.name = "cumulative_max", .element = reduction::max},
};

constexpr const scan_facts& facts(scan_op op) {
  const auto row = static_cast<std::size_t>(op) - 1;
  if (row >= std::size(scan_table)) {
    fail(status::invalid_argument, "scan ", static_cast<int>(op),
         " is unknown; use WF_CUMULATIVE_SUM or one of its kin");
  }
  return scan_table[row];
}

// The axis, from 0, along which a scan with these options runs through an array of this rank.
inline int scanned_axis(const scan_options& options, int rank) {
  if (rank == 0) fail(status::invalid_axis, "a scan runs along an axis, but the input has none; give it one");
  const bool segmented = options.offsets || options.keys;
  if (!options.axis && !segmented && rank > 1) {
    fail(status::invalid_axis, "axis is missing, and the input has ", rank,
         " axes; name the one to scan along");
  }
  const int axis = checked_axis(options.axis.value_or(0), rank);
  if (segmented && axis != 0) {
    fail(status::invalid_axis, options.offsets ? "offsets" : "keys",
         " cut axis 0; leave the axis out, or give 0");
  }
  return axis;
}

}  // namespace detail

constexpr std::string_view name(scan_op op) { return detail::facts(op).name; }

// The reduction of a prefix that each element of the scan is.
constexpr reduction reduction_of(scan_op op) { return detail::facts(op).element; }

// The result type that `op` has by default for values of type `input`.
constexpr dtype result_dtype(scan_op op, dtype input) { return result_dtype(reduction_of(op), input); }

// The shape of the result of scanning an array of shape `input`.
inline extents scan_shape(const extents& input, const scan_options& options = {}) {
  extents shape = input;
  std::int64_t& length = shape[detail::scanned_axis(options, input.size())];
  if (options.include_initial && __builtin_add_overflow(length, 1, &length)) {
    detail::fail(status::invalid_argument, "include_initial overflows the axis's extent; shorten the input");
  }
  return shape;
}

}  // namespace warpfold
