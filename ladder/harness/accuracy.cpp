#include "ladder/harness/accuracy.hpp"

#include <cmath>
#include <numeric>
#include <warpfold/warpfold.hpp>

#include "ladder/harness/inputs.hpp"
#include "ladder/harness/runner.hpp"

namespace ladder {
namespace {

using warpfold::float16;

template <class Accumulator>
double sequential(std::span<const float> values) {
  return std::accumulate(values.begin(), values.end(), Accumulator{0});
}

// A float32 add has so many spare digits that rounding it again gives what a float16 add would.
double sequential_in_float16(std::span<const float> values) {
  float sum = 0;
  for (const float value : values) sum = static_cast<float>(float16(sum + value));
  return sum;
}

double float16_by_tree(std::span<const float> values) {
  return warpfold::sum.as<float>(std::vector<float16>(values.begin(), values.end()));
}

double exact_sum(std::span<const float> values) { return warpfold::sum.as<double>(values, {.exact = true}); }

sum_error error_of(double result, double truth) {
  if (result == truth) return {};
  if (!std::isfinite(result)) return {INFINITY, INFINITY};
  return {.relative = std::abs((result - truth) / truth), .absolute = std::abs(result - truth)};
}

}  // namespace

std::vector<rung> summing_rungs() {
  std::vector<rung> steps = choose_rungs("cuda,cpu");
  std::erase_if(steps, [](const rung& step) { return step.races; });
  return steps;
}

error_survey::error_survey(const machine& host) {
  for (const rung& step : summing_rungs()) {
    if (step.on_gpu() && !host.gpu) continue;
    const auto sum = [step](std::span<const float> values) {
      const std::unique_ptr<runner> subject = runner_for(step);
      subject->load(values, 0);
      return subject->run()[0];
    };
    methods_.push_back({std::string(step.name), sum});
  }
  methods_.push_back({"cpu-sequential in float64", sequential<double>});
  methods_.push_back({"float16: sequential in float16", sequential_in_float16, true});
  methods_.push_back({"float16: sequential in float32", sequential<float>, true});
  methods_.push_back({"float16: warpfold in float32", float16_by_tree, true});
}

std::vector<std::string> error_survey::names() const {
  std::vector<std::string> found;
  found.reserve(methods_.size());
  for (const method& way : methods_) found.push_back(way.name);
  return found;
}

std::vector<sum_error> error_survey::errors(int inputs,
                                            const std::function<std::vector<float>(int)>& input) const {
  std::vector<sum_error> found(methods_.size());
  for (int trial = 0; trial < inputs; ++trial) {
    const std::vector<float> singles = input(trial);
    const std::vector<float> halves = rounded_to_float16(singles);
    const double truths[] = {exact_sum(singles), exact_sum(halves)};
    for (std::size_t i = 0; i < methods_.size(); ++i) {
      const bool narrow = methods_[i].reads_float16;
      const sum_error error = error_of(methods_[i].sum(narrow ? halves : singles), truths[narrow ? 1 : 0]);
      found[i].relative = std::hypot(found[i].relative, error.relative / std::sqrt(inputs));
      found[i].absolute = std::hypot(found[i].absolute, error.absolute / std::sqrt(inputs));
    }
  }
  return found;
}

}  // namespace ladder
