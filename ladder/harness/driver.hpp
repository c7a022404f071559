// The CUDA driver, which is looked up when it is needed. Linking to it would keep the command from starting
// where there is none.
#pragma once

#include <cuda.h>
#include <dlfcn.h>

namespace ladder {

template <class Function, class... Arguments>
CUresult call_driver(const char* name, Arguments... arguments) {
  static void* const driver = dlopen("libcuda.so.1", RTLD_LAZY);
  auto* const function = reinterpret_cast<Function*>(dlsym(driver, name));
  return function == nullptr ? CUDA_ERROR_NOT_FOUND : function(arguments...);
}

}  // namespace ladder
