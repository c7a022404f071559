// Folding the partials of a row's blocks within the same launch.
//
// The blocks of a row form groups, and each block takes a ticket from its group's counter as it starts. The
// block with the last ticket folds the group's partials. It may wait for them, because their blocks have all
// started, in whatever order the GPU starts blocks. It then joins a group of the next level in the same way.
// The counters and statuses are left as zeros, as they were found.
#pragma once

#include <cstdint>

#include "warpfold/block/reduce.cuh"
#include "warpfold/device/grid/tile_status.cuh"
#include "warpfold/device/plan/reduce/rows.hpp"

namespace warpfold::detail {

template <class State>
class last_block_fold {
 public:
  // The two arrays are those of the row, level by level.
  WARPFOLD_DEVICE last_block_fold(tile_status<State>* statuses, std::uint32_t* counters, int split,
                                  int splits)
      : statuses_(statuses), counters_(counters), split_(split), splits_(splits) {
    if (splits > 1) take_ticket();
  }

  // For thread 0.
  WARPFOLD_DEVICE void publish(const State& partial) const { statuses_[split_].publish(partial); }

  // Every thread must call. In one block of the row, thread 0 then calls `emit` with the row's total.
  template <class Op, class Emit>
  WARPFOLD_DEVICE void fold(const Op& op, const Emit& emit) {
    const int thread = static_cast<int>(threadIdx.x);
    while (__syncthreads_or(ticket_ == members() - 1) != 0) {
      const int count = members();
      tile_status<State>* const own = statuses_ + split_ / group * group + thread * per_thread;
      statuses_ += splits_;
      splits_ = ceil_div(splits_, +group);
      split_ /= group;
      counters_ += splits_;
      if (splits_ > 1) take_ticket();

      const int valid = clamp(count - thread * per_thread, 0, +per_thread);
      const items<State, per_thread> partials = collect(own, valid);
      const State subtotal = valid == 0
                                 ? op.identity()
                                 : fold_first<per_thread>(op, valid, [&](int i) { return partials.item[i]; });
      const State total = reduce_threads(op, subtotal, ceil_div(count, +per_thread));
      if (thread == 0) splits_ > 1 ? publish(total) : emit(total);
      if (splits_ == 1) return;
    }
  }

 private:
  static constexpr int per_thread = last_block_partials_per_thread(sizeof(State));
  static constexpr int group = per_thread * row_threads;

  [[nodiscard]] WARPFOLD_DEVICE int members() const {
    return lesser(splits_ - split_ / group * group, +group);
  }

  // The last ticket sets the counter back to 0.
  WARPFOLD_DEVICE void take_ticket() {
    if (threadIdx.x == 0) ticket_ = static_cast<int>(atomicInc(counters_ + split_ / group, members() - 1));
  }

  // Waits for `valid` neighbouring statuses, and empties them.
  WARPFOLD_DEVICE static items<State, per_thread> collect(tile_status<State>* statuses, int valid) {
    items<State, per_thread> partials;
    for (bool arrived = false; !arrived;) {
      arrived = true;
      WARPFOLD_UNROLL
      for (int i = 0; i < per_thread; ++i) {
        if (i < valid) arrived &= statuses[i].try_read(partials.item[i]);
      }
    }
    WARPFOLD_UNROLL
    for (int i = 0; i < per_thread; ++i) {
      if (i < valid) statuses[i].clear();
    }
    return partials;
  }

  // The first four describe the current level.
  tile_status<State>* statuses_;
  std::uint32_t* counters_;
  int split_;
  int splits_;
  int ticket_ = -1;
};

}  // namespace warpfold::detail
