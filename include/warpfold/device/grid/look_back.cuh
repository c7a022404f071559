// How a tile of a single-pass scan finds its carries: the totals of its left siblings at each level of the
// tree.
//
// This is decoupled look-back over a fixed tree with 32 children to a node. Each tile publishes its total,
// and the last child of a node publishes the node's total. One warp for each level reads the earlier children
// of the tile's ancestor there. A tile waits only for totals and never for another tile's prefix, so there is
// no serial chain, and the order of the additions is always the same.
#pragma once

#include "warpfold/block/threads.cuh"
#include "warpfold/device/grid/tile_queue.cuh"
#include "warpfold/warp/scan.cuh"

namespace warpfold::detail {

// The whole warp must call. The shuffle tells the compiler that the lanes agree.
WARPFOLD_DEVICE int warp_index() { return shuffle(static_cast<int>(threadIdx.x / warp_size), 0); }

// Calls `take(carry)` for each left sibling of a warp within its aligned group of up to 8, nearest first.
template <class Op, class TotalOf, class Take>
WARPFOLD_DEVICE void visit_left_warps(const Op& op, int warp, int group, const TotalOf& total_of,
                                      const Take& take) {
  const int rank = warp & (group - 1);
  if ((rank & 1) != 0) take(fold_states<1>(op, warp & -2, total_of));
  if ((rank & 2) != 0) take(fold_states<2>(op, warp & -4, total_of));
  if ((rank & 4) != 0) take(fold_states<4>(op, 0, total_of));
}

// Every thread calls each step in turn. A block may have two tiles in progress, and gives each its own
// `buffer`.
template <class Op>
class look_back {
  using state = state_of<Op>;

 public:
  WARPFOLD_DEVICE look_back(const Op& op, tile_status<state>* statuses, std::uint32_t epoch, int warp,
                            int tile, int tiles, int buffer = 0)
      : op_(op),
        statuses_(statuses),
        epoch_(epoch),
        warp_(warp),
        tile_(tile),
        tiles_(tiles),
        carries_(shared_array<state, tile_bits + 2 * warps, look_back>()),
        warp_totals_(carries_ + tile_bits + buffer * warps) {}

  // The last lane's `total` is the one that counts. A barrier must follow.
  WARPFOLD_DEVICE void set_warp_total(const state& total) const {
    if (lane_index() == warp_size - 1) warp_totals_[warp_] = total;
  }

  // The last warp publishes the tile's total, and that of every node that ends with the tile.
  WARPFOLD_DEVICE void publish() const {
    if (tiles_ == 1 || warp_ != warps - 1) return;
    state total = fold_states<warps>(op_, 0, [&](int warp) { return warp_totals_[warp]; });
    tile_status<state>* level = statuses_;
    WARPFOLD_ROLLED
    for (int node = tile_, nodes = tiles_;; level += nodes, node /= warp_size, nodes /= warp_size) {
      if (lane_index() == 0) level[node].publish(total, epoch_);
      if (node % warp_size != warp_size - 1) return;
      if (lane_index() < warp_size - 1) wait_for(level[node - (warp_size - 1) + lane_index()], total);
      total = shuffle(
          visit_left_siblings<warp_size>(op_, total, 0, [](int /*bit*/, const state& /*carry*/) {}), 0);
    }
  }

  // Waits for the carries from earlier tiles.
  WARPFOLD_DEVICE void wait_for_carries() const {
    if (tile_ == 0) return;
    const int shift = lesser(warp_ * level_bits, +tile_bits);
    const int node = tile_ >> shift;
    if (const int rank = node % warp_size; rank > 0) {
      const tile_status<state>* level = statuses_;
      WARPFOLD_ROLLED
      for (int below = 0; below < shift; below += level_bits) level += tiles_ >> below;
      // The spare lanes read the last earlier child too, so that the operator meets only real states.
      items<state, 1> child;
      wait_for(level[node - rank + lesser(lane_index(), rank - 1)], child.item[0]);
      visit_left_siblings<warp_size>(op_, child.item[0], rank, [&](int bit, const state& carry) {
        if (lane_index() == 0) carries_[shift + bit] = carry;
      });
    }
    __syncthreads();
  }

  // Calls `take(carry)` for each left sibling of this warp, nearest first: within the tile, and then beyond
  // it. In a tile of several sequences, each has a `group` of warps.
  template <class Take>
  WARPFOLD_DEVICE void visit_carries(const Take& take, int group = warps) const {
    visit_left_warps(op_, warp_, group, [&](int warp) { return warp_totals_[warp]; }, take);
    WARPFOLD_ROLLED
    for (int bits = tile_; bits != 0; bits &= bits - 1) take(carries_[__ffs(bits) - 1]);
  }

 private:
  static constexpr int warps = scan_threads_per_block / warp_size;
  static constexpr int level_bits = log2_of(warp_size);
  static constexpr int tile_bits = 31;
  static_assert(warps * level_bits >= tile_bits, "each level needs a warp");

  WARPFOLD_DEVICE void wait_for(const tile_status<state>& status, state& total) const {
    while (!status.try_read(total, epoch_)) {
    }
  }

  const Op& op_;
  tile_status<state>* statuses_;  // Level by level.
  std::uint32_t epoch_;
  int warp_;
  int tile_;
  int tiles_;
  state* carries_;  // One for each bit of the tile's number.
  state* warp_totals_;
};

}  // namespace warpfold::detail
