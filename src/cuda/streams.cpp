#include "cuda/streams.hpp"

#include <cuda_runtime_api.h>

#include "cuda/device_scope.hpp"

namespace warpfold::detail::gpu {

bool is_capturing(int index, void* stream) {
  // The legacy stream cannot be captured, and CUDA refuses to be asked about it while another stream is.
  if (stream == nullptr || stream == cudaStreamLegacy) return false;
  const device_scope scope(index);
  return detail::is_capturing(static_cast<cudaStream_t>(stream));
}

std::int32_t exchange_capture_mode(int index, std::int32_t mode) {
  const device_scope scope(index);
  auto exchanged = static_cast<cudaStreamCaptureMode>(mode);
  check_cuda(cudaThreadExchangeStreamCaptureMode(&exchanged), "setting the capture mode");
  return exchanged;
}

void* record_event(int index, void* stream) {
  const device_scope scope(index);
  cudaEvent_t event = nullptr;
  check_cuda(cudaEventCreateWithFlags(&event, cudaEventDisableTiming), "creating an event");
  const cudaError_t recorded = cudaEventRecord(event, static_cast<cudaStream_t>(stream));
  if (recorded != cudaSuccess) cudaEventDestroy(event);
  check_cuda(recorded, "recording an event");
  return event;
}

void wait_for_event(int index, void* stream, void* event) {
  const device_scope scope(index);
  check_cuda(cudaStreamWaitEvent(static_cast<cudaStream_t>(stream), static_cast<cudaEvent_t>(event)),
             "ordering streams");
}

void destroy_event(int index, void* event) {
  const device_scope scope(index);
  check_cuda(cudaEventDestroy(static_cast<cudaEvent_t>(event)), "destroying an event");
}

void call_when_done(int index, void* stream, void (*callback)(void*), void* argument) {
  const device_scope scope(index);
  auto* const handle = static_cast<cudaStream_t>(stream);
  if (!is_capturing(index, stream))
    return check_cuda(cudaLaunchHostFunc(handle, callback, argument), "queueing a callback");

  // A user object adds no node. CUDA destroys it with the last graph, clone or executable that refers to it.
  cudaStreamCaptureStatus status = cudaStreamCaptureStatusNone;
  cudaGraph_t graph = nullptr;
  check_cuda(cudaStreamGetCaptureInfo(handle, &status, nullptr, &graph), "finding the captured graph");
  cudaUserObject_t object = nullptr;
  check_cuda(cudaUserObjectCreate(&object, argument, callback, 1, cudaUserObjectNoDestructorSync),
             "creating a graph's callback");
  check_cuda(cudaGraphRetainUserObject(graph, object, 1, cudaGraphUserObjectMove),
             "attaching a callback to the graph");
}

}  // namespace warpfold::detail::gpu
