// The GPU's runtime. Under HIP, the few CUDA names that rungs 0 to 8 use are mapped to their twins.
#pragma once

#include <stdexcept>
#include <string>

#ifdef __HIP__
#include <hip/hip_runtime.h>
#define cudaError_t hipError_t
#define cudaGetErrorString hipGetErrorString
#define cudaMemsetAsync hipMemsetAsync
#define cudaOccupancyMaxActiveBlocksPerMultiprocessor hipOccupancyMaxActiveBlocksPerMultiprocessor
#define cudaSuccess hipSuccess
#define __shfl_down_sync(mask, value, distance) __shfl_down(value, distance)  // A wavefront moves as one.
#else
#include <cuda_runtime.h>
#endif

namespace ladder {

#ifdef __HIP__
inline constexpr int warp_size = 64;
#ifdef __AMDGCN_WAVEFRONT_SIZE
static_assert(warp_size == __AMDGCN_WAVEFRONT_SIZE, "the rungs are written for wavefronts of 64 lanes");
#endif
#else
inline constexpr int warp_size = 32;
#endif

inline void check(cudaError_t status) {
  if (status != cudaSuccess) throw std::runtime_error(std::string("GPU: ") + cudaGetErrorString(status));
}

}  // namespace ladder
