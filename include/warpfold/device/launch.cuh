#pragma once

#include <cstddef>
#include <cstdint>

#include "warpfold/core/arithmetic.hpp"
#include "warpfold/device/ptx.cuh"
#include "warpfold/device/runtime.hpp"

namespace warpfold::detail {

struct launch_shape {
  std::int64_t blocks;
  int threads;
  int shared_bytes = 0;
};

// Whether the code that the current device runs for Kernel has the wait in ptx::follow_previous_kernel. A new
// GPU alone does not say so: it may be running PTX that was compiled for an old one.
template <auto Kernel>
bool waits_for_previous_kernel() {
  return 90 <= remembered([] {
           const relaxed_capture relaxed;
           cudaFuncAttributes attributes{};
           check_cuda(cudaFuncGetAttributes(&attributes, Kernel), "loading a kernel");
           return attributes.ptxVersion;
         });
}

// Where it can, the kernel is set up while the one before it drains, which hides about a microsecond.
template <auto Kernel, class... Arguments>
void launch(const launch_shape& shape, cudaStream_t stream, const Arguments&... arguments) {
  if (shape.blocks > highest<int>) {
    fail(status::invalid_argument, "input needs ", shape.blocks,
         " blocks, more than a GPU can launch; split the call");
  }
  cudaLaunchAttribute early{};
  early.id = cudaLaunchAttributeProgrammaticStreamSerialization;
  early.val.programmaticStreamSerializationAllowed = 1;
  cudaLaunchConfig_t config{};
  config.gridDim.x = static_cast<unsigned>(shape.blocks);
  config.blockDim.x = static_cast<unsigned>(shape.threads);
  config.gridDim.y = config.gridDim.z = config.blockDim.y = config.blockDim.z = 1;
  config.dynamicSmemBytes = static_cast<std::size_t>(shape.shared_bytes);
  config.stream = stream;
  config.attrs = &early;
  config.numAttrs = waits_for_previous_kernel<Kernel>() ? 1 : 0;
  check_cuda(cudaLaunchKernelEx(&config, Kernel, arguments...), "launching a kernel");
}

// For kernels that give each thread one item.
inline launch_shape thread_for_each(std::int64_t items, int threads = 256) {
  return {ceil_div<std::int64_t>(items, threads), threads};
}

WARPFOLD_DEVICE std::int64_t grid_rank() { return std::int64_t{blockIdx.x} * blockDim.x + threadIdx.x; }

WARPFOLD_DEVICE unsigned char* dynamic_shared() {
  extern
      __shared__ __align__(128) unsigned char warpfold_shared[];  // NOLINT(readability-redundant-declaration)
  return warpfold_shared;
}

}  // namespace warpfold::detail
