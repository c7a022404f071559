// wf_reduce: checks every argument, plans, and hands the plan to the back end of the arrays' device.
#include <cstdint>
#include <span>

#include "api/argument_names.hpp"
#include "api/arguments.hpp"
#include "api/guard.hpp"
#include "api/overlap.hpp"
#include "api/reduce_arguments.hpp"
#include "api/result_type.hpp"
#include "api/workspace.hpp"
#include "cpu/backend.hpp"
#include "cuda/backend.hpp"
#include "plan/reduction_plan.hpp"

namespace warpfold::detail {
namespace {

void require_count(reduction op, const wf_array* arrays, std::int32_t count, int wanted,
                   std::string_view role) {
  require_pointer(arrays, role);
  if (count != wanted)
    fail(status::invalid_argument, role, " number ", count, ", but ", name(op), " takes ", wanted);
}

void require_result_shape(reduction op, const input_view& input, const output_view& output,
                          const reduce_options& options) {
  const extents shape = result_shape(input.shape(), options, output.rank() == input.rank());
  if (output.shape() != shape) {
    fail(status::invalid_argument, roles().outputs[0], " has shape ", to_string(output.shape()),
         ", but the result has shape ", to_string(result_shape(input.shape(), options)),
         "; use that, or keep each reduced axis as 1");
  }
  if (!facts(op).needs_a_value || options.offsets) return;
  const std::uint64_t reduced = reduced_axes(options, input.rank());
  for (int axis = 0; axis < input.rank(); ++axis) {
    if (((reduced >> axis) & 1) != 0 && input.shape()[axis] == 0) {
      fail(status::invalid_argument, roles().inputs[0], " is empty along axis ", axis, ", and ", name(op),
           " of no values has no answer; give it at least one");
    }
  }
}

void reduce(reduction op, std::span<const input_view> inputs, std::span<const output_view> outputs,
            const wf_reduce_options& given) {
  const input_view& input = inputs[0];
  if (inputs.size() > 1) {
    require_device_of_input(inputs[1].device(), roles().inputs[1], input);
    require_twin(inputs[1], roles().inputs[1], input, roles().first_input);
  }
  reduce_options options;
  read_options(options, op, given, input);
  require_result_type(op, name(op), input.dtype(), outputs[0].dtype());
  require_result_shape(op, input, outputs[0], options);
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    const input_view output = outputs[i];
    const std::string_view role = roles().outputs[i];
    require_device_of_input(output.device(), role, input);
    require_distinct_elements(output, role);
    for (std::size_t j = 0; j < inputs.size(); ++j) require_apart(output, role, inputs[j], roles().inputs[j]);
    if (options.where) require_apart(output, role, *options.where, "where");
    if (options.offsets) require_apart(output, role, *options.offsets, "offsets");
    if (i == 0) continue;
    require_twin(output, role, outputs[0], roles().first_output);
    require_apart(output, role, outputs[0], roles().first_output);
  }
  const launch_options launch = launch_options_of(given);
  require_workspace(launch, input.device(), inputs, outputs, options.where, options.offsets);

  if (outputs[0].size() == 0) return write_empty_plan(launch);
  options.exact = options.exact && is_float(outputs[0].dtype());  // An integer result is never rounded.
  const reduction_plan plan = plan_reduction(op, inputs, outputs, options);
  if (plan.device.kind == device_kind::cuda)
    return plan.exact ? gpu::reduce_exactly(plan) : gpu::reduce(plan);
  if (!skips_cpu_run(launch, plan.shape)) plan.exact ? cpu::reduce_exactly(plan) : cpu::reduce(plan);
}

}  // namespace
}  // namespace warpfold::detail

wf_status wf_reduce(wf_reduction reduction, const wf_array* inputs, int32_t input_count,
                    const wf_array* outputs, int32_t output_count, const wf_reduce_options* options) {
  using namespace warpfold::detail;
  using warpfold::input_view, warpfold::output_view;
  return guarded([&] {
    const auto op = static_cast<warpfold::reduction>(reduction);
    require_count(op, inputs, input_count, facts(op).inputs, "inputs");
    require_count(op, outputs, output_count, facts(op).outputs, "outputs");
    const wf_reduce_options given = checked_options(options);
    const input_view input = checked_array(inputs[0], roles().inputs[0], given.stream);
    const output_view output = checked_array(outputs[0], roles().outputs[0], given.stream);
    if (input_count > 1) {
      const input_view both[] = {input, checked_array(inputs[1], roles().inputs[1], given.stream)};
      reduce(op, both, {&output, 1}, given);
    } else if (output_count > 1) {
      const output_view both[] = {output, checked_array(outputs[1], roles().outputs[1], given.stream)};
      reduce(op, {&input, 1}, both, given);
    } else {
      reduce(op, {&input, 1}, {&output, 1}, given);
    }
  });
}

wf_status wf_reduce_dtype(wf_reduction reduction, wf_dtype input, wf_dtype* result) {
  using namespace warpfold;
  return detail::guarded([&] {
    detail::require_pointer(result, "result");
    size_of(static_cast<dtype>(input));  // Throws for an unknown type.
    *result = static_cast<wf_dtype>(
        result_dtype(static_cast<warpfold::reduction>(reduction), static_cast<dtype>(input)));
  });
}
