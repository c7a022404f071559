// `warpfold select` and `warpfold run_offsets`.
#pragma once

#include <string>
#include <warpfold/warpfold.hpp>

#include "arrays/staging.hpp"
#include "commands/report.hpp"

namespace warpfold::cli {

struct select_request {
  std::string input;
  std::string mask;
  device_request where_to_run;
  report_request how_to_report;
};

struct run_offsets_request {
  std::string keys;
  dtype result_type = dtype::int64;
  device_request where_to_run;
  report_request how_to_report;
};

void run_select(const select_request& request);
void run_run_offsets(const run_offsets_request& request);

}  // namespace warpfold::cli
