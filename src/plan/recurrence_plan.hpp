// A checked linear recurrence in the form that the back ends run.
#pragma once

#include <optional>

#include "warpfold/core/recurrence.hpp"
#include "warpfold/core/recurrence_terms.hpp"

namespace warpfold::detail {

// As with a scan_plan, a reverse one has been turned round, and the output may lie on an input.
struct recurrence_plan {
  recurrence_terms terms;
  recurrence_term b;  // Never a number.
  void* output;
  dtype result_type;
  layout shape;  // Not empty. Its one reduced axis is the recurrence's.
  std::optional<segment_offsets> segments;
  device_id device;
  launch_options launch;
};

// Plans a checked call that is not empty, and whose `a` and `initial` have been broadcast.
recurrence_plan plan_recurrence(const array_or_number& a, const input_view& b, const output_view& output,
                                const recurrence_options& options);

}  // namespace warpfold::detail
