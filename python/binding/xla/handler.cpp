// The custom call through which JAX runs every operation.
#include <array>
#include <exception>
#include <span>
#include <string_view>

#include "binding/operations/operations.hpp"
#include "binding/xla/call.hpp"

namespace warpfold::python {
namespace {

std::optional<int> axis_of(const xla_call& call) {
  const std::optional<std::int64_t> axis = call.integer("axis");
  return axis ? std::optional(static_cast<int>(*axis)) : std::nullopt;
}

void run_reduction(xla_call& call, reduction op) {
  reduce_options options;
  options.axes = axis_list();
  const std::int64_t reduced = call.integer("axis_bits").value();
  for (int axis = 0; axis < max_rank; ++axis) {
    if (((reduced >> axis) & 1) != 0) options.axes.push_back(axis);
  }
  options.offsets = call.optional_operand("offsets");
  options.where = call.optional_operand("where");
  options.skip_nan = call.flag("skip_nan");
  options.exact = call.flag("exact");
  options.correction = call.real("correction").value_or(0);
  options.ord = call.real("ord").value_or(2);
  options.by = call.optional_operand("by");
  if (const auto order = call.optional_operand("order"))
    options.groups = {*order, call.operand("group_offsets")};
  options.begins = call.optional_operand("begins");
  options.ends = call.optional_operand("ends");
  options.weights = call.optional_operand("weights");
  options.empty = call.any_number("empty");
  const std::array inputs = {call.operand("x"), call.operand(input_count(op) == 2 ? "y" : "x")};
  const std::array outputs = {call.result(0), call.result(output_count(op) - 1)};
  call.run(options, [&] {
    warpfold::reduce(op, std::span(inputs).first(input_count(op)), std::span(outputs).first(output_count(op)),
                     options);
  });
}

void run_scan(xla_call& call, scan_op op) {
  scan_options options = {.axis = axis_of(call),
                          .offsets = call.optional_operand("offsets"),
                          .keys = call.optional_operand("keys"),
                          .exclusive = call.flag("exclusive"),
                          .reverse = call.flag("reverse"),
                          .include_initial = call.flag("include_initial")};
  call.run(options, [&] { warpfold::scan(op, call.operand("x"), call.result(0), options); });
}

void run_recurrence(xla_call& call) {
  const auto array_or_number_of = [&](std::string_view role,
                                      std::string_view number_name) -> std::optional<array_or_number> {
    if (const auto array = call.optional_operand(role)) return *array;
    return call.real(number_name);
  };
  const array_or_number a = array_or_number_of("a", "a_value").value();
  recurrence_options options = {.axis = axis_of(call),
                                .offsets = call.optional_operand("offsets"),
                                .initial = array_or_number_of("initial", "initial_value"),
                                .reverse = call.flag("reverse")};
  call.run(options, [&] { linear_recurrence(a, call.operand("b"), call.result(0), options); });
}

void run_softmax(xla_call& call, bool is_log, bool is_backward) {
  softmax_options options = {.axis = axis_of(call).value(), .where = call.optional_operand("where")};
  call.run(options, [&] {
    if (!is_backward)
      return (is_log ? log_softmax : warpfold::softmax)(call.operand("x"), call.result(0), options);
    (is_log ? log_softmax_backward : warpfold::softmax_backward)(
        call.operand("grad_output"), call.operand("output"), call.result(0), options);
  });
}

void run_norm(xla_call& call, bool centres, bool is_backward) {
  norm_options options = {call.optional_operand("weight"), call.optional_operand("bias"), call.real("eps")};
  call.run(options, [&] {
    if (!is_backward) return (centres ? layer_norm : rms_norm)(call.operand("x"), call.result(0), options);
    norm_gradients gradients = {call.result(0)};
    if (options.weight) gradients.weight = call.result(1);
    if (options.bias) gradients.bias = call.result(options.weight ? 2 : 1);
    (centres ? layer_norm_backward : rms_norm_backward)(call.operand("grad_output"), call.operand("x"),
                                                        gradients, options);
  });
}

void run_cross_entropy(xla_call& call, bool is_backward) {
  const input_view logits = call.operand("logits");
  const input_view targets = call.operand("targets");
  cross_entropy_options options = {call.integer("ignore_index").value()};
  call.run(options, [&] {
    if (!is_backward) return warpfold::cross_entropy(logits, targets, call.result(0), options);
    warpfold::cross_entropy_backward(call.operand("grad_output"), logits, targets, call.result(0), options);
  });
}

void run_matmul(xla_call& call) {
  matmul_options options;
  call.run(options, [&] { matmul(call.operand("a"), call.operand("b"), call.result(0), options); });
}

void run_group(xla_call& call) {
  group_options options = {.counts = call.result(2)};
  call.run(options,
           [&] { warpfold::group(call.operand("labels"), call.result(0), call.result(1), options); });
}

void run_bins(xla_call& call) {
  const std::optional<input_view> edges = call.optional_operand("edges");
  bin_options options = {.weights = call.optional_operand("weights"), .exact = call.flag("exact")};
  call.run(options, [&] {
    if (edges) return warpfold::histogram(call.operand("x"), *edges, call.result(0), options);
    warpfold::bincount(call.operand("labels"), call.result(0), options);
  });
}

void run_formula(const xla_call& call, detail::formula chosen) {
  detail::elementwise(chosen,
                      {call.optional_operand("x"), call.optional_operand("y"), call.operand("scale"),
                       call.optional_operand("where")},
                      call.result(0), call.stream());
}

void run_operation(xla_call& call) {
  const std::string_view operation = call.text("operation");
  for (const reduction op : all_reductions) {
    if (name(op) == operation) return run_reduction(call, op);
  }
  for (const scan_op op : all_scans) {
    if (name(op) == operation) return run_scan(call, op);
  }
  const bool is_backward = operation.ends_with("_backward");
  const std::string_view forward = operation.substr(0, operation.find("_backward"));
  if (forward.ends_with("softmax")) return run_softmax(call, forward == "log_softmax", is_backward);
  if (forward.ends_with("_norm")) return run_norm(call, forward == "layer_norm", is_backward);
  if (forward == "cross_entropy") return run_cross_entropy(call, is_backward);
  if (operation == "linear_recurrence") return run_recurrence(call);
  if (operation == "matmul") return run_matmul(call);
  if (operation == "group") return run_group(call);
  if (operation == "bincount" || operation == "histogram") return run_bins(call);
  for (const detail::formula chosen : detail::all_formulas) {
    if (name(chosen) == call.text("formula")) return run_formula(call, chosen);
  }
  detail::fail(status::invalid_argument, "this release of warpfold has no operation ", operation);
}

xla::error_code to_xla(status code) {
  switch (code) {
    case status::invalid_argument:
    case status::invalid_axis:
    case status::unsupported_type: return xla::error_code::invalid_argument;
    case status::out_of_memory: return xla::error_code::resource_exhausted;
    case status::no_device:
    case status::device_error:
    case status::internal_error: break;
  }
  return xla::error_code::internal;
}

// Versions with one major number only add to the ends of structs, so the handler suits any minor number. The
// oldest runtimes, of version 0.1, do not pass their table with this request.
void describe_handler(const xla::api* runtime, xla::metadata& answer) {
  answer.api_version = {
      {sizeof(xla::version)}, 0, runtime != nullptr ? runtime->api_version.minor_number : 1};
  answer.traits = 0;
}

template <device_kind Kind>
xla::error* handle(const xla::call_frame* frame) noexcept {
  if (const xla::extension* const request = frame->start.extensions;
      request != nullptr && request->type == xla::extension::metadata_type) {
    describe_handler(frame->runtime, *reinterpret_cast<const xla::metadata_request*>(request)->answer);
    return nullptr;
  }
  const auto report = [&](const char* message, xla::error_code code) {
    xla::create_error_arguments arguments = {{sizeof(arguments)}, message, code};
    return frame->runtime->create_error(&arguments);
  };
  try {
    xla_call call(*frame, Kind);
    run_operation(call);
    return nullptr;
  } catch (const xla_failure& failure) {
    return failure.error;
  } catch (const error& fault) {
    return report(fault.what(), to_xla(fault.code()));
  } catch (const std::exception& fault) {
    return report(fault.what(), xla::error_code::internal);
  }
}

nb::capsule xla_handler(bool is_cuda) {
  return {reinterpret_cast<void*>(is_cuda ? handle<device_kind::cuda> : handle<device_kind::cpu>)};
}

}  // namespace

void define_xla_handler(nb::module_& module) { module.def("xla_handler", xla_handler, nb::arg("is_cuda")); }

}  // namespace warpfold::python
