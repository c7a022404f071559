// Cutting runs of equal keys into tiles, as segment_tiles.cuh does for offsets, without ever listing all the
// runs.
#pragma once

#include <cstdint>

#include "warpfold/block/scan.cuh"
#include "warpfold/core/keys.hpp"
#include "warpfold/device/scan_rows.cuh"
#include "warpfold/device/segment_tiles.cuh"
#include "warpfold/ops/minmax.hpp"
#include "warpfold/ops/sum.hpp"

namespace warpfold::detail {

// A warp for each mark, a multiple of `piece`, finds the last start of a run since the mark before, or else
// gives 0.
template <class Index>
__global__ void find_run_starts_kernel(const key_array keys, std::int64_t marks, int piece, Index* starts) {
  const std::int64_t mark = grid_rank() / warp_size;
  ptx::follow_previous_kernel();
  if (mark >= marks) return;
  std::int64_t start = 0;
  for (int back = 0; mark > 0 && back < piece; back += warp_size) {
    const std::int64_t nearest = mark * piece - back;
    const unsigned found =
        __ballot_sync(whole_warp, back + lane_index() < piece && keys.starts_run(nearest - lane_index()));
    if (found == 0) continue;
    start = nearest - (__ffs(static_cast<int>(found)) - 1);
    break;
  }
  if (lane_index() == 0) starts[mark] = start;
}

template <class Cut>
__global__ void cut_runs_kernel(const std::int64_t* starts, std::int64_t marks, int piece,
                                std::int64_t length, Cut* cuts) {
  const std::int64_t mark = grid_rank();
  ptx::follow_previous_kernel();
  if (mark == marks) cuts[mark] = {0, length, 0};
  if (mark >= marks) return;
  const std::int64_t passed = (mark * piece - starts[mark]) & -piece;
  cuts[mark] = {0, starts[mark] + passed, passed};
}

// `starts` is scratch for a value a tile.
template <class Cut>
void cut_runs(const key_array& keys, std::int64_t length, int piece, std::int64_t* starts, Cut* cuts,
              cudaStream_t stream) {
  const auto marks = ceil_div<std::int64_t>(length, piece);
  launch<find_run_starts_kernel<decltype(Cut::position)>>(thread_for_each(marks * warp_size), stream, keys,
                                                          marks, piece, starts);
  // The start of the run that holds a mark is the latest that was found up to there.
  try_scan_rows(starts, starts, ops::max<decltype(Cut::position)>{}, unchanged{}, identity_of{},
                {{}, {{marks, {1, 0, 0, 1, 0}}}}, false, stream);
  launch<cut_runs_kernel<Cut>>(thread_for_each(marks + 1), stream, starts, marks, piece, length, cuts);
}

// Lists the runs that start inside a tile, and returns how many. Every thread must call, for at most 64
// values each.
WARPFOLD_DEVICE int list_runs(const key_array& keys, std::int64_t position, int values,
                              std::uint16_t* bounds) {
  const int thread = static_cast<int>(threadIdx.x);
  const int lane = lane_index();
  // Each thread ends up with the flags of a stretch of its own, which its warp has read side by side.
  const int words = ceil_div(values, static_cast<int>(blockDim.x) * warp_size);
  std::uint64_t flags = 0;
  const int warp_first = (thread - lane) * words * warp_size;
  WARPFOLD_ROLLED
  for (int word = 0; word < words * warp_size && warp_first + word * warp_size < values; ++word) {
    const int own = warp_first + word * warp_size + lane;
    const std::uint64_t found =
        __ballot_sync(whole_warp, own > 0 && own < values && keys.starts_run(position + own));
    if (word / words == lane) flags |= found << (word % words * warp_size);
  }
  int next = 1 + block::exclusive_scan(__popcll(flags), ops::sum<int>{});
  for (; flags != 0; flags &= flags - 1)
    bounds[next++] = thread * words * warp_size + __ffsll(static_cast<long long>(flags)) - 1;
  __shared__ int count;
  if (thread == blockDim.x - 1) {
    bounds[0] = 0;
    bounds[next] = values;
    count = next - 1;
  }
  __syncthreads();
  return count;
}

}  // namespace warpfold::detail
