// Events, graph capture and callbacks, for the API layer. `index` is that of a device that can be used.
#pragma once

#include <cstdint>

namespace warpfold::detail::gpu {

bool is_capturing(int index, void* stream);

// Sets this thread's cudaStreamCaptureMode, and returns the one that it had.
std::int32_t exchange_capture_mode(int index, std::int32_t mode);

// A new event, which completes when `stream` has run the work that is on it now.
void* record_event(int index, void* stream);
void wait_for_event(int index, void* stream, void* event);
void destroy_event(int index, void* event);

// See wf_stream_call_when_done.
void call_when_done(int index, void* stream, void (*callback)(void*), void* argument);

}  // namespace warpfold::detail::gpu
