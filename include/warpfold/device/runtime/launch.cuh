// The one way in which kernels are launched, and a thread's view of its launch.
#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "warpfold/device/plan/kernel_plan.hpp"
#include "warpfold/device/runtime/ptx.cuh"
#include "warpfold/device/runtime/workspace.hpp"

namespace warpfold::detail {

// Every GPU with clusters can run those of this many blocks. Larger ones need an opt-in.
inline constexpr int portable_cluster_blocks = 8;

// The GPU's own version does not say which instructions a kernel has, since it may be running PTX that was
// compiled for an older one.
inline int ptx_version_of(const void* kernel) {
  const relaxed_capture relaxed;
  cudaFuncAttributes attributes{};
  check_cuda(cudaFuncGetAttributes(&attributes, kernel), "loading a kernel");
  return attributes.ptxVersion;
}

// An opt-in is repeated for every launch, because cudaDeviceReset withdraws it.
inline void opt_in(const void* kernel, cudaFuncAttribute attribute, int value) {
  const relaxed_capture relaxed;
  check_cuda(cudaFuncSetAttribute(kernel, attribute, value), "loading a kernel");
}

// The most blocks of this size that can form a cluster, which is 1 without clusters.
inline int max_cluster_blocks(const void* kernel, int threads) {
  if (ptx_version_of(kernel) < 90) return 1;
  opt_in(kernel, cudaFuncAttributeNonPortableClusterSizeAllowed, 1);
  const relaxed_capture relaxed;
  cudaLaunchConfig_t config{};
  config.gridDim = dim3(2 * portable_cluster_blocks);
  config.blockDim = dim3(static_cast<unsigned>(threads));
  int blocks = 1;
  check_cuda(cudaOccupancyMaxPotentialClusterSize(&blocks, kernel, &config), "describing the device");
  return greater(blocks, 1);
}

// Where it can, this uses programmatic dependent launch: the kernel is set up while the one before it drains,
// which hides about a microsecond. `ptx_versions` belongs to the kernel.
inline void launch_kernel(const void* kernel, device_cache& ptx_versions, const grid_shape& grid,
                          cudaStream_t stream, void** arguments) {
  require_launchable(grid);
  if (grid.shared_bytes > max_shared_bytes)
    opt_in(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, max_opt_in_shared_bytes);
  if (grid.cluster_blocks > portable_cluster_blocks)
    opt_in(kernel, cudaFuncAttributeNonPortableClusterSizeAllowed, 1);
  // Only code for sm_90 and later has the wait in ptx::follow_previous_kernel, or is given clusters.
  const int ptx_version = ptx_versions.get([&] { return ptx_version_of(kernel); });
  cudaLaunchAttribute attributes[2] = {};
  attributes[0].id = cudaLaunchAttributeProgrammaticStreamSerialization;
  attributes[0].val.programmaticStreamSerializationAllowed = 1;
  attributes[1].id = cudaLaunchAttributeClusterDimension;
  attributes[1].val.clusterDim = {static_cast<unsigned>(grid.cluster_blocks), 1, 1};
  const cudaLaunchConfig_t config = {dim3(static_cast<unsigned>(grid.blocks)),
                                     dim3(static_cast<unsigned>(grid.threads)),
                                     static_cast<std::size_t>(grid.shared_bytes),
                                     stream,
                                     attributes,
                                     ptx_version < 90          ? 0U
                                     : grid.cluster_blocks > 1 ? 2U
                                                               : 1U};
  check_cuda(cudaLaunchKernelExC(&config, kernel, arguments), "launching a kernel");
}

// Converts the arguments to the kernel's own parameter types.
template <class... Parameters>
void launch_converted(void (*kernel)(Parameters...), device_cache& ptx_versions, const grid_shape& grid,
                      cudaStream_t stream, const std::type_identity_t<Parameters>&... arguments) {
  void* addresses[] = {const_cast<void*>(static_cast<const void*>(&arguments))...};
  launch_kernel(reinterpret_cast<const void*>(kernel), ptx_versions, grid, stream, addresses);
}

template <auto Kernel, class... Arguments>
void launch(const grid_shape& grid, cudaStream_t stream, const Arguments&... arguments) {
  static device_cache ptx_versions;
  launch_converted(Kernel, ptx_versions, grid, stream, arguments...);
}

WARPFOLD_DEVICE std::int64_t grid_rank() { return std::int64_t{blockIdx.x} * blockDim.x + threadIdx.x; }

WARPFOLD_DEVICE unsigned char* dynamic_shared() {
  extern
      __shared__ __align__(128) unsigned char warpfold_shared[];  // NOLINT(readability-redundant-declaration)
  return warpfold_shared;
}

// The array that starts `offset` bytes into dynamic shared memory.
template <class T>
WARPFOLD_DEVICE T* dynamic_shared(int offset) {
  return reinterpret_cast<T*>(dynamic_shared() + offset);
}

}  // namespace warpfold::detail
