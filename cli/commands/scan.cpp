#include "commands/scan.hpp"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>

#include "arrays/copy.hpp"
#include "commands/rounding.hpp"
#include "commands/table_results.hpp"
#include "io/npy.hpp"
#include "io/offsets.hpp"

namespace warpfold::cli {
namespace {

// In place of a missing value, this leaves the running result as it is and each result in its row.
double identity(scan_op op) {
  constexpr double infinity = std::numeric_limits<double>::infinity();
  if (op == scan_op::sum) return -0.0;
  if (op == scan_op::prod) return 1;
  return op == scan_op::min ? infinity : -infinity;
}

host_array scan_on(staging& stage, scan_op op, const host_array& values, dtype type,
                   const scan_options& options) {
  const input_view input = stage.place(values);
  return stage.collect(type, scan_shape(input.shape(), options),
                       [&](const output_view& output) { scan(op, input, output, options); });
}

// The minimum or maximum of values that are all missing is NaN. A second scan finds those prefixes.
host_array nan_where_all_missing(const host_array& extremes, const host_array& values,
                                 const scan_options& options, staging& stage) {
  // An empty prefix scans to 0, which is below both.
  constexpr std::uint8_t missing = 1;
  constexpr std::uint8_t present = 2;
  const writable_array flags(dtype::uint8, values.values.shape());
  std::ranges::transform(doubles_of(values.values), static_cast<std::uint8_t*>(flags.values.data()),
                         [](double value) { return std::isnan(value) ? missing : present; });
  const host_array seen = scan_on(stage, scan_op::max, flags.finished(), dtype::uint8, options);
  return replace_where(extremes.values, std::numeric_limits<double>::quiet_NaN(), [&](std::int64_t i) {
    return static_cast<const std::uint8_t*>(seen.values.data())[i] == missing;
  });
}

}  // namespace

void run_scan(const scan_request& request) {
  report destination(request.how_to_report);
  staging stage(request.where_to_run);

  const input_files files({&request.input, 1}, request.format, request.result_type);
  const host_array values = files.sources[0]->read_all();
  scan_options options = request.options;
  if (request.offsets) options.offsets = stage.place(read_offsets(*request.offsets, values.values));
  if (request.keys) options.keys = stage.place(read_npy(*request.keys));

  host_array filled = values;
  if (files.has_missing) {
    const std::span read = doubles_of(values.values);
    filled = replace_where(values.values, identity(request.op),
                           [&](std::int64_t i) { return std::isnan(read[i]); });
  }
  const dtype type = files.result_type.value_or(result_dtype(request.op, values.values.dtype()));
  host_array result = scan_on(stage, request.op, filled, type, options);
  if (request.op == scan_op::sum || request.op == scan_op::prod) {
    const auto recompute = [&](const conversion& how) {
      return scan_on(stage, request.op, how.apply(values.values), how.type, options);
    };
    const reduction op = request.op == scan_op::sum ? reduction::sum : reduction::prod;
    if (files.has_integer_column) note_rounded_integers(op, result.values, files.magnitude, recompute);
  } else if (files.has_missing) {
    result = nan_where_all_missing(result, values, options, stage);
  }
  destination.deliver(result.values, stage.device());
}

}  // namespace warpfold::cli
