// softmax, the norms and cross_entropy, and their backward calls, inline over the C interface. warpfold.h
// says what each computes. None of them waits.
#pragma once

#include <cstdint>
#include <optional>

#include "warpfold/host/abi.hpp"

namespace warpfold {

struct softmax_options {
  int axis = -1;
  std::optional<input_view> where =
      std::nullopt;        // Bools that broadcast to the input. False leaves a value out.
  void* stream = nullptr;  // A cudaStream_t on the arrays' device.
  workspace_view workspace = {};
  call_plan* dry_run = nullptr;  // If not null, the call is not run, and its plan is written here.
};

struct norm_options {
  std::optional<input_view> weight = std::nullopt;  // One float for each index of the last axis.
  std::optional<input_view> bias = std::nullopt;    // The same, for layer_norm alone.
  std::optional<double> eps = std::nullopt;         // None means 1e-6 for rms_norm and 1e-5 for layer_norm.
  void* stream = nullptr;                           // A cudaStream_t on the arrays' device.
  workspace_view workspace = {};
  call_plan* dry_run = nullptr;  // If not null, the call is not run, and its plan is written here.
};

struct cross_entropy_options {
  std::int64_t ignore_index = -100;  // A row with this target has a loss and a gradient of 0.
  void* stream = nullptr;            // A cudaStream_t on the arrays' device.
  workspace_view workspace = {};
  call_plan* dry_run = nullptr;  // If not null, the call is not run, and its plan is written here.
};

// Where a norm's backward call writes. Those that are left out are not computed.
struct norm_gradients {
  output_view input;
  std::optional<output_view> weight = std::nullopt;
  std::optional<output_view> bias = std::nullopt;  // For layer_norm alone.
};

namespace detail {

// Each of these calls `function(arrays..., options)`. The converted arrays last until the end of the
// statement.
template <class Function, class... Views>
void call_c(const Function& function, const softmax_options& options, const Views&... arrays) {
  const optional_array where(options.where);
  const wf_softmax_options c_options = {sizeof(c_options), options.stream,    &options.axis,
                                        where.get(),       options.workspace, options.dry_run};
  check(function(optional_array(&arrays).get()..., &c_options));
}

template <class Function, class... Arrays>
void call_c(const Function& function, const norm_options& options, const Arrays&... arrays) {
  const optional_array weight(options.weight);
  const optional_array bias(options.bias);
  const wf_norm_options c_options = {
      sizeof(c_options), options.stream, weight.get(), bias.get(), options.eps ? &*options.eps : nullptr,
      options.workspace, options.dry_run};
  check(function(optional_array(arrays).get()..., &c_options));
}

template <class Function, class... Views>
void call_c(const Function& function, const cross_entropy_options& options, const Views&... arrays) {
  const wf_cross_entropy_options c_options = {sizeof(c_options), options.stream, &options.ignore_index,
                                              options.workspace, options.dry_run};
  check(function(optional_array(&arrays).get()..., &c_options));
}

}  // namespace detail

inline void softmax(const input_view& input, const output_view& output, const softmax_options& options = {}) {
  detail::call_c(wf_softmax, options, input, output);
}

inline void log_softmax(const input_view& input, const output_view& output,
                        const softmax_options& options = {}) {
  detail::call_c(wf_log_softmax, options, input, output);
}

inline void softmax_backward(const input_view& grad_output, const input_view& output,
                             const output_view& grad_input, const softmax_options& options = {}) {
  detail::call_c(wf_softmax_backward, options, grad_output, output, grad_input);
}

inline void log_softmax_backward(const input_view& grad_output, const input_view& output,
                                 const output_view& grad_input, const softmax_options& options = {}) {
  detail::call_c(wf_log_softmax_backward, options, grad_output, output, grad_input);
}

inline void rms_norm(const input_view& input, const output_view& output, const norm_options& options = {}) {
  detail::call_c(wf_rms_norm, options, &input, &output);
}

inline void layer_norm(const input_view& input, const output_view& output, const norm_options& options = {}) {
  detail::call_c(wf_layer_norm, options, &input, &output);
}

inline void rms_norm_backward(const input_view& grad_output, const input_view& input,
                              const norm_gradients& gradients, const norm_options& options = {}) {
  if (gradients.bias) detail::fail(status::invalid_argument, "rms_norm has no bias; leave its gradient out");
  detail::call_c(wf_rms_norm_backward, options, &grad_output, &input, &gradients.input, gradients.weight);
}

inline void layer_norm_backward(const input_view& grad_output, const input_view& input,
                                const norm_gradients& gradients, const norm_options& options = {}) {
  detail::call_c(wf_layer_norm_backward, options, &grad_output, &input, &gradients.input, gradients.weight,
                 gradients.bias);
}

inline void cross_entropy(const input_view& logits, const input_view& targets, const output_view& output,
                          const cross_entropy_options& options = {}) {
  detail::call_c(wf_cross_entropy, options, logits, targets, output);
}

inline void cross_entropy_backward(const input_view& grad_output, const input_view& logits,
                                   const input_view& targets, const output_view& grad_logits,
                                   const cross_entropy_options& options = {}) {
  detail::call_c(wf_cross_entropy_backward, options, grad_output, logits, targets, grad_logits);
}

}  // namespace warpfold
