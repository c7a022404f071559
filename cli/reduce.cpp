#include "reduce.hpp"

#include "io/npy.hpp"
#include "offsets.hpp"

namespace warpfold::cli {
namespace {

// The outputs of `minmax` make one result, stacked along a new first axis.
extents stacked_shape(const extents& shape, int count) {
  if (count == 1) return shape;
  extents stacked = {count};
  for (const std::int64_t extent : shape) stacked.push_back(extent);
  return stacked;
}

std::vector<output_view> unstack(const output_view& result, const extents& shape, int count) {
  std::vector<output_view> outputs;
  outputs.reserve(count);
  for (int i = 0; i < count; ++i) {
    std::byte* start = static_cast<std::byte*>(result.data()) + i * packed_bytes(result.dtype(), shape);
    outputs.emplace_back(start, result.dtype(), shape, result.device());
  }
  return outputs;
}

}  // namespace

void run_reduce(const reduce_request& request) {
  report destination(request.how_to_report);
  staging stage(request.where_to_run);

  std::vector<input_view> inputs;
  inputs.reserve(request.inputs.size());
  for (const std::string& path : request.inputs) inputs.push_back(stage.place(read_npy(path)));
  reduce_options options = request.options;
  if (request.offsets) options.offsets = stage.place(read_offsets(*request.offsets, inputs[0]));
  if (request.where) options.where = stage.place(read_npy(*request.where));

  const dtype type = request.result_type.value_or(result_dtype(request.op, inputs[0].dtype()));
  const extents shape = result_shape(inputs[0].shape(), options, request.keepdims);
  const int count = output_count(request.op);
  const host_array result = stage.collect(type, stacked_shape(shape, count), [&](const output_view& all) {
    reduce(request.op, inputs, unstack(all, shape, count), options);
  });
  destination.deliver(result.values, stage.device());
}

}  // namespace warpfold::cli
