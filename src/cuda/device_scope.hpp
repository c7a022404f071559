#pragma once

#include "warpfold/device/runtime.hpp"

namespace warpfold::detail::gpu {

// Makes a device current, and gives the caller's back.
class device_scope {
 public:
  explicit device_scope(int index) : previous_(current_device()), changed_(index != previous_) {
    if (changed_) check_cuda(cudaSetDevice(index), "selecting the device");
  }
  ~device_scope() {
    if (changed_) cudaSetDevice(previous_);
  }
  device_scope(const device_scope&) = delete;
  device_scope& operator=(const device_scope&) = delete;

 private:
  int previous_;
  bool changed_;
};

}  // namespace warpfold::detail::gpu
