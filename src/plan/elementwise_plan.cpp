#include "plan/elementwise_plan.hpp"

#include "plan/simplify.hpp"
#include "plan/views.hpp"

namespace warpfold::detail {

elementwise_plan plan_elementwise(formula chosen, double constant, const elementwise_views& views,
                                  void* stream) {
  const auto& [output, x, y, scale, mask] = views;
  per_axis<elementwise_axis> axes;
  for (int i = 0; i < output->rank(); ++i) {
    axes.push_back(
        {output->shape()[i],
         {stride_of(output, i), stride_of(x, i), stride_of(y, i), stride_of(scale, i), stride_of(mask, i)}});
  }
  const elementwise_offsets origin = sort_into_memory_order(axes);
  merge_axes(axes);
  if (axes.empty()) axes.push_back({1});

  bool is_double = false;
  const auto array_at = [&](const input_view* view, std::int64_t offset) -> elementwise_array {
    if (view == nullptr) return {};
    is_double = is_double || view->dtype() == dtype::float64;
    return {const_cast<void*>(start_of(view, offset)), view->dtype()};
  };
  const elementwise_arrays arrays = {array_at(output, origin.output), array_at(x, origin.x),
                                     array_at(y, origin.y), array_at(scale, origin.scale),
                                     array_at(mask, origin.mask)};
  return {chosen, constant, arrays, axes, is_double, output->device(), stream};
}

}  // namespace warpfold::detail
