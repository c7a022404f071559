// wf_reduce: checks every argument, plans, and hands the plan to the back end of the arrays' device.
#include <array>
#include <bit>
#include <cstdint>
#include <optional>
#include <span>

#include "api/checks/argument_names.hpp"
#include "api/checks/arguments.hpp"
#include "api/checks/numbers.hpp"
#include "api/checks/overlap.hpp"
#include "api/checks/reduce_arguments.hpp"
#include "api/checks/result_type.hpp"
#include "api/complex.hpp"
#include "api/guard.hpp"
#include "api/run_reduction.hpp"
#include "plan/reduction_plan.hpp"

namespace warpfold::detail {
namespace {

void require_count(reduction op, const wf_array* arrays, std::int32_t count, int wanted,
                   std::string_view role) {
  require_pointer(arrays, role);
  if (count != wanted)
    fail(status::invalid_argument, role, " number ", count, ", but ", name(op), " takes ", wanted);
}

// It also takes the number of groups from the output, if the caller left that out.
void require_result_shape(const input_view& input, const output_view& output, reduce_options& options) {
  if (options.by && !options.group_count) {
    const int first_reduced = std::countr_zero(reduced_axes(options, input.rank()));
    options.group_count = first_reduced < output.rank() ? output.shape()[first_reduced] : 0;
  }
  const extents shape = result_shape(input.shape(), options, output.rank() == input.rank());
  if (output.shape() != shape) {
    fail(status::invalid_argument, roles().outputs[0], " has shape ", to_string(output.shape()),
         ", but the result has shape ", to_string(result_shape(input.shape(), options)),
         "; use that, or keep each reduced axis as 1");
  }
}

void require_some_values(reduction op, const input_view& input, const reduce_options& options) {
  const std::uint64_t reduced = reduced_axes(options, input.rank());
  for (int axis = 0; axis < input.rank(); ++axis) {
    if (((reduced >> axis) & 1) != 0 && input.shape()[axis] == 0) {
      fail(status::invalid_argument, roles().inputs[0], " is empty along axis ", axis, ", and ", name(op),
           " of no values has no answer; give it at least one, or give empty");
    }
  }
}

// The inputs have one shape.
void reduce(reduction op, std::span<const input_view> inputs, std::span<const output_view> outputs,
            const wf_reduce_options& given) {
  const input_view& input = inputs[0];
  reduce_options options;
  read_options(options, op, given, input);
  const input_view& second = options.weights ? *options.weights : inputs.back();
  const dtype result = outputs[0].dtype();
  require_result_type(
      op, options.weights ? (op == reduction::sum ? "a weighted sum" : "a weighted mean") : name(op),
      common_dtype(input.dtype(), second.dtype()), result);
  options.exact = options.exact && is_float(real_dtype(result));  // An integer result is never rounded.
  if (options.exact && &second != &input) require_exact_pair(op, input.dtype(), second.dtype());
  require_result_shape(input, outputs[0], options);
  if (facts(op).needs_a_value && !has_parts(options) && given.empty == nullptr)
    require_some_values(op, input, options);
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    const input_view output = outputs[i];
    const std::string_view role = roles().outputs[i];
    require_device_of_input(output.device(), role, input);
    require_distinct_elements(output, role);
    for (std::size_t j = 0; j < inputs.size(); ++j) require_apart(output, role, inputs[j], roles().inputs[j]);
    for_each_array(options, [&](const input_view& array, std::string_view other) {
      require_apart(output, role, array, other);
    });
    if (i == 0) continue;
    require_twin(output, role, outputs[0], roles().first_output);
    require_apart(output, role, outputs[0], roles().first_output);
  }
  const launch_options launch = launch_options_of(given);
  require_workspace(launch, input.device(), inputs, outputs);
  for_each_array(options, [&](const input_view& array, std::string_view /*role*/) {
    require_workspace(launch, input.device(), array);
  });
  const auto empty =
      given.empty != nullptr ? std::optional(checked_empty(*given.empty, real_dtype(result))) : std::nullopt;

  if (is_complex(input.dtype()) || is_complex(second.dtype()))
    return reduce_complex(op, inputs, outputs[0], options, empty);
  run_reduction(op, inputs, outputs, options, empty);
}

void reduce_pair(const input_view& x, const input_view& y, const output_view& output,
                 const wf_reduce_options& given) {
  require_device_of_input(y.device(), roles().inputs[1], x);
  const extents shape = broadcast_shape(x.shape(), y.shape());
  checked_size(shape, "the product of the inputs");
  reduce(reduction::dot, std::array{x.broadcast_to(shape), y.broadcast_to(shape)}, {&output, 1}, given);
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
    const input_view input = checked_real_or_complex(inputs[0], roles().inputs[0], given.stream);
    const output_view output = checked_real_or_complex(outputs[0], roles().outputs[0], given.stream);
    if (input_count > 1) {
      reduce_pair(input, checked_real_or_complex(inputs[1], roles().inputs[1], given.stream), output, given);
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

wf_status wf_common_dtype(wf_dtype first, wf_dtype second, wf_dtype* common) {
  using namespace warpfold;
  return detail::guarded([&] {
    detail::require_pointer(common, "common");
    for (const wf_dtype type : {first, second})
      size_of(static_cast<dtype>(type));  // Throws for an unknown type.
    *common = static_cast<wf_dtype>(common_dtype(static_cast<dtype>(first), static_cast<dtype>(second)));
  });
}
