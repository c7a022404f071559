// The C interface's events, graph capture and callbacks.
#include "cuda/streams.hpp"

#include "api/checks/arguments.hpp"
#include "api/guard.hpp"

namespace {

using namespace warpfold;
using namespace warpfold::detail;

int gpu_index(wf_device device) {
  if (checked_device(device, "device").kind != device_kind::cuda)
    fail(status::invalid_argument, "device is the CPU, which has no streams; give a CUDA device");
  return device.index;
}

}  // namespace

wf_status wf_stream_is_capturing(wf_device device, void* stream, int32_t* is_capturing) {
  return guarded([&] {
    require_pointer(is_capturing, "is_capturing");
    *is_capturing = gpu::is_capturing(gpu_index(device), stream) ? 1 : 0;
  });
}

wf_status wf_exchange_capture_mode(wf_device device, wf_capture_mode* mode) {
  return guarded([&] {
    require_pointer(mode, "mode");
    if (*mode < WF_CAPTURE_GLOBAL || *mode > WF_CAPTURE_RELAXED) {
      fail(status::invalid_argument, "mode is ", *mode,
           "; use WF_CAPTURE_GLOBAL, WF_CAPTURE_THREAD_LOCAL or WF_CAPTURE_RELAXED");
    }
    *mode = gpu::exchange_capture_mode(gpu_index(device), *mode);
  });
}

wf_status wf_stream_record_event(wf_device device, void* stream, void** event) {
  return guarded([&] {
    require_pointer(static_cast<const void*>(event), "event");
    *event = gpu::record_event(gpu_index(device), stream);
  });
}

wf_status wf_stream_wait_event(wf_device device, void* stream, void* event) {
  return guarded([&] {
    require_pointer(event, "event");
    gpu::wait_for_event(gpu_index(device), stream, event);
  });
}

wf_status wf_destroy_event(wf_device device, void* event) {
  return guarded([&] {
    if (event != nullptr) gpu::destroy_event(gpu_index(device), event);
  });
}

wf_status wf_stream_call_when_done(wf_device device, void* stream, void (*callback)(void*), void* argument) {
  return guarded([&] {
    require_pointer(reinterpret_cast<const void*>(callback), "callback");
    gpu::call_when_done(gpu_index(device), stream, callback, argument);
  });
}
