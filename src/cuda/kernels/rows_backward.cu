#include "cuda/kernel_tables.hpp"
#include "warpfold/device/rows/kernels.cuh"

namespace warpfold::detail {

template void launch_rows<softmax_backward_op>(const gpu_row_plan&, const row_call&, const bound_workspace&);
template void launch_rows<log_softmax_backward_op>(const gpu_row_plan&, const row_call&,
                                                   const bound_workspace&);
template void launch_rows<cross_entropy_backward_op>(const gpu_row_plan&, const row_call&,
                                                     const bound_workspace&);
template void launch_rows<norm_backward_op>(const gpu_row_plan&, const row_call&, const bound_workspace&);

}  // namespace warpfold::detail
