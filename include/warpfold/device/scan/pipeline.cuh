// The life of a block in a single-pass scan whose tile is in registers.
//
// A tile cannot be finished until the slowest of the hundreds of loads before it has arrived, and a block
// that sits out that wait leaves the memory idle. So a block publishes its tile's total, defers the tile by
// moving it to shared memory, and takes another. By the time that one is published, the first one's carries
// are there. This cannot deadlock: between taking a ticket and publishing, a block waits only for earlier
// tiles.
#pragma once

#include <cstdint>

#include "warpfold/device/grid/look_back.cuh"

namespace warpfold::detail {

struct scan_schedule {
  tile_queue queue;
  pipeline_work work;
};

// One of the two tiles that a block has in progress.
struct scan_step {
  const scan_schedule& schedule;
  int warp;
  int tile;
  int buffer;  // 0 or 1. Each of the two tiles has its own part of the block's small shared arrays.

  // The Scan's own dynamic shared memory.
  template <class T>
  [[nodiscard]] WARPFOLD_DEVICE T* shared() const {
    return dynamic_shared<T>(schedule.work.deferred_bytes);
  }
};

// Defines states that will not be used. Left undefined, they would occupy their registers all round the
// block's loop.
template <int N, class Op>
WARPFOLD_DEVICE void leave_idle(const Op& op, state_of<Op>* states) {
  WARPFOLD_UNROLL
  for (int j = 0; j < N; ++j) states[j] = op.identity();
}

// Exchanges a thread's N states for those of its deferred tile, Group at a time.
template <int N, int Group, class T>
WARPFOLD_DEVICE void swap_with_deferred(T* own) {
  struct alignas(Group * sizeof(T) == 16 ? 16 : alignof(T)) unit {
    items<T, Group> each;
  };
  unit* const deferred = dynamic_shared<unit>(0) + threadIdx.x;
  WARPFOLD_UNROLL
  for (int first = 0; first < N; first += Group) {
    const unit older = deferred[first / Group * scan_threads_per_block];
    unit newer;
    WARPFOLD_UNROLL
    for (int j = 0; j < Group; ++j) {
      newer.each.item[j] = own[first + j];
      own[first + j] = older.each.item[j];
    }
    deferred[first / Group * scan_threads_per_block] = newer;
  }
}

// Tickets go to blocks roughly in order, so one thread can bring a later tile into L2. The first blocks do
// that before they have a ticket, and before the previous kernel has ended. L2 sees whatever that kernel
// still writes.
template <class Scan>
WARPFOLD_DEVICE void prefetch_first_tiles(const Scan& scan, const pipeline_work& work) {
  const int ahead = work.prefetch_distance;
  if (threadIdx.x != warp_size || blockIdx.x >= ahead) return;
  WARPFOLD_ROLLED
  for (auto tile = static_cast<int>(blockIdx.x); tile < lesser(2 * ahead, work.tiles); tile += ahead)
    scan.prefetch(tile);
}

template <class Scan>
WARPFOLD_DEVICE void prefetch_after(const Scan& scan, int tile, const pipeline_work& work) {
  const int ahead = work.prefetch_distance;
  if (threadIdx.x == warp_size && tile >= ahead && tile < work.tiles - ahead) scan.prefetch(tile + ahead);
}

// A Scan gives each thread `values` of type `state`, which lie in its registers in aligned runs of `group`.
// It runs `blocks` to a multiprocessor, and has these steps:
//   prefetch(tile)          one thread starts bringing a tile into L2;
//   start(step, states)     loads the tile and scans it within each warp;
//   publish(step)           after a barrier, passes the tile's total on;
//   wait_for_carries(step)  waits for the totals of earlier tiles;
//   finish(step, states)    takes those in, and stores the results.
template <class Scan>
__global__ void __launch_bounds__(scan_threads_per_block, Scan::blocks)
    scan_kernel(const __grid_constant__ Scan scan, const __grid_constant__ scan_schedule schedule) {
  // A tile that cannot fit in shared memory is never deferred, and saying so here saves the loop's registers.
  constexpr bool fits =
      scan_threads_per_block * Scan::values * sizeof(typename Scan::state) <= max_shared_bytes;
  const bool defers = fits && schedule.work.deferred_bytes > 0;
  prefetch_first_tiles(scan, schedule.work);
  ptx::follow_previous_kernel();

  WARPFOLD_ROLLED
  for (int taken = schedule.queue.take(), round = 0;; ++round) {
    // Start the new tile.
    items<typename Scan::state, Scan::values> states;
    const bool has_new_tile = !fits || taken < schedule.work.tiles;
    if (has_new_tile) {
      prefetch_after(scan, taken, schedule.work);
      const scan_step step{schedule, warp_index(), taken, round & 1};
      scan.start(step, states.item);
      __syncthreads();
      scan.publish(step);
    } else {
      leave_idle<Scan::values>(scan.op, states.item);
    }

    // Finish the deferred tile, or the new one if tiles are not deferred. The deferred tile's ticket is read
    // again rather than kept, because one spilled register costs a tenth of the speed.
    const int buffer = (round & 1) ^ (defers ? 1 : 0);
    const bool has_tile = !defers || round > 0;
    const scan_step step{schedule, warp_index(),
                         defers && has_tile ? tile_queue::ticket_of(round - 1) : taken, buffer};
    if (has_tile) scan.wait_for_carries(step);
    const bool goes_on = defers && has_new_tile;
    const int requested = goes_on ? schedule.queue.request() : 0;
    if (defers) swap_with_deferred<Scan::values, Scan::group>(states.item);
    if (has_tile) scan.finish(step, states.item);
    if (!goes_on) return;
    taken = tile_queue::receive(requested, round + 1);
  }
}

template <class Scan>
void launch_pipeline(const pipeline_plan& plan, const Scan& scan, const bound_workspace& memory) {
  launch<scan_kernel<Scan>>(plan.grid, memory.stream, scan, scan_schedule{{plan.queue, memory}, plan.work});
}

}  // namespace warpfold::detail
