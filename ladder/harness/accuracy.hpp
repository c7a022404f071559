// The error of each way to sum, against the exact sum.
#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "ladder/harness/machine.hpp"

namespace ladder {

// Every C++ rung that sums.
std::vector<rung> summing_rungs();

struct sum_error {
  double relative = 0;
  double absolute = 0;
};

class error_survey {
 public:
  explicit error_survey(const machine& host);

  // One for each method. A GPU's are left out where there is none.
  [[nodiscard]] std::vector<std::string> names() const;
  // Each method's errors, as root mean squares over `input(0)` to `input(inputs - 1)`.
  [[nodiscard]] std::vector<sum_error> errors(int inputs,
                                              const std::function<std::vector<float>(int)>& input) const;

 private:
  struct method {
    std::string name;
    std::function<double(std::span<const float>)> sum;
    bool reads_float16 = false;  // Its error is then against the exact sum of the rounded values.
  };

  std::vector<method> methods_;
};

}  // namespace ladder
