// Finding devices, and their settings.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "warpfold/host/abi.hpp"

namespace warpfold {

inline std::string_view version() { return wf_version(); }

// The CPU, then each usable GPU.
inline std::vector<device_id> devices() {
  std::vector<device_id> found = {device_id::cpu()};
  for (std::int32_t index = 0; index < wf_device_count(WF_CUDA); ++index)
    found.push_back(device_id::cuda(index));
  return found;
}

struct device_info {
  std::string name;            // The processor's model.
  std::string target;          // The instruction set in use, such as "AVX2", "portable" or "sm_90".
  std::int64_t memory_bytes;   // In all, free or not.
  std::int64_t compute_units;  // Threads that a CPU call may use, or a GPU's multiprocessors.
};

// Throws, with the reason, if the device cannot be used.
inline device_info describe(device_id device) {
  wf_device_info info{};
  info.size = sizeof(info);
  detail::check(wf_describe_device(detail::to_c(device), &info));
  return {info.name, info.target, info.memory_bytes, info.compute_units};
}

// Limits the threads of each CPU call. 0 restores the default: WARPFOLD_NUM_THREADS, else every usable core.
inline void set_thread_count(int count) { detail::check(wf_set_thread_count(count)); }

// Waits for the work on `stream`, and reports a fault in it.
inline void synchronize(device_id device, void* stream = nullptr) {
  detail::check(wf_synchronize(detail::to_c(device), stream));
}

// Waits for the whole device, then returns the scratch memory that the library keeps on it.
inline void release_scratch(device_id device) { detail::check(wf_release_scratch(detail::to_c(device))); }

}  // namespace warpfold
