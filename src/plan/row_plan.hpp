// From the arrays of a checked call on rows to the form that the back ends run.
#pragma once

#include "warpfold/core/launch_options.hpp"
#include "warpfold/core/view.hpp"
#include "warpfold/ops/rows/call.hpp"

namespace warpfold::detail {

// Null for an array that the call lacks. All but the last two have the input's shape, through strides of 0
// where need be.
struct row_views {
  const input_view* input = nullptr;
  const input_view* gradient = nullptr;
  const input_view* weight = nullptr;
  const input_view* bias = nullptr;
  const input_view* mask = nullptr;
  const input_view* target = nullptr;
  const input_view* output = nullptr;
  const input_view* weight_gradient = nullptr;
  const input_view* bias_gradient = nullptr;
};

struct row_plan : row_call {
  device_id device;
  launch_options launch;
};

row_plan plan_row_call(row_operation operation, const row_settings& settings, const row_views& views,
                       int axis, const launch_options& launch);

}  // namespace warpfold::detail
