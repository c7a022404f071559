#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>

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

// A launch through the driver saves a tenth of a small call's time. False if it did not happen, as on a
// thread that the runtime has not yet given a context.
template <auto Kernel>
bool launch_directly([[maybe_unused]] const cudaLaunchConfig_t& config, [[maybe_unused]] void** arguments) {
#if CUDART_VERSION >= 12050
  static const auto start = driver_function<decltype(&cuLaunchKernelEx)>("cuLaunchKernelEx");
  static const auto kernel = [] {
    cudaKernel_t handle = nullptr;
    if (cudaGetKernel(&handle, Kernel) != cudaSuccess) cudaGetLastError();
    return reinterpret_cast<CUfunction>(handle);
  }();
  CUlaunchAttribute early{};
  early.id = CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION;
  early.value.programmaticStreamSerializationAllowed = 1;
  const CUlaunchConfig direct = {config.gridDim.x,
                                 1,
                                 1,
                                 config.blockDim.x,
                                 1,
                                 1,
                                 static_cast<unsigned>(config.dynamicSmemBytes),
                                 config.stream,
                                 &early,
                                 config.numAttrs};
  return start != nullptr && kernel != nullptr && start(&direct, kernel, arguments, nullptr) == CUDA_SUCCESS;
#else
  return false;
#endif
}

// Converts the arguments to the kernel's own parameter types, and lists their addresses.
template <class... Parameters, class Use>
void with_addresses(void (* /*kernel*/)(Parameters...), const Use& use,
                    const std::type_identity_t<Parameters>&... arguments) {
  void* addresses[] = {const_cast<void*>(static_cast<const void*>(&arguments))...};
  use(addresses);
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
  const cudaLaunchConfig_t config = {dim3(static_cast<unsigned>(shape.blocks)),
                                     dim3(static_cast<unsigned>(shape.threads)),
                                     static_cast<std::size_t>(shape.shared_bytes),
                                     stream,
                                     &early,
                                     waits_for_previous_kernel<Kernel>() ? 1U : 0U};
  const auto start = [&](void** addresses) {
    if (launch_directly<Kernel>(config, addresses)) return;
    check_cuda(cudaLaunchKernelExC(&config, reinterpret_cast<const void*>(Kernel), addresses),
               "launching a kernel");
  };
  with_addresses(Kernel, start, arguments...);
}

// For kernels that give each thread one item.
inline launch_shape thread_for_each(std::int64_t items, int threads = 256) {
  return {ceil_div<std::int64_t>(items, threads), threads};
}

WARPFOLD_DEVICE std::int64_t grid_rank() { return std::int64_t{blockIdx.x} * blockDim.x + threadIdx.x; }

// Starts bringing the whole 16-byte words between two addresses into L2, unless they are more than any tile.
WARPFOLD_DEVICE void prefetch_within(const void* begin, const void* end) {
  const std::uintptr_t first = (reinterpret_cast<std::uintptr_t>(begin) + 15) & -std::uintptr_t{16};
  const auto bytes = static_cast<std::int64_t>(reinterpret_cast<std::uintptr_t>(end) - first) & -16;
  if (bytes > 0 && bytes <= 64 << 10) {
    // NOLINTNEXTLINE(performance-no-int-to-ptr): nothing is read through it.
    ptx::prefetch(reinterpret_cast<const void*>(first), static_cast<int>(bytes));
  }
}

WARPFOLD_DEVICE unsigned char* dynamic_shared() {
  extern
      __shared__ __align__(128) unsigned char warpfold_shared[];  // NOLINT(readability-redundant-declaration)
  return warpfold_shared;
}

}  // namespace warpfold::detail
