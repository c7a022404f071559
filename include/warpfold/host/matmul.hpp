// The matrix product, inline over the C interface.
#pragma once

#include "warpfold/core/matmul.hpp"
#include "warpfold/host/abi.hpp"

namespace warpfold {

struct matmul_options {
  void* stream = nullptr;  // A cudaStream_t on the arrays' device.
  workspace_view workspace = {};
  call_plan* dry_run = nullptr;  // If not null, the call is not run, and its plan is written here.
};

// All three arrays have one float type, and `output` has the shape that `matmul_shape` gives. Does not wait.
inline void matmul(const input_view& a, const input_view& b, const output_view& output,
                   const matmul_options& options = {}) {
  const wf_array c_a = detail::to_c(a);
  const wf_array c_b = detail::to_c(b);
  const wf_array c_output = detail::to_c(output);
  const wf_matmul_options c_options = {.size = sizeof(wf_matmul_options),
                                       .stream = options.stream,
                                       .workspace = options.workspace,
                                       .dry_run = options.dry_run};
  detail::check(wf_matmul(&c_a, &c_b, &c_output, &c_options));
}

}  // namespace warpfold
