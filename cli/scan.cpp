#include "scan.hpp"

#include "io/npy.hpp"
#include "offsets.hpp"

namespace warpfold::cli {

void run_scan(const scan_request& request) {
  report destination(request.how_to_report);
  staging stage(request.where_to_run);

  const input_view input = stage.place(read_npy(request.input));
  scan_options options = request.options;
  if (request.offsets) options.offsets = stage.place(read_offsets(*request.offsets, input));
  if (request.keys) options.keys = stage.place(read_npy(*request.keys));

  const dtype type = request.result_type.value_or(result_dtype(request.op, input.dtype()));
  const host_array result =
      stage.collect(type, scan_shape(input.shape(), options),
                    [&](const output_view& output) { scan(request.op, input, output, options); });
  destination.deliver(result.values, stage.device());
}

}  // namespace warpfold::cli
