#include "gpu/reduction.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <optional>

#include "gpu/check.hpp"
#include "gpu/kernels.hpp"

namespace bench {
namespace {

namespace wf = warpfold;
using wf::reduction;

// A case's arrays on one device.
struct arrays {
  wf::device_id device;
  const void* mask;
  const std::int32_t* offsets;
  std::byte* output;
};

std::int64_t size_of(const wf::extents& shape) {
  return wf::input_view(nullptr, wf::dtype::boolean, shape).size();
}

// The case as a call into packed outputs of type `result`. All but the input's address is worked out
// beforehand, as the peer's scratch is.
class prepared_call {
 public:
  prepared_call(const reduction_case& work, const arrays& at, wf::dtype result, void* stream)
      : op_(work.op),
        type_(work.type),
        device_(at.device),
        shape_(work.shape),
        skew_bytes_(std::int64_t{work.skew} * size_of(work.type)),
        strides_(work.transposed ? wf::extents{1, work.shape[0]}
                                 : wf::input_view(nullptr, type_, shape_).strides()),
        options_(options_for(work, at, stream)),
        output_(at.output, result, wf::result_shape(shape_, options_), device_) {}

  [[nodiscard]] std::int64_t outputs() const { return output_.size(); }

  void operator()(const std::byte* data) const { call(data, options_); }

  [[nodiscard]] std::string plan(const std::byte* data) const {
    wf::call_plan found{};
    wf::reduce_options options = options_;
    options.dry_run = &found;
    call(data, options);
    return found.text;
  }

 private:
  void call(const std::byte* data, const wf::reduce_options& options) const {
    data += skew_bytes_;
    const wf::input_view input(data, type_, shape_, strides_, device_);
    if (op_ == reduction::dot) {
      wf::dot(input, {data + input.size() * size_of(type_), type_, shape_, strides_, device_}, output_,
              options);
    } else if (op_ == reduction::minmax) {
      std::byte* const next = static_cast<std::byte*>(output_.data()) + outputs() * size_of(type_);
      wf::minmax(input, output_, {next, type_, output_.shape(), device_}, options);
    } else {
      wf::reduce(op_, {&input, 1}, {&output_, 1}, options);
    }
  }

  static wf::reduce_options options_for(const reduction_case& work, const arrays& at, void* stream) {
    wf::reduce_options options = {
        .axes = work.axes, .skip_nan = work.skip_nan, .exact = work.exact, .stream = stream};
    if (work.where) options.where.emplace(at.mask, wf::dtype::boolean, work.shape, at.device);
    if (work.offsets != nullptr)
      options.offsets = wf::view(at.offsets, {std::ssize(*work.offsets)}, at.device);
    return options;
  }

  reduction op_;
  wf::dtype type_;
  wf::device_id device_;
  wf::extents shape_;
  std::int64_t skew_bytes_;
  wf::extents strides_;
  wf::reduce_options options_;
  wf::output_view output_;
};

std::vector<double> as_doubles(const std::byte* data, wf::dtype type, std::int64_t count) {
  return wf::visit_dtype(type, [&]<class T>(std::type_identity<T>) {
    using number = std::conditional_t<std::is_class_v<T>, float, T>;
    std::vector<double> values;
    values.reserve(count);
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

std::vector<double> peer_results(const rig& gpu_rig, reduction op, wf::dtype type, std::int64_t count) {
  if (op != reduction::argmax)
    return as_doubles(gpu_rig.download<std::byte>(gpu_rig.peer_outputs(), count * size_of(type)).data(), type,
                      count);
  std::vector<double> values;
  for (const auto& pair : gpu_rig.download<cub_peer::indexed_value>(gpu_rig.peer_outputs(), count))
    values.push_back(pair.index);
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

  distribution floats = work.floats;
  if (work.skip_nan) floats.nan_share = 0.1;
  gpu_rig.fill(work.type, floats);
  const std::int64_t count = size_of(work.shape);
  const wf::buffer mask(gpu, work.where ? count : 0, gpu_rig.stream());
  const wf::buffer offsets(gpu, work.offsets != nullptr ? work.offsets->size() * sizeof(std::int32_t) : 0,
                           gpu_rig.stream());
  if (work.where) fill_mask(mask.data<bool>(), count, 50, gpu_rig.stream());
  if (work.offsets != nullptr) offsets.copy_from_host(work.offsets->data());

  const wf::dtype type = wf::result_dtype(work.op, work.type);
  const std::int64_t input_bytes = (count * input_count(work.op) + work.skew) * size_of(work.type);
  const arrays on_gpu = {gpu, mask.data(), offsets.data<std::int32_t>(), gpu_rig.outputs()};
  const prepared_call ours_on_gpu(work, on_gpu, type, gpu_rig.stream());
  std::vector<timed_call> calls = {std::cref(ours_on_gpu)};
  if (work.peer) {
    calls.emplace_back([&](const std::byte* input) {
      work.peer(reinterpret_cast<const float*>(input) + work.skew, on_gpu.offsets);
    });
  }
  const std::vector<double> seconds = gpu_rig.time(input_bytes, calls);
  result.seconds = seconds[0];
  result.plan = ours_on_gpu.plan(gpu_rig.inputs());
  const std::int64_t outputs = ours_on_gpu.outputs();
  const std::int64_t output_bytes = outputs * output_count(work.op) * size_of(type);
  result.bytes = static_cast<double>(input_bytes + output_bytes + mask.size_bytes() + offsets.size_bytes());
  result.ceiling = gpu_rig.read_ceiling;

  // The CPU's result, compared at both ends, where a kernel's edges are.
  std::byte* const expected = gpu_rig.host_outputs();
  const auto host_mask = gpu_rig.download<std::byte>(mask.data(), work.where ? count : 0);
  const arrays on_cpu = {
      {}, host_mask.data(), work.offsets != nullptr ? work.offsets->data() : nullptr, expected};
  prepared_call(work, on_cpu, type, nullptr)(gpu_rig.host_inputs(input_bytes));
  const std::int64_t sample = std::min<std::int64_t>(outputs, 1 << 16);
  const std::int64_t sample_bytes = sample * size_of(type);
  const auto head = gpu_rig.download<std::byte>(gpu_rig.outputs(), sample_bytes);
  const auto tail =
      gpu_rig.download<std::byte>(gpu_rig.outputs() + output_bytes - sample_bytes, sample_bytes);
  const std::vector<double> ours = as_doubles(head.data(), type, sample);
  result.correct = std::equal(head.begin(), head.end(), expected) &&
                   std::equal(tail.begin(), tail.end(), expected + output_bytes - sample_bytes);

  if (work.peer) {
    result.peer = work.peer_name;
    result.peer_seconds = seconds[1];
    const std::vector<double> theirs = peer_results(gpu_rig, work.op, type, sample);
    if (distance(theirs, ours) >= 1e-2) {
      out.note(fmt::format("{} disagrees. Its first result is {}, and ours is {}, which {} the CPU's bits.",
                           work.peer_name, theirs[0], ours[0], result.correct ? "has" : "lacks"));
      result.correct = false;
    }
  }

  const bool selects = work.op == reduction::min || work.op == reduction::max || work.op == reduction::minmax;
  if (is_float(type) && type != wf::dtype::float64 && !selects) {
    prepared_call(work, on_gpu, wf::dtype::float64, gpu_rig.stream())(gpu_rig.inputs());
    result.error = distance(ours, gpu_rig.download<double>(gpu_rig.outputs(), sample));
  }
  out.add(result);
}

}  // namespace bench
