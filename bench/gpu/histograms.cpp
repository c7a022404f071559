// bincount and histogram without weights, beside CUB.
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "gpu/check.hpp"
#include "gpu/kernels.hpp"
#include "gpu/rig.hpp"

namespace bench {
namespace {

namespace wf = warpfold;
using wf::dtype;

// CUB keeps a copy of the bins for each block, so its scratch grows to gigabytes with millions of them.
constexpr int max_peer_bins = 4096;

struct input_kind {
  const char* name;
  dtype type;  // Integers are labels, and floats lie between edges.
  bool uneven_edges = false;
};

constexpr std::array<input_kind, 5> input_kinds = {{{"bincount uint8", dtype::uint8},
                                                    {"bincount int32", dtype::int32},
                                                    {"bincount int64", dtype::int64},
                                                    {"even edges", dtype::float32},
                                                    {"uneven edges", dtype::float32, true}}};

constexpr std::array<std::pair<bin_spread, const char*>, 3> spreads = {
    {{bin_spread::even, "even"}, {bin_spread::zipf, "Zipf"}, {bin_spread::all_equal, "all equal"}}};

// From 0 to 1. The uneven edges are the squares of the even ones.
std::vector<float> edges_of(int bins, bool uneven) {
  std::vector<float> edges(bins + 1);
  for (int i = 0; i <= bins; ++i) {
    const double even = static_cast<double>(i) / bins;
    edges[i] = static_cast<float>(uneven ? even * even : even);
  }
  return edges;
}

// `values` is a gibibyte to fill. That is far larger than L2, so every call can read the same one.
void measure(report& out, rig& gpu_rig, void* values, const input_kind& kind, int bins,
             const std::pair<bin_spread, const char*>& spread) {
  const bool has_peer = bins <= max_peer_bins;
  row result;
  result.group = has_peer ? kind.name : fmt::format("{}, many", kind.name);
  result.op = is_float(kind.type) ? "histogram" : "bincount";
  result.dtype = name(kind.type);
  result.shape = fmt::format("{} bins, {}", bins, spread.second);
  if (!out.wants(result)) return;

  const int count = static_cast<int>(gibibyte / size_of(kind.type));
  const wf::buffer edges(gpu, (bins + 1) * sizeof(float), gpu_rig.stream());
  edges.copy_from_host(edges_of(bins, kind.uneven_edges).data());
  const wf::buffer drawn(gpu, bins * sizeof(int), gpu_rig.stream());
  check(cudaMemsetAsync(drawn.data(), 0, drawn.size_bytes(), gpu_rig.stream()));
  fill_bins(values, kind.type, count,
            {.count = bins, .spread = spread.first, .edges = edges.data<float>(), .drawn = drawn.data<int>()},
            gpu_rig.stream());

  const wf::input_view input(values, kind.type, {count}, gpu);
  const wf::input_view edge_view(edges.data(), dtype::float32, {bins + 1}, gpu);
  const wf::output_view output(gpu_rig.outputs(), dtype::int64, {bins}, gpu);
  wf::bin_options options = {.stream = gpu_rig.stream()};
  std::vector<timed_call> calls = {[&](const std::byte* /*input*/) {
    if (is_float(kind.type)) return wf::histogram(input, edge_view, output, options);
    wf::bincount(input, output, options);
  }};
  int* const peer_counts = reinterpret_cast<int*>(gpu_rig.peer_outputs());
  if (has_peer) {
    calls.emplace_back([&](const std::byte* /*input*/) {
      if (!kind.uneven_edges)
        return cub_peer::histogram_even(gpu_rig.workspace(), kind.type, values, count, bins, peer_counts);
      cub_peer::histogram_range(gpu_rig.workspace(), static_cast<const float*>(values), count,
                                edges.data<float>(), bins, peer_counts);
    });
  }
  const std::vector<double> seconds = gpu_rig.time(gibibyte, calls);
  result.seconds = seconds[0];
  result.bytes = static_cast<double>(gibibyte + bins * sizeof(std::int64_t));
  result.ceiling = gpu_rig.read_ceiling;

  wf::call_plan plan{};
  options.dry_run = &plan;
  calls[0](nullptr);
  result.plan = plan.text;

  const std::vector expected = gpu_rig.download<int>(drawn.data(), bins);
  result.correct = std::ranges::equal(gpu_rig.download<std::int64_t>(output.data(), bins), expected);
  if (has_peer) {
    result.peer = "CUB";
    result.peer_seconds = seconds[1];
    result.correct = result.correct && gpu_rig.download<int>(peer_counts, bins) == expected;
  }
  out.add(result);
}

void histograms(report& out) {
  rig* const gpu_rig = rig::get(out);
  if (gpu_rig == nullptr) return;
  const wf::buffer values(gpu, gibibyte, gpu_rig->stream());
  const std::vector bin_counts = out.quick() ? std::vector{12, 256, 4096, 1 << 22}
                                             : std::vector{2, 12, 256, 1000, 4096, 100'000, 1 << 22};
  for (const input_kind& kind : input_kinds) {
    for (const int bins : bin_counts) {
      if (kind.type == dtype::uint8 && bins > 256) continue;
      for (const auto& spread : spreads) measure(out, *gpu_rig, values.data(), kind, bins, spread);
    }
  }
}

const suite histograms_suite("histograms", histograms);

}  // namespace
}  // namespace bench
