// The plan for scan/compact.cuh. In one load, a warp takes one value a lane.
#pragma once

#include <cstdint>

#include "warpfold/device/plan/scan/problem.hpp"

namespace warpfold::detail {

constexpr int select_loads_in_flight(int element_bytes) {
  return clamp(floor_power(128 / element_bytes), 1, 32);
}
inline constexpr int max_select_loads_per_warp = 128;

struct gpu_select_plan : kernel_plan {
  int loads_per_warp = 0;
  tile_queue_plan queue;
};

// Long inputs get long tiles, which spend less of their time waiting for each other. But if a predicate
// `reads_values`, the tiles stay short, so that a value is still in the cache when it is copied.
inline gpu_select_plan plan_gpu_select(std::int64_t length, int element_bytes, bool reads_values,
                                       const target_gpu& gpu) {
  const std::int64_t threads = gpu.multiprocessors * gpu.tuning.select_blocks_per_sm * scan_threads_per_block;
  gpu_select_plan plan;
  plan.loads_per_warp =
      static_cast<int>(clamp<std::int64_t>(reads_values ? 1 : floor_power(length / threads),
                                           select_loads_in_flight(element_bytes), max_select_loads_per_warp));
  const auto tiles =
      greater<std::int64_t>(ceil_div<std::int64_t>(length, scan_threads_per_block * plan.loads_per_warp), 1);
  plan.kind = kernel_kind::select;
  plan.grid = {tiles, scan_threads_per_block};
  plan.queue = plan_tile_queue(tiles, look_back_statuses(tiles), sizeof(std::int64_t), plan.workspace);
  return plan;
}

}  // namespace warpfold::detail
