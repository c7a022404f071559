// The segment lengths that the CPU's suites draw.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <functional>
#include <random>
#include <vector>

namespace bench::cpu {

// The length of the segment that begins at `start`.
using length_source = std::function<std::int64_t(std::int64_t start)>;

// Offsets from 0 to `total`. The last segment is cut short to end there.
inline std::vector<std::int64_t> draw_offsets(std::int64_t total, const length_source& next_length) {
  std::vector<std::int64_t> offsets = {0};
  for (std::int64_t end = 0; end < total;) offsets.push_back(end = std::min(end + next_length(end), total));
  return offsets;
}

// Lengths with a Pareto tail of exponent 1.1, drawn from `random`, which must outlive the result.
inline length_source power_law_lengths(std::mt19937& random) {
  return [&random](std::int64_t /*start*/) {
    return static_cast<std::int64_t>(std::pow(std::uniform_real_distribution(1e-9, 1.0)(random), -1 / 1.1));
  };
}

}  // namespace bench::cpu
