#include "gpu_reduction.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <optional>

#include "gpu_check.hpp"
#include "gpu_kernels.hpp"

namespace bench {
namespace {

namespace wf = warpfold;
using wf::reduction;

// A case's arrays on one device.
struct arrays {
  wf::device_id device;
  const std::byte* input;
  const void* mask;
  const std::int32_t* offsets;
  std::byte* output;
};

std::int64_t size_of(const wf::extents& shape) {
  return wf::input_view(nullptr, wf::dtype::boolean, shape).size();
}

// Runs the case into packed outputs of type `result`, and returns how many values each has.
std::int64_t run(const reduction_case& work, const arrays& at, wf::dtype result, void* stream) {
  const auto input_at = [&](std::int64_t offset) {
    const std::byte* const data = at.input + (work.skew + offset) * size_of(work.type);
    if (!work.transposed) return wf::input_view(data, work.type, work.shape, at.device);
    return wf::input_view(data, work.type, work.shape, {1, work.shape[0]}, at.device);
  };
  wf::reduce_options options = {.axes = work.axes, .skip_nan = work.skip_nan, .stream = stream};
  if (work.where) options.where.emplace(at.mask, wf::dtype::boolean, work.shape, at.device);
  if (work.offsets != nullptr) options.offsets = wf::view(at.offsets, {std::ssize(*work.offsets)}, at.device);
  const wf::output_view output(at.output, result, wf::result_shape(work.shape, options), at.device);
  const wf::input_view input = input_at(0);
  if (work.op == reduction::dot) {
    wf::dot(input, input_at(input.size()), output, options);
  } else if (work.op == reduction::minmax) {
    wf::minmax(input, output,
               {at.output + output.size() * size_of(result), result, output.shape(), at.device}, options);
  } else {
    wf::reduce(work.op, {&input, 1}, {&output, 1}, options);
  }
  return output.size();
}

std::vector<double> as_doubles(const std::byte* data, wf::dtype type, std::int64_t count) {
  return wf::visit_dtype(type, [&]<class T>(std::type_identity<T>) {
    using number = std::conditional_t<std::is_class_v<T>, float, T>;
    std::vector<double> values;
    for (std::int64_t i = 0; i < count; ++i)
      values.push_back(static_cast<double>(static_cast<number>(reinterpret_cast<const T*>(data)[i])));
    return values;
  });
}

// The largest difference, relative to the largest reference value.
double distance(const std::vector<double>& values, const std::vector<double>& reference) {
  double difference = 0;
  double scale = 1e-300;
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (std::isnan(values[i]) != std::isnan(reference[i])) return INFINITY;
    difference = std::fmax(difference, std::abs(values[i] - reference[i]));
    scale = std::fmax(scale, std::abs(reference[i]));
  }
  return difference / scale;
}

std::vector<double> peer_results(const rig& gpu_rig, reduction op, std::int64_t count) {
  std::vector<double> values;
  if (op == reduction::argmax) {
    for (const auto& pair : gpu_rig.download<cub_peer::indexed_value>(gpu_rig.peer_outputs(), count))
      values.push_back(pair.index);
  } else {
    for (const float value : gpu_rig.download<float>(gpu_rig.peer_outputs(), count)) values.push_back(value);
  }
  return values;
}

std::string describe_shape(const reduction_case& work) {
  if (!work.label.empty()) return work.label;
  std::string text = fmt::format("{}", fmt::join(work.shape, "x"));
  if (!work.axes.is_all()) text += fmt::format(" axis {}", fmt::join(work.axes, "+"));
  if (work.skew != 0) text += " misaligned";
  if (work.where) text += " where";
  if (work.skip_nan) text += " skip_nan";
  return text;
}

}  // namespace

void measure(report& out, rig& gpu_rig, const reduction_case& work) {
  row result;
  result.group = work.group;
  result.op = name(work.op);
  result.dtype = name(work.type);
  result.shape = describe_shape(work);
  if (!out.wants(result)) return;

  gpu_rig.fill(work.type, work.skip_nan ? 0.1 : 0);
  const std::int64_t count = size_of(work.shape);
  const wf::buffer mask(gpu, work.where ? count : 0, gpu_rig.stream());
  const wf::buffer offsets(gpu, work.offsets != nullptr ? work.offsets->size() * sizeof(std::int32_t) : 0,
                           gpu_rig.stream());
  if (work.where) fill_random(mask.data(), wf::dtype::boolean, count, 0, gpu_rig.stream());
  if (work.offsets != nullptr) offsets.copy_from_host(work.offsets->data());

  const wf::dtype type = wf::result_dtype(work.op, work.type);
  const std::int64_t input_bytes = (count * input_count(work.op) + work.skew) * size_of(work.type);
  std::int64_t outputs = 0;
  const auto run_on_gpu = [&](const std::byte* input, wf::dtype into) {
    outputs = run(work, {gpu, input, mask.data(), offsets.data<std::int32_t>(), gpu_rig.outputs()}, into,
                  gpu_rig.stream());
  };
  result.seconds = gpu_rig.time(input_bytes, [&](const std::byte* input) { run_on_gpu(input, type); });
  const std::int64_t output_bytes = outputs * output_count(work.op) * size_of(type);
  result.bytes = static_cast<double>(input_bytes + output_bytes + mask.size_bytes() + offsets.size_bytes());
  result.ceiling = gpu_rig.read_ceiling;

  // The CPU's result, compared at both ends, where a kernel's edges are.
  static const wf::buffer host_output(wf::device_id::cpu(), 2 * gibibyte);
  const auto* const expected = host_output.data<std::byte>();
  const auto host_mask = gpu_rig.download<std::byte>(mask.data(), work.where ? count : 0);
  run(work,
      {{},
       gpu_rig.host_inputs(input_bytes),
       host_mask.data(),
       work.offsets != nullptr ? work.offsets->data() : nullptr,
       host_output.data<std::byte>()},
      type, nullptr);
  const std::int64_t sample = std::min<std::int64_t>(outputs, 1 << 16);
  const std::int64_t sample_bytes = sample * size_of(type);
  const auto head = gpu_rig.download<std::byte>(gpu_rig.outputs(), sample_bytes);
  const auto tail =
      gpu_rig.download<std::byte>(gpu_rig.outputs() + output_bytes - sample_bytes, sample_bytes);
  const std::vector<double> ours = as_doubles(head.data(), type, sample);
  result.correct =
      work.op == reduction::logsumexp
          ? distance(ours, as_doubles(expected, type, sample)) <= (size_of(type) == 2 ? 0x1p-7 : 0x1p-20)
          : std::equal(head.begin(), head.end(), expected) &&
                std::equal(tail.begin(), tail.end(), expected + output_bytes - sample_bytes);

  if (work.peer) {
    result.peer = "CUB";
    result.peer_seconds = gpu_rig.time(input_bytes, [&](const std::byte* input) {
      work.peer(reinterpret_cast<const float*>(input) + work.skew, offsets.data<std::int32_t>());
    });
    result.correct = result.correct && distance(peer_results(gpu_rig, work.op, sample), ours) < 1e-2;
  }

  const bool selects = work.op == reduction::min || work.op == reduction::max || work.op == reduction::minmax;
  if (is_float(type) && type != wf::dtype::float64 && !selects) {
    run_on_gpu(gpu_rig.inputs(), wf::dtype::float64);
    result.error = distance(ours, gpu_rig.download<double>(gpu_rig.outputs(), sample));
  }
  out.add(result);
}

}  // namespace bench
