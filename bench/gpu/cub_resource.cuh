#pragma once

#include <cstddef>
#include <cub/version.cuh>
#include <cuda/memory_resource>

namespace bench::cub_peer {

#if CUB_VERSION >= 300500
// A call that asks for determinism takes its scratch from a resource.
// This one hands out what was allocated beforehand.
// In an unnamed namespace, nvcc would warn of the members that CUB requires and never calls.
struct preallocated {
  void* data;

  void* allocate_sync(std::size_t /*bytes*/, std::size_t /*alignment*/ = 0) const { return data; }
  void deallocate_sync(void* /*data*/, std::size_t /*bytes*/, std::size_t /*alignment*/ = 0) const noexcept {}
  void* allocate(cuda::stream_ref /*stream*/, std::size_t /*bytes*/, std::size_t /*alignment*/ = 0) const {
    return data;
  }
  void deallocate(cuda::stream_ref /*stream*/, void* /*data*/, std::size_t /*bytes*/,
                  std::size_t /*alignment*/ = 0) const noexcept {}
  bool operator==(const preallocated&) const = default;
  friend void get_property(const preallocated& /*resource*/,
                           cuda::mr::device_accessible /*property*/) noexcept {}
};
#endif

}  // namespace bench::cub_peer
