// `warpfold sum` and the other reductions.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>
#include <warpfold/warpfold.hpp>

#include "arrays/staging.hpp"
#include "commands/inputs.hpp"
#include "commands/report.hpp"

namespace warpfold::cli {

struct reduce_request {
  reduction op{};
  std::vector<std::string> inputs;  // For dot, the first operand's files and then the second's.
  input_request format;
  std::optional<std::string> offsets;
  std::optional<std::string> where;
  reduce_options options;  // Without the arrays, which come from the files above.
  std::optional<dtype> result_type;
  bool keepdims = false;
  std::optional<std::int64_t> memory;  // The most bytes of input to hold at a time.
  device_request where_to_run;
  report_request how_to_report;
};

class data_set;

// The result on the CPU, packed in row-major order. The first takes inputs and offsets that are open already.
host_array reduce_set(const reduce_request& request, const data_set& data,
                      const std::optional<host_array>& offsets, staging& stage);
host_array reduce_files(const reduce_request& request, staging& stage);

void run_reduce(const reduce_request& request);

}  // namespace warpfold::cli
