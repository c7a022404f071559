#include "cpu/reduction.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <random>

#include "cpu/check.hpp"
#include "cpu/rig.hpp"

namespace bench::cpu {
namespace {

namespace wf = warpfold;
using std::int64_t;

// Where one output's values lie in the packed array: `runs` runs of `length` values each.
struct value_positions {
  int64_t first;
  int64_t runs;
  int64_t run_stride;
  int64_t length;
  int64_t stride;
};

class prepared_call {
 public:
  explicit prepared_call(const reduction_case& work)
      : work_(work),
        count_(work.outer * work.length * work.inner),
        values_(random_values(work.type)),
        result_type_(result_dtype(work.op, work.type)),
        result_shape_(result_shape()),
        outputs_(wf::detail::checked_size(result_shape_, "the result")) {
    if (work.left_out != masking::where) return;
    std::minstd_rand random(1);
    mask_.resize(count_);
    for (std::uint8_t& kept : mask_) kept = random() % 4 != 0 ? 1 : 0;
  }

  [[nodiscard]] const std::byte* values() const { return values_; }
  [[nodiscard]] int64_t value_bytes() const { return count_ * size_of(work_.type) * input_count(work_.op); }
  [[nodiscard]] int64_t traffic() const {
    return value_bytes() + std::ssize(mask_) + 8 * std::ssize(work_.offsets) +
           outputs_ * size_of(result_type_);
  }

  void run() const {
    const wf::extents shape = input_shape();
    const auto input = [&](const std::byte* data) {
      return work_.transposed ? wf::input_view(data, work_.type, shape, {1, work_.inner})
                              : wf::input_view(data, work_.type, shape);
    };
    wf::reduce_options options{.skip_nan = work_.left_out == masking::skip_nan};
    if (!mask_.empty()) options.where.emplace(mask_.data(), wf::dtype::boolean, shape);
    if (!work_.offsets.empty()) {
      options.offsets.emplace(work_.offsets);
    } else if (!work_.transposed) {
      options.axes = work_.keeps_middle ? wf::axis_list{0, 2} : wf::axis_list{1};
    }
    const wf::input_view views[] = {input(values_), input(values_ + count_ * size_of(work_.type))};
    const wf_array inputs[] = {wf::detail::to_c(views[0]), wf::detail::to_c(views[1])};
    const wf::output_view output(output_memory(), result_type_, result_shape_);
    wf::detail::reduce(work_.op, std::span(inputs, input_count(work_.op)),
                       std::array{wf::detail::to_c(output)}, options);
  }

  // The first, middle and last outputs, and what they should be.
  [[nodiscard]] std::vector<int64_t> samples() const {
    return outputs_ < 3 ? std::vector{outputs_ - 1} : std::vector<int64_t>{0, outputs_ / 2, outputs_ - 1};
  }
  [[nodiscard]] double result(int64_t output) const {
    return visit_dtype(result_type_, [&]<class T>(std::type_identity<T>) {
      return wf::detail::convert<double>(reinterpret_cast<const T*>(output_memory())[output]);
    });
  }
  [[nodiscard]] double expected(int64_t output) const {
    const value_positions positions = values_of(output);
    return visit_dtype(work_.type, [&]<class T>(std::type_identity<T>) {
      const auto* x = reinterpret_cast<const T*>(values_);
      const T* y = work_.op == wf::reduction::dot ? x + count_ : x;
      const double exact = plain_reduction(work_.op, [&](const auto& visit) {
        for (int64_t run = 0; run < positions.runs; ++run) {
          for (int64_t i = 0, at = positions.first + run * positions.run_stride; i < positions.length;
               ++i, at += positions.stride) {
            if (mask_.empty() || mask_[at] != 0)
              visit(run * positions.length + i, wf::detail::convert<double>(x[at]),
                    wf::detail::convert<double>(y[at]));
          }
        }
      });
      const bool overflows = result_type_ == wf::dtype::float16 && exact > 65504;
      return overflows ? HUGE_VAL : exact;
    });
  }
  [[nodiscard]] double tolerance() const {
    switch (result_type_) {
      case wf::dtype::float16:
      case wf::dtype::bfloat16: return 1e-2;
      case wf::dtype::float32:
      case wf::dtype::complex64: return 1e-5;
      case wf::dtype::float64:
      case wf::dtype::complex128: return 1e-8;
      case wf::dtype::boolean:
      case wf::dtype::int8:
      case wf::dtype::int16:
      case wf::dtype::int32:
      case wf::dtype::int64:
      case wf::dtype::uint8:
      case wf::dtype::uint16:
      case wf::dtype::uint32:
      case wf::dtype::uint64: break;
    }
    return 0;
  }

