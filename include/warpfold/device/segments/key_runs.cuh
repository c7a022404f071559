// Dividing runs of equal keys into tiles, as merge_path.cuh does for offsets, without ever listing all the
// runs.
//
// Tile t would start at position t * subtree. It moves back to the start of a subtree of the run that holds
// that position.
#pragma once

#include <cstdint>

#include "warpfold/block/scan.cuh"
#include "warpfold/core/keys.hpp"
#include "warpfold/device/plan/scan/segments.hpp"
#include "warpfold/device/scan/rows.cuh"
#include "warpfold/ops/minmax.hpp"
#include "warpfold/ops/sum.hpp"

namespace warpfold::detail {

// A warp for each tile finds the last start of a run among the `subtree` positions up to the tile's, or else
// gives 0. It is a template so that it is compiled only where it is used.
template <class Index>
__global__ void find_run_starts_kernel(const key_array keys, std::int64_t tiles, int subtree,
                                       Index* run_starts) {
  const std::int64_t tile = grid_rank() / warp_size;
  ptx::follow_previous_kernel();
  if (tile >= tiles) return;
  std::int64_t start = 0;
  for (int back = 0; tile > 0 && back < subtree; back += warp_size) {
    const std::int64_t nearest = tile * subtree - back;
    const unsigned found =
        __ballot_sync(whole_warp, back + lane_index() < subtree && keys.starts_run(nearest - lane_index()));
    if (found == 0) continue;
    start = nearest - (__ffs(static_cast<int>(found)) - 1);
    break;
  }
  if (lane_index() == 0) run_starts[tile] = start;
}

// Finds where the run that holds each tile's position starts.
template <class Index>
void launch_run_search(const segment_scan_plan& plan, const key_array& keys, Index* run_starts,
                       const bound_workspace& memory) {
  const std::int64_t tiles = plan.work.tiles_along;
  launch<find_run_starts_kernel<Index>>(thread_for_each(tiles * warp_size), memory.stream, keys, tiles,
                                        plan.work.subtree, run_starts);
  // That is the greatest start that was found up to there.
  const row_scan<Index, Index, ops::max<Index>, unchanged, identity_of> running_maximum = {
      run_starts, run_starts, {}, {}, {}, false, plan.run_start_scan.work};
  launch_pipeline(plan.run_start_scan.pipeline, running_maximum, memory);
}

WARPFOLD_DEVICE tile_start tile_start_in_run(const std::int64_t* run_starts, std::int64_t tile,
                                             const segment_scan_work& work, std::int64_t length) {
  if (tile == work.tiles_along) return {0, length, 0};
  const std::int64_t before = (tile * work.subtree - run_starts[tile]) & -work.subtree;
  return {0, run_starts[tile] + before, before};
}

// Fills `bounds` with the runs that start inside a tile, and returns their number. Every thread must call,
// and the tile has at most 64 positions for each.
WARPFOLD_DEVICE int list_runs(const key_array& keys, std::int64_t first, int positions,
                              std::uint16_t* bounds) {
  const int thread = static_cast<int>(threadIdx.x);
  const int lane = lane_index();
  // The warp reads 32 keys at a time, and each thread collects the flags of a contiguous range of its own.
  const int words = ceil_div(positions, static_cast<int>(blockDim.x) * warp_size);
  std::uint64_t flags = 0;
  const int warp_first = (thread - lane) * words * warp_size;
  WARPFOLD_ROLLED
  for (int word = 0; word < words * warp_size && warp_first + word * warp_size < positions; ++word) {
    const int own = warp_first + word * warp_size + lane;
    const std::uint64_t found =
        __ballot_sync(whole_warp, own > 0 && own < positions && keys.starts_run(first + own));
    if (word / words == lane) flags |= found << (word % words * warp_size);
  }
  int next = 1 + block::exclusive_scan(__popcll(flags), ops::sum<int>{});
  for (; flags != 0; flags &= flags - 1)
    bounds[next++] = thread * words * warp_size + __ffsll(static_cast<long long>(flags)) - 1;
  __shared__ int count;
  if (thread == blockDim.x - 1) {
    bounds[0] = 0;
    bounds[next] = positions;
    count = next - 1;
  }
  __syncthreads();
  return count;
}

}  // namespace warpfold::detail
