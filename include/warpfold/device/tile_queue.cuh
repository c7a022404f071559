// What lets the blocks of a one-pass scan wait for each other safely.
//
// A block gets its tile from a counter, not from its index, and waits only for earlier tiles. Their blocks
// have started, so they will finish, whatever else runs and in whatever order the GPU starts blocks.
// Mailboxes start out zeroed in every launch and graph replay, so there is no epoch to pass in or to wrap.
#pragma once

#include <cstdint>

#include "warpfold/device/launch.cuh"
#include "warpfold/device/mailbox.cuh"
#include "warpfold/device/scratch.hpp"
#include "warpfold/device/tuning.hpp"

namespace warpfold::detail {

struct tile_queue {
  std::uint32_t* counters;  // Tiles taken, and tiles finished. Null if no tile waits for another.
  std::uint64_t* words;     // The mailboxes.
  int words_to_clear;       // 0 where the memory is not used again.

  template <class State>
  [[nodiscard]] WARPFOLD_DEVICE mailbox<State>* boxes() const {
    return reinterpret_cast<mailbox<State>*>(words);
  }

  // Every thread must call, once.
  [[nodiscard]] WARPFOLD_DEVICE int take() const {
    if (counters == nullptr) return static_cast<int>(blockIdx.x);
    __shared__ int ticket;
    if (threadIdx.x == 0) ticket = static_cast<int>(atomicInc(counters, gridDim.x - 1));
    __syncthreads();
    return ticket;
  }

  // Every thread must call, after a barrier that follows the block's last use of a mailbox.
  WARPFOLD_DEVICE void leave() const {
    if (words_to_clear == 0) return;
    bool is_last = false;
    if (threadIdx.x == 0) {
      __threadfence();
      is_last = atomicInc(counters + 1, gridDim.x - 1) == gridDim.x - 1;
      if (is_last) __threadfence();
    }
    if (__syncthreads_or(is_last) == 0) return;
    for (unsigned word = threadIdx.x; word < words_to_clear; word += blockDim.x) words[word] = 0;
  }
};

// A queue's memory. A small scan uses the stream's own and clears it itself, so that it is a single launch.
// For a large one, a memset is cheaper than a fence in every block.
class queue_memory : public scratch {
 public:
  queue_memory(cudaStream_t stream, std::int64_t box_bytes, std::int64_t bytes = 0, bool may_reside = true)
      : scratch(stream, box_bytes > 0 ? box_bytes + counter_bytes : 0, bytes,
                may_reside && box_bytes <= tuning.self_cleared_bytes),
        box_bytes_(box_bytes) {}

  [[nodiscard]] tile_queue queue() const {
    if (box_bytes_ == 0) return {};
    return {zeroed<std::uint32_t>(), zeroed<std::uint64_t>() + counter_bytes / 8,
            is_resident() ? static_cast<int>(box_bytes_ / 8) : 0};
  }

 private:
  static constexpr int counter_bytes = 128;  // A cache line to themselves.
  std::int64_t box_bytes_;
};

}  // namespace warpfold::detail
