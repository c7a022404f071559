// Stable compaction in one pass: a scan of counts, which needs only the flags. The values that are kept are
// fetched while the counts are on their way, and the others never.
#pragma once

#include <cstdint>

#include "warpfold/device/look_back.cuh"
#include "warpfold/device/tile_queue.cuh"
#include "warpfold/ops/sum.hpp"
#include "warpfold/warp/reduce.cuh"

namespace warpfold::detail {

template <class T>
struct compaction_target {
  T* output;
  std::int64_t stride;
  std::int64_t capacity;
  std::int64_t* count;
  int uncounted;  // Values that are written but left out of the count.
};

// A warp takes this many steps of a value a lane.
template <class T>
inline constexpr int compaction_steps = clamp<int>(floor_power(128 / sizeof(T)), 1, 32);

// `picker.from(first)` gives the functions `keeps(offset)` and `value(offset)` of the values from `first` on.
template <class T, class Picker>
__global__ void __launch_bounds__(look_back_threads, 4)
    compact_kernel(const __grid_constant__ Picker picker, std::int64_t length,
                   const __grid_constant__ compaction_target<T> target, const tile_queue queue) {
  constexpr int steps = compaction_steps<T>;
  const int lane = lane_index();
  ptx::follow_previous_kernel();
  const int tile = queue.take();
  const std::int64_t first =
      (std::int64_t{tile} * look_back_threads + (threadIdx.x / warp_size * warp_size)) * steps + lane;
  const auto room = static_cast<int>(lesser<std::int64_t>(length - first, steps * warp_size));
  const auto own = picker.from(first);

  std::uint32_t kept = 0;
  if (room > (steps - 1) * warp_size) {
    WARPFOLD_UNROLL
    for (int step = 0; step < steps; ++step)
      kept |= static_cast<std::uint32_t>(own.keeps(step * warp_size)) << step;
  } else {
    WARPFOLD_ROLLED
    for (int step = 0; step * warp_size < room; ++step)
      kept |= static_cast<std::uint32_t>(own.keeps(step * warp_size)) << step;
  }
  items<T, steps> values;
  WARPFOLD_UNROLL
  for (int step = 0; step < steps; ++step) {
    if ((kept >> step & 1) != 0) values.item[step] = own.value(step * warp_size);
  }

  const int warp_count = warp::reduce(__popc(kept), ops::sum<int>{});
  std::int64_t before = 0;
  look_back(ops::sum<std::int64_t>{}, queue.boxes<std::int64_t>(), tile, static_cast<int>(gridDim.x),
            warp_count, [&](std::int64_t sibling) { before += sibling; });
  if (tile == gridDim.x - 1 && threadIdx.x == look_back_threads - 1)
    *target.count = before + warp_count - target.uncounted;

  T* const output = target.output + before * target.stride;
  const auto capacity = static_cast<int>(clamp<std::int64_t>(target.capacity - before, 0, warp_count));
  int placed = 0;
  WARPFOLD_UNROLL
  for (int step = 0; step < steps; ++step) {
    const bool keeps = (kept >> step & 1) != 0;
    const unsigned keepers = __ballot_sync(whole_warp, keeps);
    const int place = placed + __popc(keepers & ((1U << lane) - 1));
    if (keeps && place < capacity) output[place * target.stride] = values.item[step];
    placed += __popc(keepers);
  }
  queue.leave();
}

template <class T, class Picker>
void compact(const Picker& picker, std::int64_t length, const compaction_target<T>& target,
             cudaStream_t stream) {
  const auto tiles =
      greater<std::int64_t>(ceil_div<std::int64_t>(length, look_back_threads * compaction_steps<T>), 1);
  const queue_memory memory(stream, look_back_boxes(tiles) * std::int64_t{sizeof(mailbox<std::int64_t>)});
  launch<compact_kernel<T, Picker>>({tiles, look_back_threads}, stream, picker, length, target,
                                    memory.queue());
}

}  // namespace warpfold::detail
