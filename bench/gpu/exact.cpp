// Exact mode: sums beside CUB's plain and reproducible ones, then the other operations and layouts.
#include <fmt/format.h>

#include "gpu/reduction.hpp"
#include "gpu/shapes.hpp"

namespace bench {
namespace {

namespace wf = warpfold;
using wf::dtype;
using wf::reduction;

constexpr distribution normal = {.normal = true};

// As wide as leaves the peer's sum finite.
distribution widest(dtype type) { return {.exponents = type == dtype::float32 ? 110 : 900}; }

std::string name(const distribution& floats) {
  return floats.normal ? "normal" : fmt::format("exponents {}", floats.exponents);
}

void measure_exactly(report& out, rig& gpu_rig, reduction_case work) {
  work.exact = true;
  measure(out, gpu_rig, work);
}

void sums(report& out, rig& gpu_rig, dtype type, const distribution& floats) {
  for (const int shift : {10, 16, 20, 24, 28}) {
    if (shift < 24 && (out.quick() || !floats.normal)) continue;
    for (const bool reproducible : {false, true}) {
      // There CUB 3.5's reproducible sum can be far from its own plain one, and fails the check.
      if (reproducible && floats == widest(dtype::float64)) continue;
      const auto peer = [&](const float* input, auto /*offsets*/) {
        cub_peer::sum(gpu_rig.workspace(), reproducible, type, input, 1 << shift, gpu_rig.peer_outputs());
      };
      measure_exactly(out, gpu_rig,
                      {.group = reproducible ? "exact sum, gpu_to_gpu" : "exact sum, plain",
                       .type = type,
                       .shape = {1 << shift},
                       .label = fmt::format("2^{} {}", shift, name(floats)),
                       .floats = floats,
                       .peer = peer,
                       .peer_name = reproducible ? "CUB gpu_to_gpu" : "CUB"});
    }
  }
}

void operations(report& out, rig& gpu_rig, dtype type, distribution floats) {
  floats.exponents /= 2;  // So that products are finite.
  for (const reduction op : {reduction::mean, reduction::dot, reduction::norm, reduction::var}) {
    const std::int64_t count = gibibyte / size_of(type) / input_count(op);
    measure_exactly(out, gpu_rig,
                    {.group = "exact operations",
                     .op = op,
                     .type = type,
                     .shape = {count},
                     .label = name(floats),
                     .floats = floats});
  }
}

void rows(report& out, rig& gpu_rig, dtype type, const distribution& floats) {
  std::vector<std::int64_t> lengths = swept_lengths(out.quick() || !floats.normal);
  lengths.insert(lengths.end(), {1101, 1301});  // Where some warps have a batch more than others.
  for (const std::int64_t length : lengths) {
    if (length < 1024 && (!floats.normal || (length != 4 && length != 33 && length != 256))) continue;
    measure_exactly(out, gpu_rig,
                    {.group = length < 1024 ? "exact short rows" : "exact rows",
                     .type = type,
                     .shape = {gibibyte / size_of(type) / length / (length < 256 ? 4 : 1), length},
                     .axes = {1},
                     .label = fmt::format("length {} {}", length, name(floats)),
                     .floats = floats});
  }
}

void layouts(report& out, rig& gpu_rig, dtype type) {
  const std::int64_t count = gibibyte / size_of(type);
  const auto sum = [&](reduction_case work) {
    work.type = type;
    work.floats = normal;
    measure_exactly(out, gpu_rig, work);
  };
  for (const std::int64_t columns : {3, 64, 16384})
    sum({.group = "exact columns", .shape = {count / columns, columns}, .axes = {0}});
  sum({.group = "exact layouts", .shape = {count}, .skew = 1});
  sum({.group = "exact layouts", .shape = {count}, .where = true});
  sum({.group = "exact layouts", .shape = {count / 64 / 56 / 56, 64, 56, 56}, .axes = {0, 2, 3}});
  sum({.group = "exact layouts", .shape = {count}, .skip_nan = true});
  for_each_segmentation(1 << 26, [&](const segmentation& cut) {
    sum({.group = "exact segments",
         .shape = {cut.offsets.back()},
         .label = cut.name,
         .offsets = &cut.offsets});
  });
}

void exact(report& out) {
  rig* const gpu_rig = rig::get(out);
  if (gpu_rig == nullptr) return;
  for (const dtype type : {dtype::float32, dtype::float64}) {
    sums(out, *gpu_rig, type, {.exponents = 25});
    for (const distribution& floats : {widest(type), normal}) {
      sums(out, *gpu_rig, type, floats);
      operations(out, *gpu_rig, type, floats);
      rows(out, *gpu_rig, type, floats);
    }
    layouts(out, *gpu_rig, type);
  }
  for (const dtype type : {dtype::float16, dtype::bfloat16}) operations(out, *gpu_rig, type, normal);
}

const suite exact_suite("exact", exact);

}  // namespace
}  // namespace bench
