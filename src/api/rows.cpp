// The calls on rows: the checks, the plan, and the back end of the arrays' device.
#include <array>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <optional>
#include <string_view>

#include "api/checks/argument_names.hpp"
#include "api/checks/arguments.hpp"
#include "api/checks/numbers.hpp"
#include "api/checks/result_type.hpp"
#include "api/guard.hpp"
#include "api/workspace.hpp"
#include "cpu/backend.hpp"
#include "cuda/backend.hpp"
#include "plan/row_plan.hpp"

namespace warpfold::detail {
namespace {

// The name of a backward call's output: `usual`, unless the caller has named its outputs.
std::string_view gradient_role(std::string_view usual) {
  return roles().outputs[0] == argument_names{}.outputs[0] ? usual : roles().outputs[0];
}

// Collects the arrays of one call, and checks each against those before it. Inputs come before outputs.
class row_arguments {
 public:
  row_arguments(std::string_view operation, const wf_array* input, std::string_view role,
                const launch_options& launch)
      : operation_(operation), launch_(launch) {
    views.input = &floats(input, role);
    if (views.input->rank() == 0)
      fail(status::invalid_axis, operation, " works along an axis, but ", role, " has none; give it one");
  }

  [[nodiscard]] const input_view& input() const { return *arrays_[0].view; }

  input_view& any(const wf_array* array, std::string_view role) {
    require_pointer(array, role);
    named_array& added = arrays_.at(count_++);
    added.role = role;
    added.view.emplace(count_ == 1 ? checked_array(*array, role, launch_.stream)
                                   : checked_beside(input(), *array, role, launch_.stream));
    require_workspace(launch_, input().device(), *added.view);
    return *added.view;
  }

  input_view& floats(const wf_array* array, std::string_view role) {
    input_view& view = any(array, role);
    if (!is_float(view.dtype())) {
      fail(status::unsupported_type, role, " is ", name(view.dtype()), ", but ", operation_,
           " works on floats; ", count_ == 1 ? "convert it first" : "use a float type");
    }
    return view;
  }

  // `meaning` completes "give ...".
  input_view& floats(const wf_array* array, std::string_view role, const extents& shape,
                     std::string_view meaning) {
    input_view& view = floats(array, role);
    require_shape(view, role, shape, meaning);
    return view;
  }

  // An array with an element for each of the input's. The output may lie on it.
  const input_view* like_input(const wf_array* array, std::string_view role) {
    const input_view& view = floats(array, role, input().shape(), "one value for each of the input's");
    arrays_[count_ - 1].is_like_input = true;
    return &view;
  }

  // A weight or a bias, or the gradient of one.
  input_view* along_row(const wf_array* array, std::string_view role) {
    if (array == nullptr) return nullptr;
    return &floats(array, role, {input().shape().back()}, "one value for each index of the last axis");
  }

  // Checks that the array which came last can be written.
  void require_writable() const {
    const named_array& output = arrays_[count_ - 1];
    require_distinct_elements(*output.view, output.role);
    for (int i = 0; i + 1 < count_; ++i) {
      const bool may_coincide = output.is_like_input && (i == 0 || arrays_[i].is_like_input);
      (may_coincide ? require_apart_or_in_place : require_apart)(*output.view, output.role, *arrays_[i].view,
                                                                 arrays_[i].role);
    }
  }

  void add_forward_output(const wf_array* array) {
    views.output = like_input(array, roles().outputs[0]);
    require_result_type(reduction::sum, operation_, input().dtype(), views.output->dtype());
    require_writable();
  }

  void add_gradients(const wf_array* grad_output, const wf_array* grad_input) {
    views.gradient = like_input(grad_output, "grad_output");
    views.output = like_input(grad_input, gradient_role("grad_input"));
    require_writable();
  }

  void run(row_operation operation, const row_settings& settings, int axis, bool has_results) const {
    if (!has_results) return write_empty_plan(launch_);
    const row_plan plan = plan_row_call(operation, settings, views, axis, launch_);
    if (plan.device.kind == device_kind::cuda) return gpu::run_rows(plan);
    if (launch_.dry_run == nullptr || !skips_cpu_run(launch_, plan.shape.of_input())) cpu::run_rows(plan);
  }

  static void require_shape(const input_view& view, std::string_view role, const extents& shape,
                            std::string_view meaning) {
    if (view.shape() != shape) {
      fail(status::invalid_argument, role, " has shape ", to_string(view.shape()), "; give ", meaning,
           ", in shape ", to_string(shape));
    }
  }

  row_views views;

 private:
  struct named_array {
    std::optional<input_view> view;
    std::string_view role;
    bool is_like_input = false;
  };

