// Whether a rung's answer is right. The references share no code with any rung, or with the library.
#pragma once

#include <span>
#include <vector>

#include "ladder/harness/task.hpp"

namespace ladder {

struct sample {
  explicit sample(std::vector<float> data);

  // No order of adds can leave the range of float32.
  [[nodiscard]] bool is_summable() const;

  std::vector<float> values;
  double sum = 0;        // Compensated, in float64.
  double magnitude = 0;  // The sum of the absolute values.
};

// Throws unless `input` is summable.
void require_summable(const sample& input);

// Of several results, `error` and `tolerance` are the largest of any. Both are relative to the largest true
// result.
struct verdict {
  double error;
  double tolerance;
  bool within;  // Each result is within its own tolerance.
};

// `results` is a sum for each row or for the whole, or a prefix sum for each value. `depth` is the rung's.
verdict judge(const sample& input, std::span<const float> results, task work, double depth);

}  // namespace ladder
