// How a tile of a one-pass scan finds its left siblings.
//
// Tiles post their totals into a fixed tree with 32 children to a node, and the last child of a node posts
// the node's. One warp a level gathers the earlier children of the tile's ancestor there. No tile waits for
// another's prefix, only for totals, so there is no serial chain and the order of the additions is always the
// same.
#pragma once

#include "warpfold/block/threads.cuh"
#include "warpfold/device/mailbox.cuh"
#include "warpfold/warp/scan.cuh"

namespace warpfold::detail {

inline constexpr int look_back_threads = 256;  // A warp for each of the seven levels that 2^31 tiles have.
inline constexpr int look_back_shift = 5;

// The mailboxes for a run of tiles, level by level.
WARPFOLD_INLINE constexpr std::int64_t look_back_boxes(std::int64_t tiles) {
  return tiles > 1 ? tiles + tiles / (warp_size - 1) : 0;
}

// Calls `take(sibling)` for each left sibling of this warp, nearest first: in the tile, then beyond it.
// `warp_total` counts in the last lane. Every thread must call, once.
template <class Op, class Take>
WARPFOLD_DEVICE void look_back(const Op& op, mailbox<state_of<Op>>* boxes, int tile, int tiles,
                               const state_of<Op>& warp_total, const Take& take) {
  using state = state_of<Op>;
  constexpr int warps = look_back_threads / warp_size;
  struct storage_tag;
  state* const totals = shared_array<state, warps + 31, storage_tag>();
  state* const siblings = totals + warps;  // One for each bit of the tile's index.
  const int lane = lane_index();
  const int warp = shuffle(static_cast<int>(threadIdx.x) / warp_size, 0);
  if (lane == warp_size - 1) totals[warp] = warp_total;
  __syncthreads();
  const state tile_total = visit_left_siblings<warps>(
      op, totals[lane % warps], warp, [&](int /*level*/, const state& sibling) { take(sibling); });
  if (tiles == 1) return;
  if (threadIdx.x == 0) boxes[tile].post(tile_total);

  const int shift = lesser(warp * look_back_shift, 31);
  if (const int node = tile >> shift; node > 0) {
    for (int level = 0; level < warp; ++level) boxes += tiles >> (level * look_back_shift);
    const int digit = node % warp_size;
    // A tile that ends its ancestor's parent waits for the ancestor's own total too, which the warp below
    // posts.
    const bool ends_parent = digit == warp_size - 1 && ((tile + 1) & ((1U << shift) - 1)) == 0;
    state child = op.identity();
    if (lane < digit || ends_parent) {
      while (!boxes[node - digit + lane].peek(child)) {
      }
    }
    const state parent =
        visit_left_siblings<warp_size>(op, child, digit, [&](int level, const state& sibling) {
          if (lane == 0) siblings[shift + level] = sibling;
        });
    if (ends_parent && lane == 0) boxes[(tiles >> shift) + node / warp_size].post(parent);
  }
  __syncthreads();
  WARPFOLD_ROLLED
  for (int bits = tile; bits != 0; bits &= bits - 1) take(siblings[__ffs(bits) - 1]);
}

}  // namespace warpfold::detail
