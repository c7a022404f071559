// Checking and timing rungs.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "ladder/harness/check.hpp"
#include "ladder/harness/machine.hpp"
#include "ladder/harness/profile.hpp"
#include "ladder/harness/runner.hpp"

namespace ladder {

struct measurement {
  duration time;     // Of one call: the median.
  double bandwidth;  // Bytes a second.
  std::optional<int> registers;
  verdict accuracy;  // The worst of the repeats.
  bool exact_on_integers;
  bool repeatable;
  std::optional<std::int64_t> lost_updates;  // For a rung that races.

  [[nodiscard]] bool is_right() const { return accuracy.within && exact_on_integers; }
};

struct row {
  rung step;
  std::optional<measurement> measured = std::nullopt;
  std::string why_not = {};
  std::optional<counters> profile = std::nullopt;
  std::string advice = {};  // For a user's kernel that failed.

  // Why there is no measurement.
  [[nodiscard]] std::string remark() const { return (advice.empty() ? "not run: " : "FAILED: ") + why_not; }
};

// One input, on one machine.
class bench {
 public:
  // Throws unless the values are finite, and too small for any sum of them to overflow.
  bench(machine host, std::vector<float> values, std::uint64_t seed);

  row measure(const rung& step);
  // The last result of one call, with no check or timing. Throws `unavailable` or `kernel_fault`.
  float run_once(const rung& step);

 private:
  const sample& input_for(const rung& step);
  measurement examine(runner& subject, const rung& step, const sample& input);

  machine host_;
  std::uint64_t seed_;
  sample input_;
  std::optional<sample> halves_;
  std::optional<sample> integers_;
};

// All that a run of the ladder found.
struct findings {
  std::string input_text;
  std::int64_t count;
  machine host;
  std::vector<row> rows = {};
  double cpu_ceiling = 0;  // SAXPY's bytes a second, where a rung ran on that device.
  double gpu_ceiling = 0;
  std::vector<std::string> notes = {};

  void measure_ceilings();
  // Throws, naming them, if any rungs gave a wrong answer that should not, or if a user's kernel was not
  // measured.
  void require_right() const;
};

}  // namespace ladder
