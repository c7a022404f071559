// `warpfold cumulative_sum` and the other scans.
#pragma once

#include <optional>
#include <string>
#include <warpfold/warpfold.hpp>

#include "arrays/staging.hpp"
#include "commands/inputs.hpp"
#include "commands/report.hpp"

namespace warpfold::cli {

struct scan_request {
  scan_op op{};
  std::string input;
  input_request format;
  std::optional<std::string> offsets;
  std::optional<std::string> keys;
  scan_options options;  // Without the arrays, which come from the files above.
  std::optional<dtype> result_type;
  device_request where_to_run;
  report_request how_to_report;
};

void run_scan(const scan_request& request);

}  // namespace warpfold::cli
