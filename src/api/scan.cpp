// wf_scan: checks every argument, plans, and hands the plan to the back end of the arrays' device.
#include <cstdint>

#include "api/checks/argument_names.hpp"
#include "api/checks/arguments.hpp"
#include "api/checks/offsets.hpp"
#include "api/checks/overlap.hpp"
#include "api/checks/result_type.hpp"
#include "api/complex.hpp"
#include "api/guard.hpp"
#include "api/workspace.hpp"
#include "cpu/backend.hpp"
#include "cuda/backend.hpp"
#include "plan/scan_plan.hpp"

namespace warpfold::detail {
namespace {

void read_flags(scan_options& options, std::uint64_t flags) {
  if ((flags & ~std::uint64_t{WF_EXCLUSIVE | WF_REVERSE | WF_INCLUDE_INITIAL}) != 0) {
    fail(status::invalid_argument, "options.flags has an unknown bit in ", flags,
         "; use WF_EXCLUSIVE, WF_REVERSE, WF_INCLUDE_INITIAL or 0");
  }
  options.exclusive = (flags & WF_EXCLUSIVE) != 0;
  options.reverse = (flags & WF_REVERSE) != 0;
  options.include_initial = (flags & WF_INCLUDE_INITIAL) != 0;
}

void require_compatible(const scan_options& options) {
  if (options.offsets && options.keys)
    fail(status::invalid_argument, "offsets and keys are both given; cut the segments with one of them");
  if (!options.include_initial) return;
  if (options.exclusive) {
    fail(status::invalid_argument,
         "include_initial and exclusive are both set; choose the first to keep the last value too");
  }
  if (options.offsets || options.keys) {
    fail(status::invalid_argument, "include_initial has no room for the start of each segment of ",
         options.offsets ? "offsets" : "keys", "; use exclusive");
  }
}

void read_options(scan_options& options, const wf_scan_options& given, const input_view& input) {
  read_flags(options, given.flags);
  options.stream = given.stream;
  options.workspace = given.workspace;
  options.dry_run = given.dry_run;
  if (given.axis != nullptr) options.axis = *given.axis;
  if (given.offsets != nullptr)
    options.offsets.emplace(checked_beside(input, *given.offsets, "offsets", given.stream));
  if (given.keys != nullptr) options.keys.emplace(checked_beside(input, *given.keys, "keys", given.stream));
  require_compatible(options);

  const std::int64_t length = input.shape()[scanned_axis(options, input.rank())];
  if (options.offsets) require_offsets(*options.offsets, length);
  if (options.keys && options.keys->shape() != extents{length}) {
    fail(status::invalid_argument, "keys have shape ", to_string(options.keys->shape()),
         "; give one axis of ", length, ", a key for each index of axis 0");
  }
}

void require_output(scan_op op, const input_view& input, const input_view& output,
                    const scan_options& options) {
  require_result_type(reduction_of(op), name(op), input.dtype(), output.dtype());
  if (op == scan_op::prod && is_complex(input.dtype()) && output.dtype() != input.dtype()) {
    fail(status::unsupported_type, roles().outputs[0], " is ", name(output.dtype()), ", but ", name(op),
         " of ", name(input.dtype()), " keeps that type; convert the input first");
  }
  const extents shape = scan_shape(input.shape(), options);
  require_output_shape(output, shape);
  require_distinct_elements(output, roles().outputs[0]);
  require_apart_or_in_place(output, roles().outputs[0], input, roles().inputs[0]);
  if (options.offsets) require_apart(output, roles().outputs[0], *options.offsets, "offsets");
  if (options.keys) require_apart(output, roles().outputs[0], *options.keys, "keys");
}

void run(scan_op op, const input_view& input, const output_view& output, const scan_options& options) {
  const scan_plan plan = plan_scan(op, input, output, options);
  if (plan.device.kind == device_kind::cuda) return gpu::scan(plan);
  if (skips_cpu_run(plan.launch, plan.shape)) return;
  is_complex(plan.input_type) ? cpu::scan_complex_products(plan) : cpu::scan(plan);
}

// The extra slice gets the identity from an exclusive scan of itself, whatever it holds.
void run_with_initial(scan_op op, const input_view& input, const output_view& output,
                      const scan_options& options) {
  const int axis = scanned_axis(options, input.rank());
  const std::int64_t length = input.shape()[axis];
  const std::int64_t first = options.reverse ? 0 : 1;
  const std::int64_t extra = options.reverse ? length : 0;
  const output_view initial = output.slice(axis, extra, extra + 1);
  scan_options part = options;
  part.include_initial = false;
  if (length > 0) {
    run(op, input, output.slice(axis, first, first + length), part);
    if (options.dry_run != nullptr) return;  // A scan of length 1 needs no workspace.
  }
  part.exclusive = true;
  run(op, initial, initial, part);
}

void scan(scan_op op, const input_view& input, const output_view& output, const wf_scan_options& given) {
  scan_options options;
  read_options(options, given, input);
  require_output(op, input, output, options);
  const launch_options launch = launch_options_of(given);
  require_workspace(launch, input.device(), input, output, options.offsets, options.keys);
  if (output.size() == 0) return write_empty_plan(launch);
  const auto run_whole = options.include_initial ? run_with_initial : run;
  if (!is_complex(input.dtype()) || op != scan_op::sum) return run_whole(op, input, output, options);
  options.axis = scanned_axis(options, input.rank());
  run_whole(op, parts_of(input), parts_of(output), options);
}

}  // namespace
}  // namespace warpfold::detail

wf_status wf_scan(wf_scan_op op, const wf_array* input, const wf_array* output,
                  const wf_scan_options* options) {
  using namespace warpfold::detail;
  return guarded([&] {
    require_pointer(input, "input");
    require_pointer(output, "output");
    const wf_scan_options given = checked_options(options);
    const warpfold::input_view values = checked_real_or_complex(*input, roles().inputs[0], given.stream);
    const warpfold::output_view results = checked_real_or_complex(*output, roles().outputs[0], given.stream);
    require_device_of_input(results.device(), roles().outputs[0], values);
    scan(static_cast<warpfold::scan_op>(op), values, results, given);
  });
}
