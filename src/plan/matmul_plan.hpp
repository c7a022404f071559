// From the arrays of a matrix product to the call that the back ends run.
#pragma once

#include "warpfold/core/matmul.hpp"

namespace warpfold::detail {

// The arrays have been checked, and the output is not empty. Batch axes that only one operand has become more
// rows or columns, where the strides allow. The call may be the transpose of the one given: a short side
// becomes the rows, and otherwise the columns are the side along which the output is contiguous.
matmul_call plan_matmul(const input_view& a, const input_view& b, const output_view& output,
                        const launch_options& launch);

}  // namespace warpfold::detail
