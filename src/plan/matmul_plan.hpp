// From the arrays of a matrix product to the call that the back ends run.
#pragma once

#include "warpfold/core/matmul.hpp"

namespace warpfold::detail {

// The arrays have been checked, and the output is not empty. If only one operand varies along a batch axis,
// that axis is merged into its rows or columns, where the strides allow. The call may be transposed: a short
// side becomes the rows, and otherwise the output is made contiguous along the columns.
matmul_call plan_matmul(const input_view& a, const input_view& b, const output_view& output,
                        const launch_options& launch);

}  // namespace warpfold::detail
