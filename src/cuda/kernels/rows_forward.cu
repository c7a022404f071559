#include "cuda/kernel_tables.hpp"
#include "warpfold/device/rows/kernels.cuh"

namespace warpfold::detail {

template void launch_rows<softmax_op>(const gpu_row_plan&, const row_call&, const bound_workspace&);
template void launch_rows<log_softmax_op>(const gpu_row_plan&, const row_call&, const bound_workspace&);
template void launch_rows<cross_entropy_op>(const gpu_row_plan&, const row_call&, const bound_workspace&);
template void launch_rows<norm_op>(const gpu_row_plan&, const row_call&, const bound_workspace&);

// The largest block of every kernel for rows has all of a multiprocessor's registers, so one stands for all.
int gpu::max_row_cluster_blocks() {
  if (!WARPFOLD_HAS_CLUSTER_STORES) return 1;
  static device_cache sizes;
  return sizes.get([] {
    constexpr kernel_kind kind = kernel_kind::held_rows;
    return max_cluster_blocks(reinterpret_cast<const void*>(held_rows_kernel<softmax_op, bfloat16, kind>),
                              row_kernel_shape_of<softmax_op, bfloat16, kind>.warps * warp_size);
  });
}

}  // namespace warpfold::detail
