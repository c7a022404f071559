// Ordering CUDA streams and keeping arrays alive for them, through the library's own CUDA runtime. All
// frameworks share the driver's streams, so this works between any two. Every function needs the GIL.
#pragma once

#include <cstdint>
#include <warpfold/warpfold.hpp>

#include "binding/errors.hpp"

namespace warpfold::python {

struct cuda_stream {
  std::int32_t device;
  void* handle;

  bool is_capturing() const;
};

// Completes when a stream has run the work that was on it at construction.
class event {
 public:
  explicit event(cuda_stream stream);
  ~event();
  event(const event&) = delete;
  event& operator=(const event&) = delete;

  // Makes later work on `stream` wait for it.
  void precede(cuda_stream stream) const;

 private:
  std::int32_t device_;
  void* handle_ = nullptr;
};

// Makes later work on `then` wait for what is on `first` now. A graph does not wait for work outside it.
void order_streams(cuda_stream first, cuda_stream then);

// While one lives, this thread may allocate GPU memory without invalidating a capture.
class relaxed_capture_mode {
 public:
  explicit relaxed_capture_mode(std::int32_t device);
  ~relaxed_capture_mode();
  relaxed_capture_mode(const relaxed_capture_mode&) = delete;
  relaxed_capture_mode& operator=(const relaxed_capture_mode&) = delete;

 private:
  std::int32_t device_;
  wf_capture_mode other_mode_ = WF_CAPTURE_RELAXED;
};

// Holds a reference until `stream` has run the work that is on it now or, under capture, until the graph is
// destroyed. The main thread then drops it, unless `release_finished_arrays` does so first.
void keep_alive(cuda_stream stream, nb::handle arrays);
void release_finished_arrays();

// For atexit: from then on, CUDA's callbacks leave the interpreter alone.
void stop_waking_main_thread();

inline nb::int_ to_python(void* stream) { return nb::int_(reinterpret_cast<std::uintptr_t>(stream)); }
inline void* to_stream(nb::handle handle) { return PyLong_AsVoidPtr(nb::int_(handle).ptr()); }

}  // namespace warpfold::python
