// A checked reduction in the form that the back ends run.
#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "builtin/destination.hpp"
#include "plan/group_plan.hpp"
#include "warpfold/core/layout.hpp"
#include "warpfold/core/options.hpp"
#include "warpfold/core/reduction.hpp"
#include "warpfold/exact/field.hpp"

namespace warpfold::detail {

struct window_plan {
  index_array begins;
  index_array ends;
  std::int64_t count;
};

struct reduction_plan {
  dtype input_type;
  dtype partner_type;  // The input's, if there is no partner.
  const void* input;
  const void* partner;       // The second array of `dot`, weights, imaginary parts, or null.
  const std::uint8_t* mask;  // Null without `where`.
  bool skip_nan;             // Never set for integers.
  bool exact;
  bool sums_are_integers;  // The result is a float64, and that type holds every partial sum without rounding.
  double correction;
  destination results;
  // If it exists, the exact totals are added to its cells, whose first words are the output.
  exact::field field;
  exact_kind field_kind;
  layout shape;  // There is at least one output. A reduced axis of extent 0 stands alone.

  // At most one of the next three is set. The output strides of the last reduced axis then step from one
  // segment, window or group to the next. Only groups can have several reduced axes.
  std::optional<segment_offsets> segments;
  std::optional<window_plan> windows;
  std::optional<label_plan> labels;
  // With this, the segments are groups: they cut the order, which lists positions, and may stop short of its
  // end.
  index_array order;

  device_id device;
  launch_options launch;

  [[nodiscard]] bool leaves_values_out() const { return mask != nullptr || skip_nan; }

  // Whether it adds one float to each cell of a field, which needs no reduction.
  [[nodiscard]] bool adds_a_value_to_each_cell() const {
    return field.flags != nullptr && partner == nullptr && is_float(input_type) && !segments && !windows &&
           !labels && !order.exists() && index_count(shape.reduced) == 1;
  }

  // What an exact reduction sums.
  [[nodiscard]] exact_kind kind() const {
    if (field.exists()) return field_kind;
    return results.is_weighted ? exact_kind::weighted : facts(results.op).exact.value();
  }
};

// Plans a call whose arguments have been checked and that has at least one output. The plan has as few axes
// as keep the order of the values, and is in memory order where the operation allows any order. The inputs
// have one shape. A weighted reduction has its weights as a second input. So has any other its imaginary
// parts, but for `dot`. `empty` and the field are left to the caller.
reduction_plan plan_reduction(reduction op, std::span<const input_view> inputs,
                              std::span<const output_view> outputs, const reduce_options& options);

}  // namespace warpfold::detail
