#include "plan/row_plan.hpp"

#include "plan/simplify.hpp"
#include "plan/views.hpp"

namespace warpfold::detail {

row_plan plan_row_call(row_operation operation, const row_settings& settings, const row_views& views,
                       int axis, const launch_options& launch) {
  row_plan plan;
  plan.operation = operation;
  plan.settings = settings;
  plan.is_double = false;
  plan.device = views.input->device();
  plan.launch = launch;
  const auto array_at = [&](const input_view* view, std::int64_t offset) -> row_array {
    if (view == nullptr) return {};
    plan.is_double = plan.is_double || view->dtype() == dtype::float64;
    return {const_cast<void*>(start_of(view, offset)), view->dtype()};
  };
  plan.columns[0] = {array_at(views.weight_gradient, 0), stride_of(views.weight_gradient, 0)};
  plan.columns[1] = {array_at(views.bias_gradient, 0), stride_of(views.bias_gradient, 0)};

  // The strides of an empty array need not make sense.
  const auto stride = [&](const input_view* view, int index) {
    return view != nullptr && view->data() != nullptr ? stride_of(view, index) : 0;
  };
  auto& [kept, reduced] = plan.shape;
  for (int i = 0; i < views.input->rank(); ++i) {
    (i == axis ? reduced : kept)
        .push_back({views.input->shape()[i],
                    {stride(views.input, i), stride(views.gradient, i), stride(views.weight, i),
                     stride(views.bias, i), stride(views.mask, i), stride(views.target, i),
                     stride(views.output, i)}});
  }
  const row_offsets origin = plan.sums_columns() ? row_offsets{} : sort_into_memory_order(kept);
  merge_axes(kept);
  plan.arrays = {array_at(views.input, origin.input),
                 array_at(views.gradient, origin.gradient),
                 array_at(views.weight, 0),
                 array_at(views.bias, 0),
                 array_at(views.mask, origin.mask),
                 array_at(views.target, origin.target),
                 array_at(views.output, origin.output)};
  return plan;
}

}  // namespace warpfold::detail
