// The element-wise steps of the Python package's gradients and of its reproducible mode. Nothing here is
// public, and any release may change it.
#pragma once

#include <optional>

#include "warpfold/core/formula.hpp"
#include "warpfold/host/abi.hpp"

extern "C" {
WF_API wf_status wf_detail_elementwise(int32_t formula, const wf_array* x, const wf_array* y,
                                       const wf_array* scale, const wf_array* where, double constant,
                                       const wf_array* output, void* stream);
}

namespace warpfold::detail {

// The arrays broadcast to the output, which may be one of them. All are floats but `where`, whose false
// values give 0.
struct formula_inputs {
  std::optional<input_view> x;
  std::optional<input_view> y;
  std::optional<input_view> scale;
  std::optional<input_view> where;
  double constant = 0;
};

// The arithmetic is float64 if any array is, and otherwise float32. It needs no workspace, and does not wait.
inline void elementwise(formula chosen, const formula_inputs& inputs, const output_view& output,
                        void* stream) {
  check(wf_detail_elementwise(static_cast<int32_t>(chosen), optional_array(inputs.x).get(),
                              optional_array(inputs.y).get(), optional_array(inputs.scale).get(),
                              optional_array(inputs.where).get(), inputs.constant,
                              optional_array(&output).get(), stream));
}

}  // namespace warpfold::detail
