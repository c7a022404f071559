#include "commands/select.hpp"

#include <cstdint>
#include <functional>

#include "io/npy.hpp"

namespace warpfold::cli {
namespace {

// `compact` writes as many results as fit and returns how many there are in all. A first call with an empty
// output finds that count, so that a sparse result takes little memory.
host_array collect_all(const staging& stage, dtype type,
                       const std::function<std::int64_t(const output_view&)>& compact) {
  const std::int64_t length = compact({nullptr, type, {0}, stage.device()});
  return stage.collect(type, {length}, compact);
}

}  // namespace

void run_select(const select_request& request) {
  report destination(request.how_to_report);
  staging stage(request.where_to_run);
  const input_view input = stage.place(read_npy(request.input));
  const input_view mask = stage.place(read_npy(request.mask));
  const host_array result = collect_all(
      stage, input.dtype(), [&](const output_view& output) { return select(input, mask, output); });
  destination.deliver(result.values, stage.device());
}

void run_run_offsets(const run_offsets_request& request) {
  report destination(request.how_to_report);
  staging stage(request.where_to_run);
  const input_view keys = stage.place(read_npy(request.keys));
  const host_array result = collect_all(
      stage, request.result_type, [&](const output_view& offsets) { return run_offsets(keys, offsets) + 1; });
  destination.deliver(result.values, stage.device());
}

}  // namespace warpfold::cli
