// The CPU's scans, beside memcpy on as many threads. versus_numpy.py holds the comparison with NumPy.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <numeric>
#include <random>
#include <ranges>

#include "cpu/rig.hpp"
#include "cpu/segments.hpp"
#include "report.hpp"

namespace bench::cpu {
namespace {

namespace wf = warpfold;
using std::int64_t;

// A packed (outer, length, inner) array, scanned along its middle axis.
struct scan_case {
  std::string group;
  wf::scan_op op = wf::scan_op::sum;
  wf::dtype type = wf::dtype::float32;
  int64_t outer = 1;
  int64_t length = 1;
  int64_t inner = 1;
  bool exclusive = false;
  bool reverse = false;
  std::vector<int64_t> offsets = {};  // If any, they cut the middle axis, and `outer` is 1.
  std::string label = {};
};

// Views the array as (length, outer, inner), since segments divide axis 0.
template <class View, class Byte>
View view_of(const scan_case& work, Byte* data) {
  return View(data, work.type, {work.length, work.outer, work.inner},
              {work.inner, work.length * work.inner, 1});
}

void run(const scan_case& work) {
  wf::scan_options options{.axis = 0, .exclusive = work.exclusive, .reverse = work.reverse};
  if (!work.offsets.empty()) options.offsets = wf::input_view(work.offsets);
  wf::scan(work.op, view_of<wf::input_view>(work, random_values(work.type)),
           view_of<wf::output_view>(work, output_memory()), options);
}

// Whether results at random places have the bits of the reduction of their prefixes.
bool is_right(const scan_case& work) {
  const int bytes = size_of(work.type);
  std::mt19937_64 random(1);
  for (int64_t budget = work.length; budget > 0;) {
    const auto index = static_cast<int64_t>(random() % (work.outer * work.length * work.inner));
    const int64_t i = index / work.inner % work.length;
    const auto next = std::ranges::upper_bound(work.offsets, i);
    const auto [start, end] =
        work.offsets.empty() ? std::pair(int64_t{0}, work.length) : std::pair(next[-1], *next);
    const int64_t count = (work.reverse ? end - i : i + 1 - start) - (work.exclusive ? 1 : 0);
    const int64_t first = index + ((work.reverse ? end - 1 : start) - i) * work.inner;
    const wf::input_view prefix(random_values(work.type) + first * bytes, work.type, {count},
                                {work.reverse ? -work.inner : work.inner});
    std::uint64_t expected = 0;
    const wf::output_view result(&expected, work.type, {});
    wf::reduce(reduction_of(work.op), {&prefix, 1}, {&result, 1});
    if (std::memcmp(&expected, output_memory() + index * bytes, bytes) != 0) return false;
    budget -= std::max(count, work.length / 64 + 1);
  }
  return true;
}

void measure(report& out, const scan_case& work) {
  const int64_t count = work.outer * work.length * work.inner;
  const int64_t bytes = count * size_of(work.type);
  for (const int threads : thread_counts()) {
    row measured{.group = fmt::format("{}, {} thread{}", work.group, threads, threads > 1 ? "s" : ""),
                 .op = std::string(name(work.op)),
                 .dtype = std::string(name(work.type)),
                 .shape = fmt::format("({}, {}, {}){}{}", work.outer, work.length, work.inner,
                                      work.label.empty() ? "" : " ", work.label),
                 .peer = work.group == "flat scan" ? "std::inclusive_scan" : ""};
    if (!out.wants(measured)) continue;
    wf::set_thread_count(threads);
    const std::byte* values = random_values(work.type);
    const auto* floats = reinterpret_cast<const float*>(values);
    const auto peer = [&] {
      std::inclusive_scan(floats, floats + count, reinterpret_cast<float*>(output_memory()));
    };
    double copying = HUGE_VAL;
    double peer_seconds = HUGE_VAL;
    measured.seconds = HUGE_VAL;
    for (int round = 0; round < (out.quick() ? 2 : 5); ++round) {
      if (!measured.peer.empty())
        measured.peer_seconds = peer_seconds = std::min(peer_seconds, seconds_of(peer));
      copying = std::min(copying, seconds_to_copy(output_memory(), values, bytes, threads));
      measured.seconds = std::min(measured.seconds, seconds_of([&] { run(work); }));
    }
    measured.bytes = static_cast<double>(2 * bytes + std::ssize(work.offsets) * 8);
    measured.ceiling = static_cast<double>(2 * bytes) / copying;
    measured.correct = is_right(work);
    out.add(measured);
  }
  wf::set_thread_count(0);
}

void segments(report& out, int64_t floats) {
  std::mt19937 random(1);
  const auto measure_segments = [&](const char* label, int64_t features, const length_source& next_length) {
    const int64_t length = floats / features;
    scan_case work{.group = "scanned segments",
                   .length = length,
                   .inner = features,
                   .offsets = draw_offsets(length, next_length),
                   .label = label};
    measure(out, work);
  };
  const length_source power_law = power_law_lengths(random);
  measure_segments("of 4", 1, [](int64_t /*start*/) { return 4; });
  measure_segments("of 32", 1, [](int64_t /*start*/) { return 32; });
  measure_segments("power law", 1, power_law);
  measure_segments("one giant", 1, [&](int64_t start) { return start == 256 ? floats / 2 : 256; });
  measure_segments("power law", 64, power_law);
}

void scans(report& out) {
  measure(out, {.group = "flat scan", .length = input_bytes / 4});
  const int64_t bytes = input_bytes / (out.quick() ? 4 : 1);
  const int64_t floats = bytes / 4;
  measure(out, {.group = "other scans", .length = floats, .exclusive = true, .label = "exclusive"});
  measure(out, {.group = "other scans", .length = floats, .reverse = true, .label = "reverse"});
  measure(out, {.group = "other scans", .op = wf::scan_op::max, .length = floats});
  for (const int64_t length : out.quick()
                                  ? std::vector<int64_t>{2, 5, 33, 4096}
                                  : std::vector<int64_t>{2, 3, 5, 8, 16, 33, 100, 1000, 4096, 1 << 20}) {
    measure(out, {.group = "scanned rows", .outer = floats / length, .length = length});
    measure(out, {.group = "scanned columns", .length = floats / length, .inner = length});
  }
  segments(out, floats);
  for (const wf::dtype type : {wf::dtype::float64, wf::dtype::bfloat16, wf::dtype::int32, wf::dtype::int64})
    measure(out, {.group = "other scans", .type = type, .length = bytes / size_of(type)});
}

const suite scans_suite("cpu-scans", scans);

}  // namespace
}  // namespace bench::cpu
