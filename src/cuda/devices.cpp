// Devices and their memory.
#include <sys/uio.h>
#include <unistd.h>

#include <string>

#include "cuda/backend.hpp"
#include "cuda/device_scope.hpp"
#include "warpfold/device/runtime/scratch_pool.hpp"

namespace warpfold::detail::gpu {
namespace {

struct device_census {
  int count = 0;
  cudaError_t reason = cudaSuccess;
};

const device_census& devices() {
  static const device_census found = [] {
    device_census result;
    result.reason = cudaGetDeviceCount(&result.count);
    if (result.reason != cudaSuccess) result.count = 0;
    cudaGetLastError();
    return result;
  }();
  return found;
}

// Memory that a graph allocates is mapped when the graph runs, so during the capture CUDA does not know its
// address. Unlike the CPU's memory, it cannot be read from here.
bool may_belong_to_graph(const void* data, void* stream) {
  if (!detail::is_capturing(static_cast<cudaStream_t>(stream))) return false;
  char byte = 0;
  const iovec to = {&byte, 1};
  const iovec from = {const_cast<void*>(data), 1};
  return process_vm_readv(getpid(), &to, 1, &from, 1, 0) != 1;
}

}  // namespace

int device_count() noexcept { return devices().count; }

void require_device(int index) {
  const auto [count, reason] = devices();
  if (index >= 0 && index < count) return;
  if (count > 0)
    fail(status::no_device, "device cuda:", index, " is absent; use an index from 0 to ", count - 1);
  // This is also the runtime's answer where there is no driver at all.
  const char* const why = reason == cudaErrorInsufficientDriver
                              ? "no NVIDIA driver was found, or it is too old for this build's CUDA"
                              : cudaGetErrorString(reason);
  fail(status::no_device, "device cuda:", index, " is absent: ", why,
       "; use the CPU, or a machine with a GPU");
}

void require_reachable(int index, const void* data, std::string_view role, void* stream) {
  // The driver answers the usual case in a quarter of the runtime's time.
  int owner = -1;
  driver().get_pointer_attribute(&owner, CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL,
                                 reinterpret_cast<CUdeviceptr>(data));
  if (owner == index) return;

  const device_scope scope(index);
  cudaPointerAttributes where{};
  check_cuda(cudaPointerGetAttributes(&where, data), "locating an array");
  if (where.type == cudaMemoryTypeDevice && where.device != index) {
    fail(status::invalid_argument, role, " is labelled cuda:", index, " but lies on cuda:", where.device,
         "; label it with its own device");
  }
  if (where.type == cudaMemoryTypeUnregistered && !may_belong_to_graph(data, stream)) {
    fail(status::invalid_argument, role, " is labelled cuda:", index,
         " but points into the CPU's memory; label it cpu, or copy it to the GPU");
  }
}

void describe(int index, wf_device_info& info) {
  cudaDeviceProp properties{};
  check_cuda(cudaGetDeviceProperties(&properties, index), "describing the device");
  std::string_view(properties.name).copy(info.name, sizeof(info.name) - 1);
  ("sm_" + std::to_string(properties.major * 10 + properties.minor))
      .copy(info.target, sizeof(info.target) - 1);
  info.memory_bytes = static_cast<std::int64_t>(properties.totalGlobalMem);
  info.compute_units = properties.multiProcessorCount;
}

void* allocate(int index, std::size_t bytes, void* stream) {
  const device_scope scope(index);
  require_memory_pools();
  const relaxed_capture relaxed;
  void* data = nullptr;
  check_cuda(cudaMallocAsync(&data, bytes, static_cast<cudaStream_t>(stream)),
             "allocating " + std::to_string(bytes) + " bytes");
  return data;
}

void release(int index, void* data, void* stream) {
  const device_scope scope(index);
  const relaxed_capture relaxed;
  check_cuda(cudaFreeAsync(data, static_cast<cudaStream_t>(stream)), "freeing memory");
}

void copy(int index, void* destination, const void* source, std::size_t bytes, void* stream) {
  const device_scope scope(index);
  check_cuda(
      cudaMemcpyAsync(destination, source, bytes, cudaMemcpyDefault, static_cast<cudaStream_t>(stream)),
      "copying");
}

void synchronize(int index, void* stream) {
  const device_scope scope(index);
  check_cuda(cudaStreamSynchronize(static_cast<cudaStream_t>(stream)), "running the stream's work");
}

void release_scratch(int index) {
  // Selecting a device creates a context on it, which takes hundreds of megabytes.
  unsigned flags = 0;
  int is_active = 0;
  driver().get_primary_context_state(index, &flags, &is_active);
  if (is_active == 0) return;
  const device_scope scope(index);
  scratch_pool::current().release();
}

}  // namespace warpfold::detail::gpu
