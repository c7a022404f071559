// One rung, ready to be called, wherever it lives. Measuring is written once, over this interface.
#pragma once

#include <bit>
#include <cstddef>
#include <memory>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <vector>

#include "ladder/harness/catalogue.hpp"

namespace ladder {

// The rung cannot run here. That is no fault of its arithmetic, so its row gives the reason and the rest go
// on.
struct unavailable : std::runtime_error {
  using runtime_error::runtime_error;
};

// The rung's process ended in place of an answer.
struct process_ended : unavailable {
  process_ended(const std::string& text, int number) : unavailable(text), signal(number) {}

  int signal;  // 0 if it exited.
};

// Copies of the input, which calls take in turn so that none finds its values in a cache.
struct rotation {
  rotation() = default;
  rotation(std::size_t input_bytes, std::size_t least_bytes)
      : stride((input_bytes + 511) / 512 * 512), copies(std::bit_ceil((least_bytes + stride - 1) / stride)) {}

  [[nodiscard]] std::size_t bytes() const { return stride * copies; }
  // The next copy's offset, in floats.
  std::size_t advance() { return turn++ % copies * stride / sizeof(float); }

  std::size_t stride = 0;
  std::size_t copies = 0;  // A power of two.
  std::size_t turn = 0;
};

struct duration {
  double device_seconds;
  double host_seconds;  // Until the call returned.
};

class runner {
 public:
  virtual ~runner() = default;

  // Borrows `values` for the calls that follow, in a rotation of at least `rotation_bytes`.
  virtual void load(std::span<const float> values, std::size_t rotation_bytes) = 0;
  // One call's sums, or its prefix sums.
  virtual std::vector<float> run() = 0;
  // Calls back to back. A GPU starts on them `head_start` seconds late, and so need not wait for the host.
  virtual duration time(int calls, double head_start) = 0;
  // Of the kernel with the largest grid, where that can be found out.
  virtual std::optional<int> registers() { return std::nullopt; }
};

std::unique_ptr<runner> cpu_runner(const rung& step);
std::unique_ptr<runner> gpu_runner(const rung& step);
// In a process of $WARPFOLD_PYTHON, or else of python3. Any fault there is thrown as `unavailable`.
std::unique_ptr<runner> python_runner(const rung& step);

inline std::unique_ptr<runner> runner_for(const rung& step) {
  if (step.in_python()) return python_runner(step);
  return step.on_gpu() ? gpu_runner(step) : cpu_runner(step);
}

}  // namespace ladder