 private:
  [[nodiscard]] wf::extents input_shape() const {
    if (work_.transposed) return {work_.inner, work_.length};
    if (!work_.offsets.empty()) return {work_.length, work_.inner};
    return {work_.outer, work_.length, work_.inner};
  }
  [[nodiscard]] wf::extents result_shape() const {
    if (work_.transposed) return {};
    if (work_.keeps_middle) return {work_.length};
    return {work_.offsets.empty() ? work_.outer : std::ssize(work_.offsets) - 1, work_.inner};
  }
  [[nodiscard]] value_positions values_of(int64_t output) const {
    const int64_t length = work_.length;
    const int64_t inner = work_.inner;
    if (work_.transposed) return {0, inner, 1, length, inner};
    if (work_.keeps_middle) return {output * inner, work_.outer, length * inner, inner, 1};
    if (work_.offsets.empty()) return {output / inner * length * inner + output % inner, 1, 0, length, inner};
    const int64_t* bounds = &work_.offsets[output / inner];
    return {bounds[0] * inner + output % inner, 1, 0, bounds[1] - bounds[0], inner};
  }

  const reduction_case& work_;
  int64_t count_;
  const std::byte* values_;
  wf::dtype result_type_;
  wf::extents result_shape_;
  int64_t outputs_;
  std::vector<std::uint8_t> mask_;
};

// Relative, or absolute for a result under 1, which may have cancelled.
double error_of(double result, double expected) {
  if (result == expected || (std::isnan(result) && std::isnan(expected))) return 0;
  const double error = std::abs(result - expected) / std::max(std::abs(expected), 1.0);
  return std::isnan(error) ? HUGE_VAL : error;
}

std::vector<row> wanted_rows(const report& out, const reduction_case& work, std::vector<int>& threads) {
  std::vector<row> rows;
  for (const int count : thread_counts()) {
    const row planned{.group = fmt::format("{}, {} thread{}", work.group, count, count > 1 ? "s" : ""),
                      .op = std::string(name(work.op)),
                      .dtype = std::string(name(work.type)),
                      .shape = fmt::format("({}, {}, {}){}{}", work.outer, work.length, work.inner,
                                           work.label.empty() ? "" : " ", work.label),
                      .peer = {}};
    if (!out.wants(planned)) continue;
    rows.push_back(planned);
    threads.push_back(count);
  }
  return rows;
}

}  // namespace

void measure(report& out, const reduction_case& work) {
  std::vector<int> threads;
  std::vector<row> rows = wanted_rows(out, work, threads);
  if (rows.empty()) return;
  const prepared_call call(work);
  const std::vector<int64_t> samples = call.samples();
  std::vector<double> expected(samples.size());
  std::ranges::transform(samples, expected.begin(), [&](int64_t output) { return call.expected(output); });

  for (std::size_t i = 0; i < rows.size(); ++i) {
    row& measured = rows[i];
    wf::set_thread_count(threads[i]);
    // The plain read and the reduction alternate, and the best time of each counts, so that a busy machine
    // affects both alike.
    double reading = HUGE_VAL;
    measured.seconds = HUGE_VAL;
    for (int round = 0; round < (out.quick() ? 3 : 7); ++round) {
      reading = std::min(reading, seconds_to_read(call.values(), call.value_bytes(), threads[i]));
      measured.seconds = std::min(measured.seconds, seconds_of([&] { call.run(); }));
    }
    measured.bytes = static_cast<double>(call.traffic());
    measured.ceiling = static_cast<double>(call.value_bytes()) / reading;
    for (std::size_t j = 0; j < samples.size(); ++j)
      measured.error = std::max(measured.error, error_of(call.result(samples[j]), expected[j]));
    measured.correct = measured.error <= call.tolerance();
    out.add(measured);
  }
  wf::set_thread_count(0);
}

}  // namespace bench::cpu
