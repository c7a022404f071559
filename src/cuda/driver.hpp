// The few functions of CUDA's driver that the runtime has no match for. They are looked up at run time, so
// that the library also loads where there is no driver.
#pragma once

#include <cuda.h>

#include "warpfold/device/runtime/cuda.hpp"

namespace warpfold::detail::gpu {

template <class Function>
Function driver_function(const char* name) {
  void* address = nullptr;
#if CUDART_VERSION >= 12050
  check_cuda(cudaGetDriverEntryPointByVersion(name, &address, 12000, cudaEnableDefault),
             "loading the driver");
#else
  check_cuda(cudaGetDriverEntryPoint(name, &address, cudaEnableDefault), "loading the driver");
#endif
  return reinterpret_cast<Function>(address);
}

struct driver_functions {
  decltype(&cuCtxGetCurrent) get_context = driver_function<decltype(get_context)>("cuCtxGetCurrent");
  decltype(&cuCtxSetCurrent) set_context = driver_function<decltype(set_context)>("cuCtxSetCurrent");
  decltype(&cuDevicePrimaryCtxGetState) get_primary_context_state =
      driver_function<decltype(get_primary_context_state)>("cuDevicePrimaryCtxGetState");
  decltype(&cuPointerGetAttribute) get_pointer_attribute =
      driver_function<decltype(get_pointer_attribute)>("cuPointerGetAttribute");
};

inline const driver_functions& driver() {
  static const driver_functions functions;
  return functions;
}

}  // namespace warpfold::detail::gpu
