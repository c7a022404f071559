#include "ladder/harness/check.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <stdexcept>
#include <utility>

namespace ladder {
namespace {

using float_limits = std::numeric_limits<float>;
constexpr double roundoff = 0x1p-24;

// A float64 sum that keeps what each add rounds away.
struct running_sum {
  void add(double value) {
    const double next = high + value;
    const double taken = next - high;
    low += (high - (next - taken)) + (value - taken);
    high = next;
    magnitude += std::abs(value);
  }
  [[nodiscard]] double sum() const { return high + low; }

  double high = 0;
  double low = 0;
  double magnitude = 0;
};

}  // namespace

sample::sample(std::vector<float> data) : values(std::move(data)) {
  running_sum total;
  for (const float value : values) total.add(value);
  sum = total.sum();
  magnitude = total.magnitude;
}

bool sample::is_summable() const { return magnitude <= float_limits::max() / 2; }

void require_summable(const sample& input) {
  if (input.is_summable()) return;
  throw std::runtime_error(
      "the values hold NaN or infinity, or their sum could overflow float32, so no answer could be checked");
}

verdict judge(const sample& input, std::span<const float> results, task work, double depth) {
  const std::vector<std::int64_t> offsets = offsets_of(work, std::ssize(input.values));
  if (results.size() != (is_scan(work) ? input.values.size() : offsets.size() - 1))
    return {INFINITY, 0, false};

  // Each add scales what passes through it by at most 1 + u, and no order of n values loses more than n u.
  // The last term is the reference's own error.
  const auto count = static_cast<double>(input.values.size());
  const double growth = std::min(std::expm1(depth * roundoff), count * roundoff) + 0x1p-44;
  // A GPU's atomic adds flush subnormal operands and results to zero.
  const double flushed = 2 * count * float_limits::min();

  verdict worst = {0, 0, true};
  double largest = 0;
  const auto compare = [&](float result, double truth, double magnitude) {
    const double error = std::isnan(result) ? float_limits::infinity() : std::abs(result - truth);
    const double tolerance = growth * magnitude + roundoff * std::abs(truth) + flushed;
    worst = {std::max(worst.error, error), std::max(worst.tolerance, tolerance),
             worst.within && error <= tolerance};
    largest = std::max(largest, std::abs(truth));
  };
  if (work == task::sum) {
    compare(results[0], input.sum, input.magnitude);
  } else {
    for (std::size_t part = 0; part + 1 < offsets.size(); ++part) {
      running_sum total;
      for (std::int64_t i = offsets[part]; i < offsets[part + 1]; ++i) {
        if (is_scan(work) && work != task::inclusive_scan) compare(results[i], total.sum(), total.magnitude);
        total.add(input.values[i]);
        if (work == task::inclusive_scan) compare(results[i], total.sum(), total.magnitude);
      }
      if (work == task::row_sums) compare(results[part], total.sum(), total.magnitude);
    }
  }
  return {worst.error == 0 ? 0 : worst.error / largest, worst.tolerance / largest, worst.within};
}

}  // namespace ladder
