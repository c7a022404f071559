// A thread's place in a block of any shape, and shared memory for types with constructors.
#pragma once

#include "warpfold/warp/shuffle.cuh"

namespace warpfold::detail {

WARPFOLD_DEVICE int thread_rank() {
  return static_cast<int>((threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x);
}

WARPFOLD_DEVICE int block_size() { return static_cast<int>(blockDim.x * blockDim.y * blockDim.z); }

// The lanes of this warp that exist: all, but for the last warp of a block that is no multiple of 32.
WARPFOLD_DEVICE unsigned live_lanes() {
  return whole_warp >> greater(warp_size - (block_size() - (thread_rank() & -warp_size)), 0);
}

// Count uninitialised elements of static shared memory. Each Tag has its own.
template <class T, int Count, class Tag>
WARPFOLD_DEVICE T* shared_array() {
  __shared__ alignas(T) unsigned char bytes[Count * sizeof(T)];
  return reinterpret_cast<T*>(bytes);
}

}  // namespace warpfold::detail
