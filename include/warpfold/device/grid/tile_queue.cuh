// What lets the blocks of a single-pass scan wait for each other safely.
//
// A block gets its tile's number, its ticket, from a counter and not from its own index, and it waits only
// for earlier tiles. Their blocks have started, so they will finish, whatever else runs and in whatever order
// the GPU starts blocks.
#pragma once

#include <cstdint>

#include "warpfold/device/grid/tile_status.cuh"
#include "warpfold/device/plan/scan/problem.hpp"
#include "warpfold/device/runtime/launch.cuh"
#include "warpfold/warp/shuffle.cuh"

namespace warpfold::detail {

class tile_queue {
 public:
  tile_queue(const tile_queue_plan& plan, const bound_workspace& memory)
      : counter_(memory.get<std::uint32_t>(plan.counter)),
        statuses_(memory.get<void>(plan.statuses)),
        tickets_(static_cast<std::uint32_t>(plan.tickets)),
        epoch_(memory.epoch) {}

  template <class State>
  [[nodiscard]] WARPFOLD_DEVICE tile_status<State>* statuses() const {
    return static_cast<tile_status<State>*>(statuses_);
  }
  [[nodiscard]] WARPFOLD_DEVICE std::uint32_t epoch() const { return epoch_; }

  // Takes the block's first ticket. Every thread must call.
  [[nodiscard]] WARPFOLD_DEVICE int take() const {
    return counter_ == nullptr ? static_cast<int>(blockIdx.x) : receive(request(), 0);
  }

  // These take the ticket of a later round in two steps, so that other work can go between. Every thread must
  // call both. The last ticket sets the counter back to 0.
  [[nodiscard]] WARPFOLD_DEVICE int request() const {
    return threadIdx.x == 0 ? static_cast<int>(atomicInc(counter_, tickets_ - 1)) : 0;
  }
  [[nodiscard]] WARPFOLD_DEVICE static int receive(int requested, int round) {
    if (threadIdx.x == 0) held(round) = requested;
    __syncthreads();
    return ticket_of(round);
  }

  // The ticket of this round or of the one before. The shuffle tells the compiler that the lanes agree.
  [[nodiscard]] WARPFOLD_DEVICE static int ticket_of(int round) { return shuffle(held(round), 0); }

 private:
  WARPFOLD_DEVICE static int& held(int round) {
    __shared__ int ring[4];
    return ring[round & 3];
  }

  std::uint32_t* counter_;  // Null if no tile waits for another.
  void* statuses_;
  std::uint32_t tickets_;
  std::uint32_t epoch_;
};

}  // namespace warpfold::detail
