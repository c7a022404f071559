// `warpfold sum` and the other reductions.
#pragma once

#include <optional>
#include <string>
#include <vector>
#include <warpfold/warpfold.hpp>

#include "report.hpp"
#include "staging.hpp"

namespace warpfold::cli {

struct reduce_request {
  reduction op{};
  std::vector<std::string> inputs;
  std::optional<std::string> offsets;
  std::optional<std::string> where;
  reduce_options options;  // Without the arrays, which come from the files above.
  std::optional<dtype> result_type;
  bool keepdims = false;
  device_request where_to_run;
  report_request how_to_report;
};

void run_reduce(const reduce_request& request);

}  // namespace warpfold::cli
