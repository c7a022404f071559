#pragma once

#include <cstddef>
#include <memory>

#include "warpfold/host/abi.hpp"

namespace warpfold {

// Owned bytes on any device, for programs that have no CUDA runtime of their own. Allocation, copies and
// release are ordered on `stream`, which must outlive the buffer.
class buffer {
 public:
  buffer(device_id device, std::size_t bytes, void* stream = nullptr)
      : data_(allocate(device, bytes, stream), release{device, stream}), bytes_(bytes) {}

  template <class T = void>
  [[nodiscard]] T* data() const {
    return static_cast<T*>(data_.get());
  }
  [[nodiscard]] std::size_t size_bytes() const { return bytes_; }
  [[nodiscard]] device_id device() const { return data_.get_deleter().device; }

  // Fills the buffer from `size_bytes()` bytes of the CPU's memory.
  void copy_from_host(const void* source) const {
    detail::check(
        wf_copy(detail::to_c(device()), data(), {WF_CPU, 0}, source, bytes_, data_.get_deleter().stream));
  }

  // Waits for the stream, and copies the whole buffer to the CPU's memory.
  void copy_to_host(void* destination) const {
    detail::check(wf_copy({WF_CPU, 0}, destination, detail::to_c(device()), data(), bytes_,
                          data_.get_deleter().stream));
  }

 private:
  struct release {
    device_id device;
    void* stream;
    void operator()(void* data) const { wf_free(detail::to_c(device), data, stream); }
  };

  static void* allocate(device_id device, std::size_t bytes, void* stream) {
    void* data = nullptr;
    detail::check(wf_allocate(detail::to_c(device), bytes, stream, &data));
    return data;
  }

  std::unique_ptr<void, release> data_;
  std::size_t bytes_;
};

}  // namespace warpfold
