// The CPU's cases. versus_numpy.py holds the comparison with NumPy.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>
#include <random>

#include "cpu/reduction.hpp"
#include "cpu/rig.hpp"
#include "cpu/segments.hpp"

namespace bench::cpu {
namespace {

namespace wf = warpfold;
using std::int64_t;
using enum wf::reduction;

constexpr int64_t floats = input_bytes / 4;

void describe(report& out) {
  const wf::device_info cpu = wf::describe(wf::device_id::cpu());
  out.note(fmt::format("{}, {}, {} threads", cpu.name, cpu.target, cpu.compute_units));
}

void flat(report& out) {
  describe(out);
  const auto whole = [&](const char* group, wf::reduction op, wf::dtype type) {
    measure(
        out,
        {.group = group, .op = op, .type = type, .length = input_bytes / size_of(type) / input_count(op)});
  };
  for (const wf::dtype type : wf::all_dtypes) {
    const bool wide_float = type == wf::dtype::float32 || type == wf::dtype::float64;
    if (out.quick() && !wide_float && type != wf::dtype::int32 && type != wf::dtype::bfloat16) continue;
    for (const wf::reduction op : {sum, min, argmax, dot, var})
      whole(wide_float ? "flat" : "other types", op, type);
    if (out.quick()) continue;
    for (const wf::reduction op : {norm, count_nonzero}) whole("other operations", op, type);
    if (is_float(type)) whole("other operations", logsumexp, type);
  }
}

void small_calls(report& out) {
  for (const int count : {1, 1000, 1024, 16384}) {
    row measured{.group = "small calls",
                 .op = "sum",
                 .dtype = "float32",
                 .shape = fmt::format("({})", count),
                 .peer = {}};
    if (!out.wants(measured)) continue;
    const std::span values(reinterpret_cast<const float*>(random_values(wf::dtype::float32)), count);
    constexpr int calls = 1000;
    float result = 0;
    measured.seconds = HUGE_VAL;
    for (int round = 0; round < 30; ++round) {
      const double seconds = seconds_of([&] {
        for (int i = 0; i < calls; ++i) result = wf::sum(values);
      });
      measured.seconds = std::min(measured.seconds, seconds / calls);
    }
    measured.bytes = static_cast<double>(values.size_bytes());
    measured.error = std::abs(result / std::accumulate(values.begin(), values.end(), 0.0) - 1);
    measured.correct = measured.error < 1e-5;
    out.add(measured);
  }
}

void axes(report& out) {
  describe(out);
  const auto lengths = out.quick() ? std::vector<int64_t>{4, 33, 50257}
                                   : std::vector<int64_t>{2,   3,   4,    5,    8,     9,       16,     33,
                                                          100, 256, 1000, 4096, 50257, 1 << 20, 1 << 26};
  for (const wf::reduction op : out.quick() ? std::vector{sum, var} : std::vector{sum, max, argmax, var}) {
    for (const int64_t length : lengths) {
      measure(out, {.group = "rows", .op = op, .outer = floats / length, .length = length});
      measure(out, {.group = "columns", .op = op, .length = floats / length, .inner = length});
    }
  }
}

void layouts(report& out) {
  for (const int64_t side : {7, 56}) {
    const int64_t images = floats / 64 / side / side;
    measure(out, {.group = "images", .outer = images, .length = 64, .inner = side * side, .label = "axis 1"});
    measure(out, {.group = "images",
                  .outer = images,
                  .length = 64,
                  .inner = side * side,
                  .keeps_middle = true,
                  .label = "axes 0, 2"});
  }
  measure(out, {.group = "images", .outer = floats / 6, .length = 3, .inner = 2, .label = "axis 1"});
  for (const int64_t columns :
       out.quick() ? std::vector<int64_t>{100, 8191} : std::vector<int64_t>{4, 100, 128, 8191, 8192, 1 << 23})
    measure(out,
            {.group = "transposed", .length = floats / 4 / columns, .inner = columns, .transposed = true});
  for (const masking left_out : {masking::where, masking::skip_nan}) {
    const char* label = left_out == masking::where ? "where" : "skip_nan";
    measure(out, {.group = "left out", .length = floats, .left_out = left_out, .label = label});
    measure(out, {.group = "left out",
                  .op = mean,
                  .length = floats / 8192,
                  .inner = 8192,
                  .left_out = left_out,
                  .label = label});
  }
}

void segments(report& out) {
  std::mt19937 random(1);
  const auto measure_segments = [&](const char* label, int64_t features, const length_source& next_length) {
    const int64_t length = floats / 2 / features;
    reduction_case work{.group = "segments",
                        .length = length,
                        .inner = features,
                        .offsets = draw_offsets(length, next_length),
                        .label = label};
    measure(out, work);
  };
  const length_source power_law = power_law_lengths(random);
  measure_segments("of 4", 1, [](int64_t /*start*/) { return 4; });
  measure_segments("of 32", 1, [](int64_t /*start*/) { return 32; });
  measure_segments("of 4096", 1, [](int64_t /*start*/) { return 4096; });
  measure_segments("power law", 1, power_law);
  measure_segments("one giant", 1, [](int64_t start) { return start == 256 ? floats / 4 : 256; });
  measure_segments("power law", 3, power_law);
  measure_segments("power law", 64, power_law);
}

const suite flat_suite("cpu-flat", flat);
const suite small_suite("cpu-small", small_calls);
const suite axes_suite("cpu-axes", axes);
const suite layouts_suite("cpu-layouts", layouts);
const suite segments_suite("cpu-segments", segments);

}  // namespace
}  // namespace bench::cpu
