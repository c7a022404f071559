#include "plan/group_plan.hpp"

#include "plan/simplify.hpp"
#include "plan/views.hpp"

namespace warpfold::detail {

label_plan plan_labels(const input_view& labels, std::int64_t group_count) {
  label_plan plan = {labels.data(), labels.dtype(), {}, group_count, std::nullopt};
  per_axis<axis>& axes = plan.shape.reduced;
  for (int i = 0; i < labels.rank() && labels.size() > 0; ++i)
    axes.push_back({labels.shape()[i], {.input = stride_of(&labels, i)}});
  merge_axes(axes);
  if (axes.empty()) axes.push_back({labels.size(), {.input = 1}});
  return plan;
}

label_plan plan_bins(const input_view& values, const input_view& edges) {
  const auto fits_int64 = [](dtype type) { return !is_float(type) && type != dtype::uint64; };
  label_plan plan = plan_labels(values, edges.size() - 1);
  plan.edges = {edges.data(), edges.strides()[0], edges.dtype(),
                (fits_int64(values.dtype()) && fits_int64(edges.dtype())) ||
                    (values.dtype() == dtype::uint64 && edges.dtype() == dtype::uint64)};
  return plan;
}

}  // namespace warpfold::detail
