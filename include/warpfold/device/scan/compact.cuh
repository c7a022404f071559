// Stable compaction in a single pass. A scan of counts needs only the flags. The selected values are then
// read, and the others never are.
//
// `picker.from(first)` gives an object with the functions `selects(offset)` and `value(offset)`, for the
// values from `first` on. If the flags are a packed array of bools, the object has that as its member `mask`.
#pragma once

#include <cstdint>

#include "warpfold/device/grid/look_back.cuh"
#include "warpfold/device/plan/select.hpp"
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

// Writes a word of 32 flags for each of a warp's `loads`. Only the first `room` values exist.
template <int InFlight, class Picker>
WARPFOLD_DEVICE void read_selection(const Picker& picker, int loads, int room, std::uint32_t* flags) {
  const int lane = lane_index();
  if constexpr (requires { picker.mask; }) {
    constexpr int vectors = max_select_loads_per_warp / 16;
    if (room == loads * warp_size && loads % 16 == 0 &&
        reinterpret_cast<std::uintptr_t>(picker.mask) % 16 == 0) {
      std::uint32_t halves[vectors];
      WARPFOLD_UNROLL
      for (int i = 0; i < vectors; ++i) {
        const int offset = (lesser(i, loads / 16 - 1) * warp_size + lane) * 16;
        halves[i] = read_flags<16, 1>(strided_run<int>{picker.mask + offset, 1, true});
      }
      WARPFOLD_UNROLL
      for (int i = 0; i < vectors; ++i) {
        const std::uint32_t upper = shuffle_down(halves[i], 1);
        if (lane % 2 == 0) flags[(i * warp_size + lane) / 2] = halves[i] | (upper << 16);
      }
      return;
    }
  }
  WARPFOLD_ROLLED
  for (int first = 0; first < loads; first += InFlight) {
    std::uint32_t own = 0;
    if (room > first * warp_size) {
      WARPFOLD_UNROLL
      for (int load = 0; load < InFlight; ++load) {
        const int offset = (first + load) * warp_size + lane;
        own |= static_cast<std::uint32_t>(picker.selects(lesser(offset, room - 1)) && offset < room) << load;
      }
    }
    WARPFOLD_UNROLL
    for (int load = 0; load < InFlight; ++load) {
      const std::uint32_t word = __ballot_sync(whole_warp, (own >> load & 1) != 0);
      if (lane == 0) flags[first + load] = word;
    }
  }
}

// A warp that selects no more than one value in this many lists them first, and then copies them with no lane
// idle.
inline constexpr int sparse_selection = 8;

template <int InFlight, class T, class Picker>
WARPFOLD_DEVICE void copy_sparse(const Picker& picker, const std::uint32_t* flags, int loads,
                                 std::uint16_t* offsets, T* output, std::int64_t stride, int count) {
  const int lane = lane_index();
  WARPFOLD_ROLLED
  for (int first = 0, listed = 0; first < loads; first += warp_size) {
    std::uint32_t word = first + lane < loads ? flags[first + lane] : 0;
    const int end = warp::inclusive_scan(__popc(word), ops::sum<int>{});
    for (int place = listed + end - __popc(word); word != 0; word &= word - 1)
      offsets[place++] = (first + lane) * warp_size + __ffs(static_cast<int>(word)) - 1;
    listed += shuffle(end, warp_size - 1);
  }
  __syncwarp();
  WARPFOLD_ROLLED
  for (int place = lane; place < count; place += InFlight * warp_size) {
    items<T, InFlight> values;
    WARPFOLD_UNROLL
    for (int j = 0; j < InFlight; ++j) {
      if (place + j * warp_size < count) values.item[j] = picker.value(offsets[place + j * warp_size]);
    }
    WARPFOLD_UNROLL
    for (int j = 0; j < InFlight; ++j) {
      if (place + j * warp_size < count) output[(place + j * warp_size) * stride] = values.item[j];
    }
  }
}

