// The CUDA runtime, with its failures turned into errors.
#pragma once

#include <cuda_runtime_api.h>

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

// A call asks several times, at 1% of a launch's time each. With a single GPU there is no need to.
inline int current_device() {
  static const bool is_single = [] {
    int count = 0;
    return cudaGetDeviceCount(&count) == cudaSuccess && count == 1;
  }();
  if (is_single) return 0;
  int device = 0;
  check_cuda(cudaGetDevice(&device), "finding the current device");
  return device;
}

// Caches a positive number for each device, since asking the runtime would add much to a small call's time.
// The number must be one that cudaDeviceReset cannot change.
class device_cache {
 public:
  template <class Ask>
  int get(const Ask& ask) {
    const int device = current_device();
    if (device >= max_devices) return ask();
    int value = known_[device].load(std::memory_order_relaxed);
    if (value == 0) known_[device].store(value = ask(), std::memory_order_relaxed);
    return value;
  }

 private:
  static constexpr int max_devices = 64;
  std::atomic<int> known_[max_devices] = {};
};

inline int device_attribute(cudaDeviceAttr attribute) {
  int value = 0;
  check_cuda(cudaDeviceGetAttribute(&value, attribute, current_device()), "describing the device");
  return value;
}

inline int multiprocessor_count() {
  static device_cache counts;
  return counts.get([] { return device_attribute(cudaDevAttrMultiProcessorCount); });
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
