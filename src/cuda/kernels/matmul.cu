// The matrix product, for each float type.
#include "cuda/kernel_tables.hpp"
#include "warpfold/device/matmul/kernels.cuh"

namespace warpfold::detail::gpu {

void launch_matmul(const gpu_matmul_plan& plan, const matmul_call& call, const bound_workspace& memory) {
  if (call.type == dtype::float32) return launch_matmul_of<float>(plan, call, memory);
  if (call.type == dtype::float64) return launch_matmul_of<double>(plan, call, memory);
  if (call.type == dtype::bfloat16) return launch_matmul_of<bfloat16>(plan, call, memory);
  launch_matmul_of<float16>(plan, call, memory);
}

}  // namespace warpfold::detail::gpu
