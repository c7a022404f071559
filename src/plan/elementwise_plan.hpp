// A checked element-wise call, as both back ends take it.
#pragma once

#include <cstdint>

#include "warpfold/core/formula.hpp"
#include "warpfold/core/layout.hpp"
#include "warpfold/core/view.hpp"

namespace warpfold::detail {

// The output comes first, since the axes are sorted into its memory order.
struct elementwise_offsets {
  static constexpr bool is_operand_list = true;

  std::int64_t output = 0;
  std::int64_t x = 0;
  std::int64_t y = 0;
  std::int64_t scale = 0;
  std::int64_t mask = 0;
};

struct elementwise_axis {
  std::int64_t extent;
  elementwise_offsets stride = {};
};

struct elementwise_array {
  void* data = nullptr;  // Null for an array that the call lacks.
  dtype type = dtype::float32;
};

struct elementwise_arrays {
  elementwise_array output, x, y, scale, mask;
};

struct elementwise_plan {
  formula chosen;
  double constant;
  elementwise_arrays arrays;
  per_axis<elementwise_axis> axes;  // From the outermost to the innermost, and never none.
  bool is_double;                   // The type of the arithmetic.
  device_id device;
  void* stream;
};

// All have the output's shape, which is not empty. A null view is an array that the call lacks.
struct elementwise_views {
  const input_view *output, *x, *y, *scale, *mask;
};

elementwise_plan plan_elementwise(formula chosen, double constant, const elementwise_views& views,
                                  void* stream);

}  // namespace warpfold::detail
