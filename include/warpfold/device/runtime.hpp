// The CUDA runtime, with its failures turned into errors.
#pragma once

#include <cuda.h>
#include <cuda_runtime_api.h>

#include <array>
#include <atomic>
#include <string_view>

#include "warpfold/core/error.hpp"

namespace warpfold::detail {

// `doing` completes "CUDA failed while ...".
inline void check_cuda(cudaError_t code, std::string_view doing) {
  if (code == cudaSuccess) return;
  cudaGetLastError();  // Reported here, so that it does not fail the caller's next check too.
  if (code == cudaErrorMemoryAllocation) {
    fail(status::out_of_memory, "the GPU had no memory left while ", doing, "; free some and call again");
  }
  if (code == cudaErrorNoKernelImageForDevice) {
    fail(status::device_error,
         "this build has no code for the GPU; add its architecture to CMAKE_CUDA_ARCHITECTURES");
  }
  const bool absent = code == cudaErrorNoDevice || code == cudaErrorInsufficientDriver;
  fail(absent ? status::no_device : status::device_error, "CUDA failed while ", doing, ": ",
       cudaGetErrorString(code));
}

// A function of the driver, which is not linked against. Null where the runtime cannot find it.
template <class Function>
Function driver_function([[maybe_unused]] const char* name) {
  void* address = nullptr;
#if CUDART_VERSION >= 12050
  if (cudaGetDriverEntryPointByVersion(name, &address, 12000, cudaEnableDefault) != cudaSuccess)
    cudaGetLastError();
#endif
  return reinterpret_cast<Function>(address);
}

inline int current_device() {
  int device = 0;
  check_cuda(cudaGetDevice(&device), "finding the current device");
  return device;
}

// A positive fact about the current device, which `Ask` finds out once. Asking the runtime at every call
// would be a good part of a small call's time.
template <class Ask>
int remembered(const Ask& ask) {
  static std::array<std::atomic<int>, 64> known;
  const auto device = static_cast<std::size_t>(current_device());
  int fact = device < known.size() ? known[device].load(std::memory_order_relaxed) : 0;
  if (fact == 0) fact = ask();
  if (device < known.size()) known[device].store(fact, std::memory_order_relaxed);
  return fact;
}

inline int multiprocessor_count() {
  return remembered([] {
    int count = 0;
    check_cuda(cudaDeviceGetAttribute(&count, cudaDevAttrMultiProcessorCount, current_device()),
               "sizing a launch");
    return count;
  });
}

inline bool is_capturing(cudaStream_t stream) {
  cudaStreamCaptureStatus capture{};
  check_cuda(cudaStreamIsCapturing(stream, &capture), "examining the stream");
  return capture != cudaStreamCaptureStatusNone;
}

// While one of these lives, this thread may allocate without breaking a graph capture on some other stream.
class relaxed_capture {
 public:
  relaxed_capture() { cudaThreadExchangeStreamCaptureMode(&mode_); }
  ~relaxed_capture() { cudaThreadExchangeStreamCaptureMode(&mode_); }
  relaxed_capture(const relaxed_capture&) = delete;
  relaxed_capture& operator=(const relaxed_capture&) = delete;

 private:
  cudaStreamCaptureMode mode_ = cudaStreamCaptureModeRelaxed;
};

}  // namespace warpfold::detail
