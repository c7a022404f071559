#include "plan/recurrence_plan.hpp"

#include <variant>

#include "plan/simplify.hpp"
#include "plan/views.hpp"

namespace warpfold::detail {
namespace {

recurrence_term to_term(const array_or_number& given, std::int64_t origin) {
  const input_view* const array = std::get_if<input_view>(&given);
  if (array == nullptr) return {.number = std::get<double>(given)};
  return {.data = static_cast<const unsigned char*>(start_of(array, origin)),
          .type = array->dtype(),
          .element_bytes = size_of(array->dtype())};
}

}  // namespace

recurrence_plan plan_recurrence(const array_or_number& a, const input_view& b, const output_view& output,
                                const recurrence_options& options) {
  recurrence_plan plan;
  const int scanned = scanned_axis(options, b.rank());
  const input_view* const initial = options.initial ? std::get_if<input_view>(&*options.initial) : nullptr;
  auto& [kept, reduced] = plan.shape;
  for (int index = 0; index < b.rank(); ++index) {
    const int in_initial = index > scanned && !options.offsets ? index - 1 : index;
    (index == scanned ? reduced : kept)
        .push_back({b.shape()[index],
                    {.input = stride_of(&b, index),
                     .partner = stride_of(std::get_if<input_view>(&a), index),
                     .mask = index == scanned ? 0 : stride_of(initial, in_initial),
                     .output = stride_of(&output, index)}});
  }
  offset_set origin = sort_into_memory_order(kept);
  merge_axes(kept);

  axis& along = reduced[0];
  if (options.reverse) origin = origin + turn_round(along);
  if (along.extent == 1) along.stride = strides_of(1, 1);
  if (options.offsets) {
    const segment_offsets segments = to_segments(*options.offsets);
    plan.segments = options.reverse ? segments.reversed(along.extent) : segments;
    axis by_segment = {segments.count, {.mask = stride_of(initial, 0)}};
    if (options.reverse) origin = origin + turn_round(by_segment);
    plan.terms.initial_segment_stride = by_segment.stride.mask;
  }

  plan.terms.a = to_term(a, origin.partner);
  plan.terms.has_initial = options.initial.has_value();
  if (options.initial) plan.terms.initial = to_term(*options.initial, origin.mask);
  plan.b = to_term(b, origin.input);
  plan.output = start_of(&output, origin.output);
  plan.result_type = output.dtype();
  plan.device = b.device();
  plan.launch = launch_options_of(options);
  return plan;
}

}  // namespace warpfold::detail
