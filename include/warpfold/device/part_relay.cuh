// Folding the totals of a row's blocks within the same launch.
//
// Each block of a group draws a ticket as it starts. The one that draws the last folds the group's totals: it
// may wait for the others, because they have all started, whatever order the GPU starts blocks in. It then
// joins a group of the next level in the same way. Tickets and mailboxes are left as zero, as they were
// found.
#pragma once

#include <cstdint>

#include "warpfold/block/reduce.cuh"
#include "warpfold/device/mailbox.cuh"

namespace warpfold::detail {

inline constexpr int row_threads = 256;

template <class State>
class part_relay {
 public:
  // A thread of the folding block waits for this many boxes at once.
  static constexpr int share = sizeof(State) <= 8 ? 4 : 1;
  static constexpr int group = share * row_threads;

  // There is one ticket more than there are boxes above the first level.
  static std::int64_t box_count(std::int64_t parts) {
    std::int64_t count = parts;
    while (parts > group) count += parts = ceil_div<std::int64_t>(parts, group);
    return count;
  }

  WARPFOLD_DEVICE part_relay(mailbox<State>* boxes, std::uint32_t* tickets, int part, int parts)
      : boxes_(boxes), tickets_(tickets), part_(part), parts_(parts) {
    if (parts > 1) draw();
  }

  // For thread 0.
  WARPFOLD_DEVICE void post(const State& total) const { boxes_[part_].post(total); }

  // Every thread must call. In one block of the row, thread 0 then calls `emit` with the row's total.
  template <class Op, class Emit>
  WARPFOLD_DEVICE void fold(const Op& op, const Emit& emit) {
    const int thread = static_cast<int>(threadIdx.x);
    while (__syncthreads_or(ticket_ == members() - 1) != 0) {
      const int count = members();
      mailbox<State>* const own = boxes_ + part_ / group * group + thread * share;
      boxes_ += parts_;
      parts_ = ceil_div(parts_, +group);
      part_ /= group;
      tickets_ += parts_;
      if (parts_ > 1) draw();

      const int valid = clamp(count - thread * share, 0, +share);
      const items<State, share> states = collect<share>(own, valid);
      right_edge<Op> edge(op);
      edge.template prepend_items<share>(valid, [&](auto n, int first) {
        // Only a lone third state starts anywhere but at 0.
        return fold_states<decltype(n)::value>(
            op, 0, [&](int i) { return pick(first != 0, states.item[2 % share], states.item[i]); });
      });
      const State total = block::reduce(edge.total(), op, ceil_div(count, +share));
      if (thread == 0) parts_ > 1 ? post(total) : emit(total);
      if (parts_ == 1) return;
    }
  }

 private:
  [[nodiscard]] WARPFOLD_DEVICE int members() const { return lesser(parts_ - part_ / group * group, +group); }

  // The last ticket sets the counter back to 0.
  WARPFOLD_DEVICE void draw() {
    if (threadIdx.x == 0) ticket_ = static_cast<int>(atomicInc(tickets_ + part_ / group, members() - 1));
  }

  mailbox<State>* boxes_;  // This and the next three are of the current level.
  std::uint32_t* tickets_;
  int part_;
  int parts_;
  int ticket_ = -1;
};

}  // namespace warpfold::detail
