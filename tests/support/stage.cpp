#include "support/stage.hpp"

#include <algorithm>
#include <stdexcept>
#include <utility>

namespace warpfold::test {
namespace {

constexpr int64_t guard_elements = 64;

// Indices into a stage's memory.
enum operand : std::uint8_t {
  input,
  partner,
  mask,
  offsets,
  keys,
  window_ends,
  group_order,
  weight,
  bias,
  first_output
};
constexpr int outputs_per_copy = 3;

std::vector<array> guarded_with_count(dtype type, const layout& where) {
  return {guarded_output(type, where), guarded_output(dtype::int64, dense({}))};
}

scalar scalar_for(dtype result, number value) {
  if (is_float(result)) return static_cast<double>(value);
  if (value < 0) return static_cast<int64_t>(value);
  return static_cast<uint64_t>(value);
}

// `upload(operand, array)` puts an array on the device.
template <class Upload>
reduce_operands operands_of(const call& work, const Upload& upload) {
  std::vector<input_view> inputs = {upload(input, work.input)};
  reduce_options options = {
      .axes = work.axes, .skip_nan = work.skip_nan, .exact = work.exact, .correction = work.correction};
  options.ord = work.ord;
  if (work.partner && work.op == reduction::dot) inputs.emplace_back(upload(partner, *work.partner));
  if (work.partner && work.op != reduction::dot) options.weights = upload(partner, *work.partner);
  if (work.where) options.where = upload(mask, *work.where);
  if (work.offsets) options.offsets = upload(offsets, *work.offsets);
  if (work.by) {
    options.by = upload(keys, work.by->labels);
    options.group_count = work.by->group_count;
  }
  if (work.groups) {
    options.groups = {upload(group_order, work.groups->order), upload(offsets, work.groups->offsets)};
  }
  if (work.windows) {
    options.begins = upload(offsets, work.windows->begins);
    options.ends = upload(window_ends, work.windows->ends);
  }
  if (work.empty) options.empty = scalar_for(work.result_type(), *work.empty);
  return {inputs, options};
}

}  // namespace

array guarded_output(dtype type, const layout& where) {
  array result(type, where.shifted(guard_elements), poison);
  result.bytes().resize(result.bytes().size() + guard_elements * size_of(type), poison);
  return result;
}

array guarded_copy(const array& values) {
  array result = guarded_output(values.type(), values.where());
  std::ranges::copy(values.bytes(), result.bytes().begin() + guard_elements * size_of(values.type()));
  return result;
}

void copy_bytes(device_id to, void* destination, device_id from, const void* source, std::size_t bytes,
                void* stream) {
  detail::check(wf_copy(detail::to_c(to), destination, detail::to_c(from), source, bytes, stream));
}

output_view device_array::upload(const array& from) {
  // The first size is exact, so that a sanitizer sees a read past the end.
  const std::size_t bytes = from.bytes().size();
  if (!memory_ || memory_->size_bytes() < bytes)
    memory_.emplace(device_, memory_ ? 2 * bytes : bytes, stream_);
  copy_bytes(device_, memory_->data(), device_id::cpu(), from.bytes().data(), bytes, stream_);
  return from.view_at(memory_->data(), device_);
}

void device_array::download(array& to) const {
  if (!memory_) throw std::logic_error("nothing was uploaded");
  copy_bytes(device_id::cpu(), to.bytes().data(), device_, memory_->data(), to.bytes().size(), stream_);
}

stage::stage(device_id device, void* stream, int copies)
    : device_(device), stream_(stream), outputs_(copies) {
  for (int i = 0; i < first_output + copies * outputs_per_copy; ++i) memory_.emplace_back(device, stream);
}

void stage::load_outputs(std::vector<array> outputs) {
  poisoned_ = std::move(outputs);
  for (std::size_t copy = 0; copy < outputs_.size(); ++copy) {
    outputs_[copy].clear();
    for (std::size_t i = 0; i < poisoned_.size(); ++i)
      outputs_[copy].push_back(memory_[first_output + copy * outputs_per_copy + i].upload(poisoned_[i]));
  }
}

output_view stage::upload(const array& values) {
  if (extra_in_use_ == extra_memory_.size()) extra_memory_.emplace_back(device_, stream_);
  return extra_memory_[extra_in_use_++].upload(values);
}

reduce_operands stage::upload_operands(const call& work) {
  return operands_of(work, [&](operand /*which*/, const array& values) { return upload(values); });
}

scan_options stage::upload_options(const scan_call& work) {
  const auto [exclusive, reverse, include_initial, in_place] = work.mode;
  scan_options options = {
      .axis = work.axis, .exclusive = exclusive, .reverse = reverse, .include_initial = include_initial};
  if (work.offsets) options.offsets = memory_[offsets].upload(*work.offsets);
  if (work.keys) options.keys = memory_[keys].upload(*work.keys);
  return options;
}

void stage::prepare(std::vector<array> outputs, launcher launch) {
  load_outputs(std::move(outputs));
  launch_ = std::move(launch);
}

void stage::load(const call& work) {
  const reduce_operands given =
      operands_of(work, [&](operand which, const array& values) { return memory_[which].upload(values); });
  const layout where = work.output_layout();
  std::vector<array> outputs = {guarded_output(work.result_type(), where)};
  if (work.op == reduction::minmax) {
    // Where the test chose the strides, the two outputs differ in them.
    outputs.push_back(guarded_output(work.result_type(), work.output ? dense(where.shape) : where));
  }
  load_outputs(std::move(outputs));
  launch_ = [op = work.op, given](const auto& results, const launch_options& launch) {
    reduce(op, given.inputs, results, with_launch(given.options, launch));
  };
}

void stage::load(const scan_call& work) {
  const scan_options options = upload_options(work);
  const bool in_place = work.mode.in_place;
  load_outputs(
      {in_place ? guarded_copy(work.input) : guarded_output(work.result_type(), work.output_layout())});
  std::optional<input_view> values;
  if (!in_place) values = memory_[input].upload(work.input);
  launch_ = [op = work.op, type = work.result_type(), values, options](const auto& results,
                                                                       const launch_options& launch) {
    const output_view& place = results[0];
    scan(op, values.value_or(place), {place.data(), type, place.shape(), place.strides(), place.device()},
         with_launch(options, launch));
  };
}

void stage::load(const select_call& work) {
  load_outputs(guarded_with_count(work.input.type(), work.output));
  launch_ = [values = memory_[input].upload(work.input), flags = memory_[mask].upload(work.mask)](
                const auto& results, const launch_options& launch) {
    select(values, flags, results[0], results[1], with_launch(select_options{}, launch));
  };
}

void stage::load(const run_offsets_call& work) {
  load_outputs(guarded_with_count(work.result, work.output));
  launch_ = [values = memory_[keys].upload(work.keys)](const auto& results, const launch_options& launch) {
    run_offsets(values, results[0], results[1], with_launch(select_options{}, launch));
  };
}

void stage::load(const group_call& work) {
  std::vector<array> outputs = {guarded_output(work.order.type, work.order.where),
                                guarded_output(work.offsets.type, work.offsets.where)};
  if (work.counts) outputs.push_back(guarded_output(work.counts->type, work.counts->where));
  load_outputs(std::move(outputs));
  launch_ = [labels = memory_[keys].upload(work.by.labels)](const auto& results,
                                                            const launch_options& launch) {
    group_options options;
    if (results.size() > 2) options.counts = results[2];
    group(labels, results[0], results[1], with_launch(options, launch));
  };
}

void stage::load(const bin_call& work) {
  bin_options options = {.exact = work.exact};
  if (work.weights) options.weights = memory_[partner].upload(*work.weights);
  std::optional<input_view> edges;
  if (work.edges) edges = memory_[offsets].upload(*work.edges);
  load_outputs({guarded_output(work.result_type(), work.output)});
  launch_ = [values = memory_[input].upload(work.input), edges, options](const auto& results,
                                                                         const launch_options& launch) {
    if (edges) return histogram(values, *edges, results[0], with_launch(options, launch));
    bincount(values, results[0], with_launch(options, launch));
  };
}

void stage::load(const product_call& work) {
  load_outputs({guarded_output(work.a.type(), work.output)});
  launch_ = [a = memory_[input].upload(work.a), b = memory_[partner].upload(work.b)](
                const std::vector<output_view>& results, const launch_options& launch) {
    matmul(a, b, results[0], with_launch(matmul_options{}, launch));
  };
}

void stage::load(const row_call& work) {
  const auto upload = [&](operand which, const std::optional<array>& values) -> std::optional<input_view> {
    if (!values) return std::nullopt;
    return memory_[which].upload(*values);
  };
  std::vector<array> outputs;
  for (const output_form& each : work.outputs()) outputs.push_back(guarded_output(each.type, each.where));
  if (work.in_place != overwritten::nothing)
    outputs[0] = guarded_copy(work.in_place == overwritten::input ? work.input : work.gradient.value());
  load_outputs(std::move(outputs));

  std::optional<input_view> values;
  if (work.in_place != overwritten::input) values = memory_[input].upload(work.input);
  const auto gradient =
      work.in_place != overwritten::gradient ? upload(partner, work.gradient) : std::nullopt;
  launch_ = [kind = work.kind, type = work.output.type, values, gradient,
             targets = upload(keys, work.targets),
             along = softmax_options{.axis = work.axis, .where = upload(mask, work.where)},
             norm = norm_options{upload(weight, work.weight), upload(bias, work.bias), work.eps},
             loss = cross_entropy_options{work.ignore_index}, sums_weight = work.weight_gradient.has_value(),
             sums_bias = work.bias_gradient.has_value()](const std::vector<output_view>& results,
                                                         const launch_options& launch) {
    const output_view& place = results[0];
    const output_view out = {place.data(), type, place.shape(), place.strides(), place.device()};
    const input_view x = values.value_or(place);
    const input_view g = gradient.value_or(place);
    norm_gradients gradients = {out};
    if (sums_weight) gradients.weight = results[1];
    if (sums_bias) gradients.bias = results.back();
    switch (kind.function) {
      case row_function::softmax:
        return kind.is_backward ? softmax_backward(g, x, out, with_launch(along, launch))
                                : softmax(x, out, with_launch(along, launch));
      case row_function::log_softmax:
        return kind.is_backward ? log_softmax_backward(g, x, out, with_launch(along, launch))
                                : log_softmax(x, out, with_launch(along, launch));
      case row_function::rms_norm:
        return kind.is_backward ? rms_norm_backward(g, x, gradients, with_launch(norm, launch))
                                : rms_norm(x, out, with_launch(norm, launch));
      case row_function::layer_norm:
        return kind.is_backward ? layer_norm_backward(g, x, gradients, with_launch(norm, launch))
                                : layer_norm(x, out, with_launch(norm, launch));
      case row_function::cross_entropy:
        return kind.is_backward
                   ? cross_entropy_backward(g, x, targets.value(), out, with_launch(loss, launch))
                   : cross_entropy(x, targets.value(), out, with_launch(loss, launch));
    }
  };
}

std::vector<std::vector<uint64_t>> stage::collect(int copy) const {
  std::vector<std::vector<uint64_t>> results;
  for (std::size_t i = 0; i < poisoned_.size(); ++i) {
    array written = poisoned_[i];
    memory_[first_output + copy * outputs_per_copy + i].download(written);
    results.push_back(written.elements());
    for (const int64_t place : written.where().places()) written.set(place, poisoned_[i].get(place));
    if (written.bytes() != poisoned_[i].bytes()) {
      const auto byte =
          std::ranges::mismatch(written.bytes(), poisoned_[i].bytes()).in1 - written.bytes().begin();
      const int64_t place = byte / size_of(written.type()) - written.where().origin();
      throw std::runtime_error("a stray write at " + std::to_string(place) +
                               " elements from the output's first");
    }
  }
  return results;
}

}  // namespace warpfold::test
