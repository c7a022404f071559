// A checked reduction in the form that the back ends run.
#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "builtin/destination.hpp"
#include "warpfold/core/layout.hpp"
#include "warpfold/core/options.hpp"
#include "warpfold/core/reduction.hpp"

namespace warpfold::detail {

struct reduction_plan {
  dtype input_type;
  const void* input;
  const void* partner;       // Null but for `dot`.
  const std::uint8_t* mask;  // Null without `where`.
  bool skip_nan;             // Never set for integers.
  bool exact;
  bool sums_are_integers;  // The result is a float64, and that type holds every partial sum without rounding.
  double correction;
  destination results;
  layout shape;  // There is at least one output. A reduced axis of extent 0 stands alone.
  std::optional<segment_offsets> segments;
  device_id device;
  launch_options launch;

  [[nodiscard]] bool leaves_values_out() const { return mask != nullptr || skip_nan; }
};

// Plans a call whose arguments have been checked and that has at least one output. The plan has as few axes
// as keep the order of the values, and is in memory order where the operation allows any order.
reduction_plan plan_reduction(reduction op, std::span<const input_view> inputs,
                              std::span<const output_view> outputs, const reduce_options& options);

}  // namespace warpfold::detail
