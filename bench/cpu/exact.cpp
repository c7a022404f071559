// Exact reductions on the CPU, beside the plain sequential loop that they would replace.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <future>
#include <optional>
#include <random>

#include "cpu/rig.hpp"
#include "report.hpp"
#include "warpfold/exact/accumulator.hpp"

namespace bench::cpu {
namespace {

namespace wf = warpfold;
using std::int64_t;

// Values of a standard normal distribution, or with exponents drawn evenly from -`max_exponent` to
// `max_exponent`.
template <class T>
void fill(std::span<T> values, int max_exponent) {
  constexpr std::size_t period = 1000003;
  std::mt19937 random(1);
  std::normal_distribution<double> normal;
  std::uniform_real_distribution<double> significand(1, 2);
  std::uniform_int_distribution exponent(-max_exponent, max_exponent);
  for (T& value : values.first(period)) {
    const double drawn = normal(random);
    value = static_cast<T>(
        max_exponent == 0 ? drawn : std::copysign(std::ldexp(significand(random), exponent(random)), drawn));
  }
  for (std::size_t i = period; i < values.size(); ++i) values[i] = values[i - period];
}

// For `var` it only sums the values and their squares.
template <wf::reduction Op, class T>
[[gnu::noinline]] void plain_loop(const T* x, const T* y, int64_t rows, int64_t length, T* results) {
  for (int64_t row = 0; row < rows; ++row, x += length, y += length) {
    T total = 0;
    T squares = 0;
    for (int64_t i = 0; i < length; ++i) {
      total += Op == wf::reduction::dot ? x[i] * y[i] : x[i];
      if (Op == wf::reduction::var) squares += x[i] * x[i];
    }
    results[row] = total + squares;
  }
}

// Adds one value at a time, and so shares no kernel with the library.
template <wf::reduction Op, class T>
T expected_result(const T* x, const T* y, int64_t length) {
  using accumulator = wf::exact_accumulator<T, wf::exact_kind_of(Op)>;
  const auto add_range = [=](int64_t first, int64_t end) {
    accumulator partial{};
    for (int64_t i = first; i < end; ++i) {
      if constexpr (Op == wf::reduction::dot) {
        partial.add(x[i], y[i]);
      } else {
        partial.add(x[i]);
      }
    }
    return partial;
  };
  constexpr int threads = 16;
  std::future<accumulator> partials[threads];
  for (int i = 0; i < threads; ++i)
    partials[i] = std::async(std::launch::async, add_range, length * i / threads, length * (i + 1) / threads);
  accumulator total{};
  for (auto& partial : partials) total.merge(partial.get());
  return total.template result<T, Op>();
}

// `length` is that of a row, or 0 for the whole array.
template <wf::reduction Op, class T>
void measure_exact(report& out, int max_exponent, int64_t length = 0) {
  const std::span values(reinterpret_cast<T*>(output_memory()), input_bytes / sizeof(T));
  const int64_t count = std::ssize(values) / input_count(Op);
  const int64_t rows = length == 0 ? 1 : count / length;
  length = count / rows;
  const T* const x = values.data();
  const T* const y = x + (Op == wf::reduction::dot ? count : 0);
  T* const results = values.data() + values.size();
  const wf::input_view inputs[] = {wf::view(x, {rows, length}), wf::view(y, {rows, length})};
  const wf::output_view output = wf::view(results, {rows});

  std::optional<T> expected;  // Of the last row.
  double looping = HUGE_VAL;
  for (const int threads : thread_counts()) {
    row measured{.group = fmt::format("exact, {} thread{}", threads, threads > 1 ? "s" : ""),
                 .op = std::string(name(Op)),
                 .dtype = std::string(name(wf::dtype_of<T>)),
                 .shape = fmt::format("({}, {}) {}", rows, length,
                                      max_exponent == 0 ? "normal" : fmt::format("2^+-{}", max_exponent)),
                 .bytes = static_cast<double>(input_bytes + rows * sizeof(T)),
                 .seconds = HUGE_VAL,
                 .peer = "a plain loop"};
    if (!out.wants(measured)) continue;
    if (!expected) {
      fill(values, max_exponent);
      expected = expected_result<Op>(x + count - length, y + count - length, length);
    }
    wf::set_thread_count(threads);
    double reading = HUGE_VAL;
    for (int round = 0; round < (out.quick() ? 3 : 7); ++round) {
      reading = std::min(reading, seconds_to_read(output_memory(), input_bytes, threads));
      if (threads == 1 || looping == HUGE_VAL)
        looping = std::min(looping, seconds_of([&] { plain_loop<Op>(x, y, rows, length, results); }));
      measured.seconds = std::min(measured.seconds, seconds_of([&] {
                                    wf::reduce(Op, std::span(inputs, input_count(Op)), {&output, 1},
                                               {.axes = {1}, .exact = true});
                                  }));
    }
    measured.peer_seconds = looping;
    measured.ceiling = input_bytes / reading;
    measured.correct = results[rows - 1] == *expected;
    measured.error = measured.correct ? 0 : std::abs(results[rows - 1] / *expected - 1);
    out.add(measured);
  }
  wf::set_thread_count(0);
}

// Products get under half the range of exponents, so that they stay finite.
template <class T>
void measure_type(report& out, int widest) {
  using enum wf::reduction;
  for (const int max_exponent : {0, 25, widest}) measure_exact<sum, T>(out, max_exponent);
  for (const int max_exponent : {0, widest / 2 - 12}) {
    measure_exact<dot, T>(out, max_exponent);
    measure_exact<var, T>(out, max_exponent);
  }
  for (const int64_t length : {1024, 64}) measure_exact<sum, T>(out, 0, length);
}

void exact(report& out) {
  const wf::device_info cpu = wf::describe(wf::device_id::cpu());
  out.note(fmt::format("{}, {}", cpu.name, cpu.target));
  measure_type<float>(out, 120);
  measure_type<double>(out, 900);
}

const suite exact_suite("cpu-exact", exact);

}  // namespace
}  // namespace bench::cpu
