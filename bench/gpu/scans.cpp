// Scans and select, beside a copy and CUB.
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>

#include "gpu/kernels.hpp"
#include "gpu/rig.hpp"
#include "gpu/shapes.hpp"

namespace bench {
namespace {

namespace wf = warpfold;
using wf::dtype;

constexpr std::int64_t floats = gibibyte / sizeof(float);

struct scan_case {
  std::string group;
  dtype type = dtype::float32;
  wf::extents shape;
  int axis = 0;
  const segmentation* segments = nullptr;
  bool against_cub = false;
};

// Whether both ends of `bytes` on the GPU are as `expected`.
bool ends_match(const rig& gpu_rig, const std::byte* results, const std::byte* expected, std::int64_t bytes) {
  const std::int64_t sample = std::min<std::int64_t>(bytes, 1 << 20);
  return std::ranges::all_of(std::array{std::int64_t{0}, bytes - sample}, [&](std::int64_t start) {
    return std::memcmp(gpu_rig.download<std::byte>(results + start, sample).data(), expected + start,
                       sample) == 0;
  });
}

// The last element of a flat scan, from the GPU.
double last_of(const rig& gpu_rig, const std::byte* results, dtype type, std::int64_t count) {
  return wf::visit_dtype(type, [&]<class T>(std::type_identity<T>) {
    T last{};
    gpu_rig.download(&last, results + (count - 1) * std::int64_t{sizeof(T)}, sizeof(T));
    return static_cast<double>(static_cast<std::conditional_t<std::is_class_v<T>, float, T>>(last));
  });
}

void measure(report& out, rig& gpu_rig, const scan_case& work) {
  row result;
  result.group = work.group;
  result.op = "cumulative_sum";
  result.dtype = name(work.type);
  result.shape =
      work.segments != nullptr ? work.segments->name : fmt::format("{}", fmt::join(work.shape, "x"));
  if (work.shape.size() > 1) result.shape += fmt::format(" axis {}", work.axis);
  if (!out.wants(result)) return;

  gpu_rig.fill(work.type);
  const wf::output_view output(gpu_rig.outputs(), work.type, work.shape, gpu);
  const std::int64_t bytes = output.size() * size_of(work.type);
  const wf::buffer offsets(
      gpu, work.segments != nullptr ? work.segments->offsets.size() * sizeof(std::int32_t) : 0,
      gpu_rig.stream());
  wf::scan_options options = {.axis = work.axis, .stream = gpu_rig.stream()};
  wf::scan_options host_options = {.axis = work.axis};
  if (work.segments != nullptr) {
    offsets.copy_from_host(work.segments->offsets.data());
    options.offsets = wf::view(offsets.data<std::int32_t>(), {std::ssize(work.segments->offsets)}, gpu);
    host_options.offsets = work.segments->offsets;
  }

  std::vector<timed_call> calls = {[&](const std::byte* input) {
    wf::cumulative_sum({input, work.type, work.shape, output.strides(), gpu}, output, options);
  }};
  for (int mode = 0; work.against_cub && mode < 2; ++mode) {
    calls.emplace_back([&, mode](const std::byte* input) {
      cub_peer::cumulative_sum(gpu_rig.workspace(), mode == 1, work.type, input,
                               static_cast<int>(work.shape[0]), gpu_rig.peer_outputs());
    });
  }
  const std::vector<double> seconds = gpu_rig.time(bytes, calls);
  result.seconds = seconds[0];
  result.bytes = static_cast<double>(2 * bytes + offsets.size_bytes());
  result.ceiling = gpu_rig.copy_ceiling;

  wf::call_plan plan{};
  options.dry_run = &plan;
  calls[0](gpu_rig.inputs());
  result.plan = plan.text;

  const wf::input_view on_host(gpu_rig.host_inputs(bytes), work.type, work.shape);
  wf::cumulative_sum(on_host, {gpu_rig.host_outputs(), work.type, work.shape}, host_options);
  result.correct = ends_match(gpu_rig, gpu_rig.outputs(), gpu_rig.host_outputs(), bytes);
  const double last = last_of(gpu_rig, gpu_rig.outputs(), work.type, output.size());
  if (work.shape.size() == 1 && work.segments == nullptr && is_float(work.type)) {
    result.error = std::abs(last / wf::sum.as<double>(on_host) - 1);
  }
  if (work.against_cub) {
    result.peer = "CUB";
    result.peer_seconds = std::min(seconds[1], seconds[2]);
    const double theirs = last_of(gpu_rig, gpu_rig.peer_outputs(), work.type, output.size());
    result.correct =
        result.correct && std::abs(theirs - last) <= 1e-3 * std::sqrt(static_cast<double>(output.size()));
  }
  out.add(result);
}

void scans(report& out) {
  rig* const gpu_rig = rig::get(out);
  if (gpu_rig == nullptr) return;
  for (const dtype type : {dtype::float16, dtype::bfloat16, dtype::float64, dtype::int32, dtype::float32}) {
    const bool has_peer = size_of(type) > 2;
    const std::int64_t count = gibibyte / size_of(type);
    for (std::int64_t size = 1 << 10; has_peer && size < count; size *= out.quick() ? 4 : 2) {
      measure(out, *gpu_rig, {.group = "scan sizes", .type = type, .shape = {size}, .against_cub = true});
    }
    measure(out, *gpu_rig, {.group = "flat scans", .type = type, .shape = {count}, .against_cub = has_peer});
  }
  for (const std::int64_t length : swept_lengths(out.quick())) {
    measure(out, *gpu_rig, {.group = "scans of rows", .shape = {floats / length, length}, .axis = 1});
    if (length <= 1 << 20)
      measure(out, *gpu_rig, {.group = "scans of columns", .shape = {floats / length, length}});
  }
  for (const dtype type : {dtype::bfloat16, dtype::float64, dtype::int64}) {
    for (const std::int64_t length : {3, 100, 1025, 16384}) {
      const wf::extents shape = {gibibyte / size_of(type) / length, length};
      for (const int axis : {1, 0})
        measure(out, *gpu_rig, {.group = "scans of other types", .type = type, .shape = shape, .axis = axis});
    }
  }
  for_each_segmentation(floats, [&](const segmentation& cut) {
    measure(out, *gpu_rig, {.group = "scans of segments", .shape = {cut.offsets.back()}, .segments = &cut});
  });
}

void selections(report& out) {
  rig* const gpu_rig = rig::get(out);
  if (gpu_rig == nullptr) return;
  for (const int percent : {1, 50, 99}) {
    row result;
    result.group = result.op = "select";
    result.dtype = "float32";
    result.shape = fmt::format("{} keeping {}%", floats, percent);
    if (!out.wants(result)) continue;
    gpu_rig->fill(dtype::float32);
    const wf::buffer mask(gpu, floats, gpu_rig->stream());
    const wf::buffer counts(gpu, 2 * sizeof(std::int64_t), gpu_rig->stream());
    fill_mask(mask.data<bool>(), floats, percent, gpu_rig->stream());
    const auto on_gpu = [](auto* data, std::int64_t count) { return wf::view(data, {count}, gpu); };
    const auto ours = [&](const std::byte* input) {
      wf::select(on_gpu(reinterpret_cast<const float*>(input), floats), on_gpu(mask.data<bool>(), floats),
                 on_gpu(reinterpret_cast<float*>(gpu_rig->outputs()), floats),
                 on_gpu(counts.data<std::int64_t>(), 1), {.stream = gpu_rig->stream()});
    };
    const auto theirs = [&](const std::byte* input) {
      cub_peer::select(gpu_rig->workspace(), reinterpret_cast<const float*>(input), mask.data<bool>(), floats,
                       reinterpret_cast<float*>(gpu_rig->peer_outputs()), counts.data<std::int64_t>() + 1);
    };
    const std::vector<double> seconds = gpu_rig->time(gibibyte, {ours, theirs});
    const auto selected = gpu_rig->download<std::int64_t>(counts.data(), 2);
    const std::int64_t bytes = selected[1] * std::int64_t{sizeof(float)};
    gpu_rig->download(gpu_rig->host_outputs(), gpu_rig->peer_outputs(), bytes);
    result.correct = selected[0] == selected[1] &&
                     ends_match(*gpu_rig, gpu_rig->outputs(), gpu_rig->host_outputs(), bytes);
    result.seconds = seconds[0];
    result.peer = "CUB";
    result.peer_seconds = seconds[1];
    result.bytes = static_cast<double>(floats + 2 * bytes);  // Only the values that are kept need be read.
    result.ceiling = gpu_rig->copy_ceiling;
    out.add(result);
  }
}

const suite scans_suite("scans", scans);
const suite select_suite("select", selections);

}  // namespace
}  // namespace bench
