// What lets the blocks of a one-pass scan wait for each other safely.
//
// A block gets its tile from a counter, not from its index, and waits only for earlier tiles. Their blocks
// have started, so they will finish, whatever else runs and in whatever order the GPU starts blocks.
// A stream's own mailboxes are dated by the host, and cleared when the epoch wraps. Any others, such as a
// graph's, are cleared before every launch.
#pragma once

#include <cstdint>

#include "warpfold/device/launch.cuh"
#include "warpfold/device/mailbox.cuh"
#include "warpfold/device/scratch.hpp"
#include "warpfold/device/tuning.hpp"

namespace warpfold::detail {

struct tile_queue {
  static constexpr int counter_bytes = 128;  // A cache line to itself. The mailboxes follow.

  std::uint32_t* counter;  // Null if no tile waits for another. The last ticket resets it.
  std::uint32_t tickets;
  std::uint32_t epoch;

  template <class State>
  [[nodiscard]] WARPFOLD_DEVICE mailbox<State>* boxes() const {
    return reinterpret_cast<mailbox<State>*>(counter + counter_bytes / 4);
  }

  // Taking a ticket in two steps, with other work between. Every thread must call both. A round's ticket can
  // be asked for again during the next.
  [[nodiscard]] WARPFOLD_DEVICE int request() const {
    return threadIdx.x == 0 ? static_cast<int>(atomicInc(counter, tickets - 1)) : 0;
  }
  [[nodiscard]] WARPFOLD_DEVICE static int receive(int requested, int round) {
    if (threadIdx.x == 0) held(round) = requested;
    __syncthreads();
    return received(round);
  }
  [[nodiscard]] WARPFOLD_DEVICE static int received(int round) {
    return shuffle(held(round), 0);  // Which tells the compiler that the lanes agree.
  }

  [[nodiscard]] WARPFOLD_DEVICE int take() const {
    return counter == nullptr ? static_cast<int>(blockIdx.x) : receive(request(), 0);
  }

 private:
  WARPFOLD_DEVICE static int& held(int round) {
    __shared__ int ring[4];
    return ring[round & 3];
  }
};

class queue_memory : public scratch {
 public:
  queue_memory(cudaStream_t stream, std::int64_t box_bytes, std::int64_t bytes = 0, bool may_reside = true)
      : scratch(stream, box_bytes > 0 ? box_bytes + tile_queue::counter_bytes : 0, bytes, may_reside, true),
        has_boxes_(box_bytes > 0) {}

  // For a launch that takes exactly this many tickets.
  [[nodiscard]] tile_queue queue(std::int64_t tickets) const {
    return {has_boxes_ ? zeroed<std::uint32_t>() : nullptr, static_cast<std::uint32_t>(tickets), epoch()};
  }

 private:
  bool has_boxes_;
};

}  // namespace warpfold::detail
