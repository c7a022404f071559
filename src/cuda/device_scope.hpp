#pragma once

#include "cuda/driver.hpp"

namespace warpfold::detail::gpu {

// Makes a device current, and afterwards gives the thread its own context back. cudaSetDevice cannot do the
// second step: on a thread that had no context, it would create one on device 0.
class device_scope {
 public:
  explicit device_scope(int index) {
    driver().get_context(&previous_);
    const int previous_index = previous_ != nullptr ? current_device() : 0;
    if (previous_ == nullptr || index != previous_index)
      check_cuda(cudaSetDevice(index), "selecting the device");
    restores_ = index != previous_index;
  }
  ~device_scope() {
    if (restores_) driver().set_context(previous_);
  }
  device_scope(const device_scope&) = delete;
  device_scope& operator=(const device_scope&) = delete;

 private:
  CUcontext previous_ = nullptr;
  bool restores_;
};

}  // namespace warpfold::detail::gpu