  std::string_view operation_;
  launch_options launch_;
  std::array<named_array, 7> arrays_;
  int count_ = 0;
};

// Without `grad_output` it is a forward call.
void run_softmax(row_operation operation, std::string_view name, std::optional<const wf_array*> grad_output,
                 const wf_array* input, const wf_array* output, const wf_softmax_options* options) {
  const wf_softmax_options given = checked_options(options);
  row_arguments call(name, input, grad_output ? "output" : roles().inputs[0], launch_options_of(given));
  const int axis = checked_axis(given.axis != nullptr ? *given.axis : -1, call.input().rank());
  if (given.where != nullptr) {
    input_view& where = call.any(given.where, "where");
    if (where.dtype() != dtype::boolean)
      fail(status::unsupported_type, "where is ", warpfold::name(where.dtype()), "; use bool");
    call.views.mask = &(where = where.broadcast_to(call.input().shape(), "where"));
  }
  grad_output ? call.add_gradients(*grad_output, output) : call.add_forward_output(output);
  call.run(operation, {}, axis, call.input().size() > 0);
}

struct norm_backward_arrays {
  const wf_array* grad_output;
  const wf_array* grad_weight;
  const wf_array* grad_bias;
};

void run_norm(bool centres, const wf_array* input, const wf_array* output,
              const std::optional<norm_backward_arrays>& backward, const wf_norm_options* options) {
  const wf_norm_options given = checked_options(options);
  row_arguments call(centres ? "layer_norm" : "rms_norm", input, roles().inputs[0], launch_options_of(given));
  const extents& shape = call.input().shape();
  const double eps = given.eps != nullptr ? *given.eps : centres ? 1e-5 : 1e-6;
  if (!std::isfinite(eps) || eps < 0) {
    std::array<char, 32> text = {};
    std::snprintf(text.data(), text.size(), "%g", eps);
    fail(status::invalid_argument, "eps is ", text.data(), "; give a finite number that is not negative");
  }
  if (!centres && given.bias != nullptr) fail(status::invalid_argument, "rms_norm has no bias; leave it out");
  const auto parameter = [&](const wf_array* array, std::string_view role) {
    input_view* const view = call.along_row(array, role);
    if (view != nullptr) *view = view->broadcast_to(shape);
    return view;
  };
  const auto column_gradient = [&](const wf_array* array, std::string_view role) {
    const input_view* const view = call.along_row(array, role);
    if (view != nullptr) call.require_writable();
    return view;
  };
  call.views.weight = parameter(given.weight, "weight");
  if (backward) {
    call.along_row(given.bias, "bias");
    call.add_gradients(backward->grad_output, output);
    call.views.weight_gradient = column_gradient(backward->grad_weight, "grad_weight");
    call.views.bias_gradient = column_gradient(backward->grad_bias, "grad_bias");
  } else {
    call.views.bias = parameter(given.bias, "bias");
    call.add_forward_output(output);
  }
  const bool sums_columns = call.views.weight_gradient != nullptr || call.views.bias_gradient != nullptr;
  call.run(backward ? row_operation::norm_backward : row_operation::norm, {centres, eps, 0}, shape.size() - 1,
           (sums_columns ? shape.back() : call.input().size()) > 0);
}

// Walks the targets from `axis` on. `rows` counts those that have been checked.
void require_targets_in_range(const input_view& targets, int axis, std::int64_t offset, std::int64_t classes,
                              std::int64_t ignore_index, std::int64_t& rows) {
  if (axis < targets.rank()) {
    for (std::int64_t i = 0; i < targets.shape()[axis]; ++i)
      require_targets_in_range(targets, axis + 1, offset + i * targets.strides()[axis], classes, ignore_index,
                               rows);
    return;
  }
  const number target = number_at_offset(targets, offset);
  if (target != ignore_index && (target < 0 || target >= classes)) {
    fail(status::invalid_argument, "the target of row ", rows, " is ", target < 0 ? "-" : "",
         static_cast<std::uint64_t>(std::abs(target)), ", but there are ", classes,
         " classes; give a class's number from 0, or ignore_index, which is ", ignore_index);
  }
  ++rows;
}

// Without `grad_output` it is a forward call.
void run_cross_entropy(std::optional<const wf_array*> grad_output, const wf_array* logits,
                       const wf_array* targets, const wf_array* output,
                       const wf_cross_entropy_options* options) {
  const wf_cross_entropy_options given = checked_options(options);
  row_arguments call("cross_entropy", logits, "logits", launch_options_of(given));
  const extents& shape = call.input().shape();
  const int axis = shape.size() - 1;
  extents rows = shape;
  rows.erase(axis);
  const auto repeat_along_row = [&](input_view& view) {
    extents strides = view.strides();
    strides.push_back(0);
    return &(view = {view.data(), view.dtype(), shape, strides, view.device()});
  };

  input_view& classes = call.any(targets, "targets");
  if (is_float(classes.dtype()) || classes.dtype() == dtype::boolean)
    fail(status::unsupported_type, "targets is ", name(classes.dtype()),
         "; give the classes' numbers, as integers");
  row_arguments::require_shape(classes, "targets", rows, "one class for each row of logits");
  if (grad_output) {
    input_view& gradient = call.floats(*grad_output, "grad_output");
    gradient = gradient.broadcast_to(rows, "grad_output");
    call.views.output = call.like_input(output, gradient_role("grad_logits"));
    call.require_writable();
    call.views.gradient = repeat_along_row(gradient);
  } else {
    input_view& losses = call.floats(output, roles().outputs[0], rows, "one loss for each row of logits");
    if (size_of(losses.dtype()) < greater(size_of(call.input().dtype()), 4)) {
      fail(status::unsupported_type, roles().outputs[0], " is ", name(losses.dtype()),
           ", but cross_entropy of ", name(call.input().dtype()), " gives ",
           call.input().dtype() == dtype::float64 ? "" : "float32 or ", "float64");
    }
    call.require_writable();
    call.views.output = repeat_along_row(losses);
  }
  const std::int64_t ignore_index = given.ignore_index != nullptr ? *given.ignore_index : -100;
  const bool has_rows = classes.size() > 0;
  if (std::int64_t checked = 0;
      has_rows && classes.device().kind == device_kind::cpu && given.dry_run == nullptr)
    require_targets_in_range(classes, 0, 0, shape.back(), ignore_index, checked);
  call.views.target = repeat_along_row(classes);
  call.run(grad_output ? row_operation::cross_entropy_backward : row_operation::cross_entropy,
           {false, 0, ignore_index}, axis, has_rows && (!grad_output || shape.back() > 0));
}

}  // namespace
}  // namespace warpfold::detail