template <int InFlight, class T, class Picker>
WARPFOLD_DEVICE void copy_dense(const Picker& picker, const std::uint32_t* flags, T* output,
                                std::int64_t stride, int count) {
  const int lane = lane_index();
  const std::uint32_t own_bit = 1U << lane;
  WARPFOLD_ROLLED
  for (int load = 0, placed = 0; placed < count; load += InFlight) {
    items<T, InFlight> values;
    WARPFOLD_UNROLL
    for (int j = 0; j < InFlight; ++j) {
      if ((flags[load + j] & own_bit) != 0) values.item[j] = picker.value((load + j) * warp_size + lane);
    }
    __syncwarp();  // This makes the compiler read the flags again instead of keeping them in registers.
    WARPFOLD_UNROLL
    for (int j = 0; j < InFlight; ++j) {
      const std::uint32_t word = flags[load + j];
      const int place = placed + __popc(word & (own_bit - 1));
      if ((word & own_bit) != 0 && place < count) output[place * stride] = values.item[j];
      placed += __popc(word);
    }
  }
}

template <class T, class Picker>
inline constexpr int compaction_loads_in_flight = select_loads_in_flight(sizeof(T));

// A picker that spends registers on each address may set a lower limit.
template <class T, class Picker>
  requires(Picker::loads_in_flight > 0)
inline constexpr int compaction_loads_in_flight<T, Picker> = Picker::loads_in_flight;

template <class T, class Picker>
__global__ void __launch_bounds__(scan_threads_per_block, 4)
    compact_kernel(const __grid_constant__ Picker picker, std::int64_t length, int loads,
                   const __grid_constant__ compaction_target<T> target, const tile_queue queue) {
  constexpr int in_flight = compaction_loads_in_flight<T, Picker>;
  constexpr int warps = scan_threads_per_block / warp_size;
  __shared__ std::uint32_t all_flags[warps][max_select_loads_per_warp];
  const int warp = warp_index();
  std::uint32_t* const flags = all_flags[warp];
  ptx::follow_previous_kernel();
  const int tile = queue.take();
  const std::int64_t first = (std::int64_t{tile} * warps + warp) * loads * warp_size;
  const auto own = picker.from(first);

  // Count the warp's selected values.
  const auto room = static_cast<int>(clamp<std::int64_t>(length - first, 0, loads * warp_size));
  read_selection<in_flight>(own, loads, room, flags);
  __syncwarp();
  int lane_count = 0;
  for (int load = lane_index(); load < loads; load += warp_size) lane_count += __popc(flags[load]);
  const int warp_count = warp::reduce(lane_count, ops::sum<int>{});

  // Count those of all earlier warps.
  std::int64_t before = 0;
  const ops::sum<std::int64_t> add;
  const look_back earlier(add, queue.statuses<std::int64_t>(), queue.epoch(), warp, tile,
                          static_cast<int>(gridDim.x));
  earlier.set_warp_total(warp_count);
  __syncthreads();
  earlier.publish();
  earlier.wait_for_carries();
  earlier.visit_carries([&](std::int64_t carry) { before += carry; });
  if (tile == gridDim.x - 1 && threadIdx.x == scan_threads_per_block - 1)
    *target.count = before + warp_count - target.uncounted;

  // Copy as many as fit.
  T* const output = target.output + before * target.stride;
  const auto count = static_cast<int>(clamp<std::int64_t>(target.capacity - before, 0, warp_count));
  if (warp_count <= loads * (warp_size / sparse_selection)) {
    __shared__ std::uint16_t offsets[warps][max_select_loads_per_warp * warp_size / sparse_selection];
    copy_sparse<lesser(in_flight, 4)>(own, flags, loads, offsets[warp], output, target.stride, count);
  } else {
    copy_dense<in_flight>(own, flags, output, target.stride, count);
  }
}

template <class T, class Picker>
void launch_compact(const gpu_select_plan& plan, const Picker& picker, std::int64_t length,
                    const compaction_target<T>& target, const bound_workspace& memory) {
  launch<compact_kernel<T, Picker>>(plan.grid, memory.stream, picker, length, plan.loads_per_warp, target,
                                    tile_queue(plan.queue, memory));
}

}  // namespace warpfold::detail
