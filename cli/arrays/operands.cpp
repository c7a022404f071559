#include "arrays/operands.hpp"

namespace warpfold::cli {

operands place(staging& stage, const host_operands& values) {
  return values.map([&](const host_array& array) { return stage.place(array); });
}

extents stacked_shape(reduction op, const extents& shape) {
  if (output_count(op) == 1) return shape;
  extents stacked = {output_count(op)};
  for (const std::int64_t extent : shape) stacked.push_back(extent);
  return stacked;
}

host_array compute(const staging& stage, reduction op, dtype type, const operands& values,
                   reduce_options options) {
  options.where = values.where;
  const extents shape = stacked_shape(op, result_shape(values.inputs[0].shape(), options));
  return stage.collect(type, shape, [&](const output_view& result) {
    reduce(op, values.inputs, unstack(op, result), options);
  });
}

}  // namespace warpfold::cli
