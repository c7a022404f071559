#pragma once

#include <optional>
#include <string>
#include <warpfold/warpfold.hpp>

#include "io/output_file.hpp"

namespace warpfold::cli {

struct report_request {
  std::optional<std::string> out;
  bool json = false;
};

// Where a result goes. Make it before the work, so that a path that cannot be written fails at once.
class report {
 public:
  explicit report(const report_request& request);

  // `result` is on the CPU, packed in row-major order.
  void deliver(const input_view& result, device_id computed_on);

 private:
  std::optional<output_file> file_;
  bool json_;
};

}  // namespace warpfold::cli
