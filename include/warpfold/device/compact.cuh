// Stable compaction in one pass: a scan of counts, which needs only the flags. Then the values that are kept
// are fetched, and the others never.
#pragma once

#include <cstdint>

#include "warpfold/device/look_back.cuh"
#include "warpfold/device/tile_queue.cuh"
#include "warpfold/ops/sum.hpp"
#include "warpfold/warp/reduce.cuh"
#include "warpfold/warp/scan.cuh"

namespace warpfold::detail {

template <class T>
struct compaction_target {
  T* output;
  std::int64_t stride;
  std::int64_t capacity;
  std::int64_t* count;
  int uncounted;  // Values that are written but left out of the count.
};

// A warp's share is some runs of a value a lane. It has this many runs in flight, and at most the second.
template <class T>
inline constexpr int compaction_batch = clamp<int>(floor_power(128 / sizeof(T)), 1, 32);
inline constexpr int most_compaction_runs = 128;

// A bit for each of the `runs` * 32 values from the picker's first, of which `room` exist.
template <int Batch, class Picker>
WARPFOLD_DEVICE void find_keepers(const Picker& picker, int runs, int room, std::uint32_t* keepers) {
  const int lane = lane_index();
  if constexpr (requires { picker.mask; }) {
    constexpr int loads = most_compaction_runs / 16;
    if (room == runs * warp_size && runs % 16 == 0 &&
        reinterpret_cast<std::uintptr_t>(picker.mask) % 16 == 0) {
      std::uint32_t flags[loads];
      WARPFOLD_UNROLL
      for (int i = 0; i < loads; ++i) {
        const int offset = (lesser(i, runs / 16 - 1) * warp_size + lane) * 16;
        flags[i] = read_flags<16, 1>(strided_run<int>{picker.mask + offset, 1, true});
      }
      WARPFOLD_UNROLL
      for (int i = 0; i < loads; ++i) {
        const std::uint32_t upper = shuffle_down(flags[i], 1);
        if (lane % 2 == 0) keepers[(i * warp_size + lane) / 2] = flags[i] | (upper << 16);
      }
      return;
    }
  }
  WARPFOLD_ROLLED
  for (int first = 0; first < runs; first += Batch) {
    std::uint32_t kept = 0;
    if (room > first * warp_size) {
      WARPFOLD_UNROLL
      for (int run = 0; run < Batch; ++run) {
        const int offset = (first + run) * warp_size + lane;
        kept |= static_cast<std::uint32_t>(picker.keeps(lesser(offset, room - 1)) && offset < room) << run;
      }
    }
    WARPFOLD_UNROLL
    for (int run = 0; run < Batch; ++run) {
      const std::uint32_t word = __ballot_sync(whole_warp, (kept >> run & 1) != 0);
      if (lane == 0) keepers[first + run] = word;
    }
  }
}

// Up to this many keepers of a warp are listed, and then moved with no lane idle.
inline constexpr int most_listed_keepers = 512;

template <class T, class Picker>
WARPFOLD_DEVICE void move_few(const Picker& picker, const std::uint32_t* keepers, int runs,
                              std::uint16_t* offsets, T* output, std::int64_t stride, int capacity) {
  const int lane = lane_index();
  WARPFOLD_ROLLED
  for (int first = 0, listed = 0; first < runs; first += warp_size) {
    std::uint32_t word = first + lane < runs ? keepers[first + lane] : 0;
    int end[] = {__popc(word)};
    warp::inclusive_scan(end, ops::sum<int>{});
    for (int place = listed + end[0] - __popc(word); word != 0; word &= word - 1)
      offsets[place++] = (first + lane) * warp_size + __ffs(static_cast<int>(word)) - 1;
    listed += shuffle(end[0], warp_size - 1);
  }
  __syncwarp();
  constexpr int batch = lesser(compaction_batch<T>, 4);
  WARPFOLD_ROLLED
  for (int place = lane; place < capacity; place += batch * warp_size) {
    items<T, batch> values;
    WARPFOLD_UNROLL
    for (int j = 0; j < batch; ++j) {
      if (place + j * warp_size < capacity) values.item[j] = picker.value(offsets[place + j * warp_size]);
    }
    WARPFOLD_UNROLL
    for (int j = 0; j < batch; ++j) {
      if (place + j * warp_size < capacity) output[(place + j * warp_size) * stride] = values.item[j];
    }
  }
}

// `picker.from(first)` gives the functions `keeps(offset)` and `value(offset)` of the values from `first` on,
// and `mask` too if that is a packed array of bools.
template <class T, class Picker>
__global__ void __launch_bounds__(scan_threads_per_block, 4)
    compact_kernel(const __grid_constant__ Picker picker, std::int64_t length, int runs,
                   const __grid_constant__ compaction_target<T> target, const tile_queue queue) {
  constexpr int batch = compaction_batch<T>;
  constexpr int warps = scan_threads_per_block / warp_size;
  __shared__ std::uint32_t all_keepers[warps][most_compaction_runs];
  const int lane = lane_index();
  const int warp = warp_index();
  std::uint32_t* const keepers = all_keepers[warp];
  ptx::follow_previous_kernel();
  const int tile = queue.take();
  const std::int64_t first = (std::int64_t{tile} * warps + warp) * runs * warp_size;
  const auto own = picker.from(first);

  // Count.
  find_keepers<batch>(own, runs, static_cast<int>(clamp<std::int64_t>(length - first, 0, runs * warp_size)),
                      keepers);
  __syncwarp();
  int lane_count = 0;
  for (int run = lane; run < runs; run += warp_size) lane_count += __popc(keepers[run]);
  const int warp_count = warp::reduce(lane_count, ops::sum<int>{});
  std::int64_t before = 0;
  const ops::sum<std::int64_t> add;
  const look_back earlier(add, queue.boxes<std::int64_t>(), queue.epoch, warp, tile,
                          static_cast<int>(gridDim.x));
  earlier.offer(warp_count);
  __syncthreads();
  earlier.post();
  earlier.gather();
  earlier.visit([&](std::int64_t sibling) { before += sibling; });
  if (tile == gridDim.x - 1 && threadIdx.x == scan_threads_per_block - 1)
    *target.count = before + warp_count - target.uncounted;

  // Move.
  T* const output = target.output + before * target.stride;
  const auto capacity = static_cast<int>(clamp<std::int64_t>(target.capacity - before, 0, warp_count));
  if (warp_count <= runs * most_listed_keepers / most_compaction_runs) {
    __shared__ std::uint16_t offsets[warps][most_listed_keepers];
    return move_few(own, keepers, runs, offsets[warp], output, target.stride, capacity);
  }
  const std::uint32_t own_bit = 1U << lane;
  WARPFOLD_ROLLED
  for (int run = 0, placed = 0; placed < capacity; run += batch) {
    items<T, batch> values;
    WARPFOLD_UNROLL
    for (int j = 0; j < batch; ++j) {
      if ((keepers[run + j] & own_bit) != 0) values.item[j] = own.value((run + j) * warp_size + lane);
    }
    __syncwarp();  // Has the flags read again, rather than kept in registers.
    WARPFOLD_UNROLL
    for (int j = 0; j < batch; ++j) {
      const std::uint32_t word = keepers[run + j];
      const int place = placed + __popc(word & (own_bit - 1));
      if ((word & own_bit) != 0 && place < capacity) output[place * target.stride] = values.item[j];
      placed += __popc(word);
    }
  }
}

template <class Picker>
concept judges_by_value = requires(Picker picker) { picker.predicate; };

// Unless the picker reads a value to judge it, which should then still be in the cache when it is moved, long
// inputs get long tiles, which spend less of their time waiting for each other.
template <class T, class Picker>
void compact(const Picker& picker, std::int64_t length, const compaction_target<T>& target,
             cudaStream_t stream) {
  const std::int64_t filling =
      length / (std::int64_t{scan_threads_per_block} * tuning.select_blocks_per_sm * multiprocessor_count());
  const auto runs = static_cast<int>(clamp<std::int64_t>(floor_power(judges_by_value<Picker> ? 1 : filling),
                                                         compaction_batch<T>, most_compaction_runs));
  const auto tiles = greater<std::int64_t>(ceil_div<std::int64_t>(length, scan_threads_per_block * runs), 1);
  const queue_memory memory(stream, look_back_boxes(tiles) * std::int64_t{sizeof(mailbox<std::int64_t>)});
  launch<compact_kernel<T, Picker>>({tiles, scan_threads_per_block}, stream, picker, length, runs, target,
                                    memory.queue(tiles));
}

}  // namespace warpfold::detail
