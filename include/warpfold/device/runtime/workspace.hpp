// What a launcher needs besides its plan: the stream, and the memory behind the plan's workspace_layout.
#pragma once

#include <cstddef>
#include <cstdint>

#include "warpfold/device/plan/workspace_layout.hpp"
#include "warpfold/device/runtime/cuda.hpp"

namespace warpfold::detail {

struct bound_workspace {
  cudaStream_t stream = nullptr;
  std::byte* regions[workspace_regions] = {};
  std::uint32_t epoch = 1;  // No status in the tagged region has this tag yet.

  // Null for an empty array.
  template <class T>
  [[nodiscard]] T* get(const workspace_array& array) const {
    if (!array.exists()) return nullptr;
    return reinterpret_cast<T*>(regions[static_cast<int>(array.region)] + array.offset);
  }
};

// Lays the regions out one after another from `memory`, and clears those that need it, in the stream's order.
inline bound_workspace bind_and_clear(const workspace_layout& needs, void* memory, cudaStream_t stream) {
  auto* const zeroed = static_cast<std::byte*>(memory);
  std::byte* const tagged = zeroed + needs.bytes(workspace_region::zeroed);
  std::byte* const data = tagged + needs.bytes(workspace_region::tagged);
  if (data > zeroed) check_cuda(cudaMemsetAsync(zeroed, 0, data - zeroed, stream), "clearing the workspace");
  return {stream, {zeroed, tagged, data}};
}

}  // namespace warpfold::detail
