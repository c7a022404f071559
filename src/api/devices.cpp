// The C interface's devices, settings and memory.
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <string>

#include "api/checks/arguments.hpp"
#include "api/guard.hpp"
#include "cpu/backend.hpp"
#include "cuda/backend.hpp"

namespace {

using namespace warpfold;
using namespace warpfold::detail;

std::string processor_name() {
  std::ifstream processors("/proc/cpuinfo");
  for (std::string line; std::getline(processors, line);) {
    const std::size_t colon = line.find(": ");
    if (line.starts_with("model name") && colon != std::string::npos) return line.substr(colon + 2);
  }
  return "CPU";
}

void describe_cpu(wf_device_info& info) {
  processor_name().copy(info.name, sizeof(info.name) - 1);
  cpu::simd_target().copy(info.target, sizeof(info.target) - 1);
  info.memory_bytes = std::int64_t{sysconf(_SC_PHYS_PAGES)} * sysconf(_SC_PAGESIZE);
  info.compute_units = cpu::thread_count();
}

bool is_gpu(wf_device device, std::string_view role = "device") {
  return checked_device(device, role).kind == device_kind::cuda;
}

}  // namespace

const char* wf_version() { return WARPFOLD_VERSION; }

int32_t wf_device_count(wf_device_kind kind) {
  if (kind == WF_CUDA) return gpu::device_count();
  return kind == WF_CPU ? 1 : 0;
}

wf_status wf_describe_device(wf_device device, wf_device_info* info) {
  return guarded([&] {
    require_pointer(info, "info");
    if (info->size < sizeof(wf_device_info)) {
      fail(status::invalid_argument, "info.size is ", info->size, "; set it to sizeof(wf_device_info)");
    }
    wf_device_info known{};
    known.size = sizeof(known);
    is_gpu(device) ? gpu::describe(device.index, known) : describe_cpu(known);
    *info = known;
  });
}

wf_status wf_set_thread_count(int32_t count) {
  return guarded([&] {
    if (count < 0)
      fail(status::invalid_argument, "count is ", count, "; use 1 or more, or 0 for the default");
    cpu::set_thread_count(count);
  });
}

wf_status wf_allocate(wf_device device, size_t bytes, void* stream, void** data) {
  return guarded([&] {
    require_pointer(static_cast<const void*>(data), "data");
    const std::size_t least = std::max<std::size_t>(bytes, 1);
    void* memory = nullptr;
    if (is_gpu(device)) {
      memory = gpu::allocate(device.index, least, stream);
    } else if (constexpr std::size_t cache_line = 64; posix_memalign(&memory, cache_line, least) != 0) {
      fail(status::out_of_memory, "the CPU has no memory left for ", bytes,
           " bytes; free some or ask for fewer");
    }
    *data = memory;
  });
}

wf_status wf_free(wf_device device, void* data, void* stream) {
  return guarded([&] {
    if (data != nullptr) is_gpu(device) ? gpu::release(device.index, data, stream) : std::free(data);
  });
}

wf_status wf_copy(wf_device to, void* destination, wf_device from, const void* source, size_t bytes,
                  void* stream) {
  return guarded([&] {
    const bool to_gpu = is_gpu(to, "to");
    const bool from_gpu = is_gpu(from, "from");
    if (bytes == 0) return;
    require_pointer(destination, "destination");
    require_pointer(source, "source");
    if (!to_gpu && !from_gpu) {
      std::memmove(destination, source, bytes);
      return;
    }
    const int index = to_gpu ? to.index : from.index;
    gpu::copy(index, destination, source, bytes, stream);
    if (to_gpu != from_gpu) gpu::synchronize(index, stream);
  });
}

wf_status wf_synchronize(wf_device device, void* stream) {
  return guarded([&] {
    if (is_gpu(device)) gpu::synchronize(device.index, stream);
  });
}

wf_status wf_release_scratch(wf_device device) {
  return guarded(
      [&] { is_gpu(device) ? gpu::release_scratch(device.index) : cpu::release_thread_scratch(); });
}