using warpfold::detail::guarded, warpfold::detail::row_operation;

wf_status wf_softmax(const wf_array* input, const wf_array* output, const wf_softmax_options* options) {
  return guarded(
      [&] { warpfold::detail::run_softmax(row_operation::softmax, "softmax", {}, input, output, options); });
}

wf_status wf_log_softmax(const wf_array* input, const wf_array* output, const wf_softmax_options* options) {
  return guarded([&] {
    warpfold::detail::run_softmax(row_operation::log_softmax, "log_softmax", {}, input, output, options);
  });
}

wf_status wf_softmax_backward(const wf_array* grad_output, const wf_array* output, const wf_array* grad_input,
                              const wf_softmax_options* options) {
  return guarded([&] {
    warpfold::detail::run_softmax(row_operation::softmax_backward, "softmax", grad_output, output, grad_input,
                                  options);
  });
}

wf_status wf_log_softmax_backward(const wf_array* grad_output, const wf_array* output,
                                  const wf_array* grad_input, const wf_softmax_options* options) {
  return guarded([&] {
    warpfold::detail::run_softmax(row_operation::log_softmax_backward, "log_softmax", grad_output, output,
                                  grad_input, options);
  });
}

wf_status wf_rms_norm(const wf_array* input, const wf_array* output, const wf_norm_options* options) {
  return guarded([&] { warpfold::detail::run_norm(false, input, output, {}, options); });
}

wf_status wf_layer_norm(const wf_array* input, const wf_array* output, const wf_norm_options* options) {
  return guarded([&] { warpfold::detail::run_norm(true, input, output, {}, options); });
}

wf_status wf_rms_norm_backward(const wf_array* grad_output, const wf_array* input, const wf_array* grad_input,
                               const wf_array* grad_weight, const wf_norm_options* options) {
  return guarded([&] {
    warpfold::detail::run_norm(false, input, grad_input, {{grad_output, grad_weight, nullptr}}, options);
  });
}

wf_status wf_layer_norm_backward(const wf_array* grad_output, const wf_array* input,
                                 const wf_array* grad_input, const wf_array* grad_weight,
                                 const wf_array* grad_bias, const wf_norm_options* options) {
  return guarded([&] {
    warpfold::detail::run_norm(true, input, grad_input, {{grad_output, grad_weight, grad_bias}}, options);
  });
}

wf_status wf_cross_entropy(const wf_array* logits, const wf_array* targets, const wf_array* output,
                           const wf_cross_entropy_options* options) {
  return guarded([&] { warpfold::detail::run_cross_entropy({}, logits, targets, output, options); });
}

wf_status wf_cross_entropy_backward(const wf_array* grad_output, const wf_array* logits,
                                    const wf_array* targets, const wf_array* grad_logits,
                                    const wf_cross_entropy_options* options) {
  return guarded(
      [&] { warpfold::detail::run_cross_entropy(grad_output, logits, targets, grad_logits, options); });
}
