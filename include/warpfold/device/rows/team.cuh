// The threads that share a row, and how they combine their totals. plan/rows.hpp describes a team.
#pragma once

#include <cstdint>

#include "warpfold/device/plan/rows.hpp"
#include "warpfold/device/reduce/side_by_side.cuh"
#include "warpfold/device/runtime/cluster.cuh"
#include "warpfold/device/runtime/launch.cuh"
#include "warpfold/ops/tree.hpp"
#include "warpfold/warp/reduce.cuh"

namespace warpfold::detail {

// A maximum that may leave NaN out.
template <class A>
struct peak_op {
  [[nodiscard]] WARPFOLD_DEVICE A identity() const { return -infinity<A>; }
  [[nodiscard]] WARPFOLD_DEVICE A neutral() const { return identity(); }
  [[nodiscard]] WARPFOLD_DEVICE A combine(A left, A right) const { return at_least(left, right); }
};

// Every thread of the grid makes one of these, and all the threads of a cluster then make the same calls. The
// operators commute, so neither of two lanes needs to know which has the left subtree.
class row_team {
 public:
  WARPFOLD_DEVICE explicit row_team(const row_teams& shape) : shape_(shape) {
    const division<int> block = shape.blocks.divide(static_cast<int>(blockIdx.x));
    // After the shuffle, the compiler knows that a whole warp takes each branch on this.
    const division<int> own_warp =
        shape.block_warps.divide(__shfl_sync(whole_warp, static_cast<int>(threadIdx.x / warp_size), 0));
    const auto own_lane = static_cast<int>(threadIdx.x % warp_size);
    const std::int64_t crew = std::int64_t{block.quotient} * shape.crews + own_warp.quotient;
    const std::int64_t in_spacing = crew & ((1 << shape.spacing_bits) - 1);
    number = ((crew - in_spacing) << (log2_of(+warp_size) - shape.lane_bits)) + in_spacing +
             (own_lane >> shape.lane_bits << shape.spacing_bits);
    warp = block.remainder * shape.block_warps.value() + own_warp.remainder;
    lane = own_lane & (lanes() - 1);
    first_slot_ = (own_warp.quotient * warp_size << shape.slot_row_bits) + own_lane - lane;
    if (!is_cluster()) return;
    if (threadIdx.x < 2) ptx::open_mailbox(mailboxes() + threadIdx.x);
    ptx::arrive_in_cluster();
  }

  // Called before each row. Otherwise the compiler computes all that follows from a thread's place only once,
  // and then has no registers to keep it in.
  WARPFOLD_DEVICE void start_row() {
    warp = __shfl_sync(whole_warp, warp, 0);
    lane = ptx::keep(lane);
    first_slot_ = ptx::keep(first_slot_);
  }

  [[nodiscard]] WARPFOLD_DEVICE int lanes() const { return 1 << shape_.lane_bits; }
  [[nodiscard]] WARPFOLD_DEVICE bool is_leader() const { return warp == 0 && lane == 0; }

  // The number in the warp of the team's lane `distance` further on, going round at the end.
  [[nodiscard]] WARPFOLD_DEVICE int lane_at(int distance) const {
    return ptx::keep(lane_index() - lane + ((lane + distance) & (lanes() - 1)));
  }

  // Joins the lanes that differ in the bits from First up to, but without, `end`.
  template <int First = 1, class Op, class A>
  WARPFOLD_DEVICE static A fold_lanes(const Op& op, A value, int end) {
    WARPFOLD_UNROLL
    for (int bit = First; bit < warp_size; bit *= 2) {
      if (bit >= end) break;
      value = op.combine(value, shuffle_xor(value, bit));
    }
    return value;
  }

  // The tree over the team's lanes for each of N totals, and then over those.
  template <class Op, class A, int N>
  WARPFOLD_DEVICE A fold_vectors(const Op& op, items<A, N> totals) const {
    if (lanes() >= N) {
      const A own = reduce_loads<N>(
          lane_index(), [&](int k) { return totals.item[k]; }, [](int /*number*/) { return true; },
          [&](A left, A right, int /*number*/) { return op.combine(left, right); });
      return fold_lanes(op, fold_lanes<N>(op, own, lanes()), N);
    }
    WARPFOLD_ROLLED
    for (int bit = 1; bit < lanes(); bit *= 2) {
      WARPFOLD_UNROLL
      for (int k = 0; k < N; ++k)
        totals.item[k] = op.combine(totals.item[k], shuffle_xor(totals.item[k], bit));
    }
    return fold_items(op, totals.item);
  }

  // From one or two totals of each warp to those of the team. A total has a table of slots, with a column for
  // each lane of the team, which holds the neighbouring warps that the lane will fold.
  template <class Op, class A, int N>
  WARPFOLD_DEVICE void fold_warps(const Op& op, items<A, N>& totals) {
    if (shape_.warps == 1) return;
    // Exchanges take turns between two buffers, so that one wait each is enough.
    const unsigned turn = exchanges_ % 2;
    A* const tables = dynamic_shared<A>(row_mailbox_bytes) + turn * 2 * shape_.table_slots + first_slot_;
    const int rows = 1 << shape_.slot_row_bits;

    // Give the totals to every block of the team.
    A* const own = tables + (warp & (rows - 1)) * warp_size + (warp >> shape_.slot_row_bits);
    if (is_cluster()) {
      if (exchanges_ == 0) ptx::wait_for_cluster();
      if (threadIdx.x == 0) ptx::expect_bytes(mailboxes() + turn, shape_.warps * N * sizeof(A));
      WARPFOLD_UNROLL
      for (int i = 0; i < N; ++i) {
        if (lane < shape_.blocks.value())
          ptx::send(lane, own + i * shape_.table_slots, mailboxes() + turn, totals.item[i]);
      }
      ptx::wait_for_bytes(mailboxes() + turn, exchanges_ / 2);
    } else {
      WARPFOLD_UNROLL
      for (int i = 0; i < N; ++i) own[i * shape_.table_slots] = totals.item[i];
      __syncthreads();
    }
    ++exchanges_;

    // Every warp folds them all.
    const int column = lane & (shape_.slot_columns - 1);
    const int count = lesser(shape_.warps - (column << shape_.slot_row_bits), rows);
    const side_by_side<Op, N> together{op};
    const auto totals_in = [&](int row) {
      return together.each([&](int i) {
        return row < count ? tables[i * shape_.table_slots + row * warp_size + column] : op.neutral();
      });
    };
    totals = rows == 1 ? totals_in(0) : fold_states<row_totals_per_lane>(together, 0, totals_in);
    totals = fold_lanes(together, totals, shape_.slot_columns);
  }

  std::int64_t number;  // The team's, in the grid.
  int warp;             // This thread's, in the team.
  int lane;

 private:
  [[nodiscard]] WARPFOLD_DEVICE bool is_cluster() const { return shape_.blocks.value() > 1; }
  WARPFOLD_DEVICE static std::uint64_t* mailboxes() { return dynamic_shared<std::uint64_t>(0); }

  const row_teams& shape_;
  int first_slot_;
  unsigned exchanges_ = 0;
};

}  // namespace warpfold::detail
