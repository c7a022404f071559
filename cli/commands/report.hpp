#pragma once

#include <optional>
#include <string>
#include <vector>
#include <warpfold/warpfold.hpp>

#include "commands/groups.hpp"
#include "io/output_file.hpp"
#include "table/layout.hpp"

namespace warpfold::cli {

struct report_request {
  std::optional<std::string> out;
  bool json = false;
  bool csv = false;  // Only for results with names.
};

// Where a result goes. Make it before the work, so that a path that cannot be written fails at once.
class report {
 public:
  explicit report(const report_request& request);

  // `result` is on the CPU, packed in row-major order.
  void deliver(const input_view& result, device_id computed_on);

  // For a result of `--by`: one value for each of `outputs`, then for each key, then for each of `columns`.
  void deliver(const input_view& result, device_id computed_on, const groups& grouping,
               const std::vector<std::string>& outputs, const std::vector<table::column>& columns);

 private:
  std::optional<output_file> file_;
  bool json_;
  bool csv_;
};

}  // namespace warpfold::cli
