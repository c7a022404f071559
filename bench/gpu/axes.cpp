// Reductions along axes, under masks and over segments, at about 1 GiB.
#include "gpu/reduction.hpp"
#include "gpu/shapes.hpp"

namespace bench {
namespace {

namespace wf = warpfold;
using wf::dtype, wf::reduction;

constexpr std::int64_t floats = gibibyte / sizeof(float);

void matrices(report& out) {
  rig* const gpu_rig = rig::get(out);
  if (gpu_rig == nullptr) return;
  for (const dtype type : {dtype::float32, dtype::bfloat16}) {
    for (const std::int64_t length : swept_lengths(out.quick())) {
      const std::int64_t rows = gibibyte / size_of(type) / length;
      for (const int axis : {1, 0}) {
        for (const reduction op : {reduction::sum, reduction::max, reduction::argmax, reduction::var}) {
          reduction_case work = {.group = std::string(name(type)) + " matrices",
                                 .op = op,
                                 .type = type,
                                 .shape = {rows, length},
                                 .axes = {axis}};
          if (type == dtype::float32 && axis == 1 && op != reduction::var) {
            work.peer = [&](const float* input, auto /*offsets*/) {
              cub_peer::reduce_rows(gpu_rig->workspace(), op, input, rows, static_cast<int>(length),
                                    gpu_rig->peer_outputs());
            };
          }
          measure(out, *gpu_rig, work);
        }
      }
      if (length >= 1000) {
        measure(out, *gpu_rig,
                {.group = "logsumexp of long rows",
                 .op = reduction::logsumexp,
                 .type = type,
                 .shape = {rows, length},
                 .axes = {1}});
      }
    }
  }
}

void layouts(report& out) {
  rig* const gpu_rig = rig::get(out);
  if (gpu_rig == nullptr) return;
  for (const std::int64_t side : {7, 56, 128}) {
    for (const std::int64_t channels : {64, 512}) {
      const wf::extents shape = {floats / (channels * side * side), channels, side, side};
      for (const reduction op : {reduction::sum, reduction::var}) {
        measure(out, *gpu_rig, {.group = "images", .op = op, .shape = shape, .axes = {0, 2, 3}});
        measure(out, *gpu_rig, {.group = "images", .op = op, .shape = shape, .axes = {1}});
      }
    }
  }
  for (const std::int64_t length : {100, 1000, 16384, 16411, 50257, 1'000'003}) {
    measure(out, *gpu_rig, {.group = "transposed", .shape = {floats / length, length}, .transposed = true});
  }
  for (const bool where : {true, false}) {
    for (const reduction op : {reduction::sum, reduction::mean}) {
      for (const wf::axis_list& axes : {wf::axis_list::all(), wf::axis_list{0}, wf::axis_list{1}}) {
        measure(out, *gpu_rig,
                {.group = "values left out",
                 .op = op,
                 .shape = {16384, 16384},
                 .axes = axes,
                 .where = where,
                 .skip_nan = !where});
      }
    }
  }
}

void segments(report& out) {
  rig* const gpu_rig = rig::get(out);
  if (gpu_rig == nullptr) return;
  for_each_segmentation(floats, [&](const segmentation& cut) {
    const auto peer = [&](const float* input, const std::int32_t* offsets) {
      cub_peer::sum_segments(gpu_rig->workspace(), input, offsets, std::ssize(cut.offsets) - 1,
                             reinterpret_cast<float*>(gpu_rig->peer_outputs()));
    };
    measure(out, *gpu_rig,
            {.group = "segments",
             .shape = {cut.offsets.back()},
             .label = cut.name,
             .offsets = &cut.offsets,
             .peer = peer});
  });
  for (const std::int64_t features : {3, 16, 64}) {
    for_each_segmentation(static_cast<std::int32_t>(floats / features), [&](const segmentation& cut) {
      if (out.quick() && cut.name != "power law") return;
      measure(out, *gpu_rig,
              {.group = "segments with features",
               .shape = {cut.offsets.back(), features},
               .label = cut.name + " x" + std::to_string(features),
               .offsets = &cut.offsets});
    });
  }
}

const suite matrices_suite("matrices", matrices);
const suite layouts_suite("layouts", layouts);
const suite segments_suite("segments", segments);

}  // namespace
}  // namespace bench
