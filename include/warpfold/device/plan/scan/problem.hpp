// All that the planners need to know about a scan, and the parts that the plans of single-pass kernels share.
#pragma once

#include <cstdint>

#include "warpfold/device/plan/kernel_plan.hpp"
#include "warpfold/device/plan/operands.hpp"

namespace warpfold::detail {

// The kernels that are compiled for an operator and a pair of types.
struct scan_kernels {
  kernel_set kinds;
  int state_bytes;
  int value_bytes;         // Of a value in registers, after widening or the transform.
  int cell_bytes;          // Of a cell of shared memory, which holds a value and then its result.
  int row_state_bytes;     // The kernels for rows are compiled for each type, and may have a narrower state.
  bool regroups = false;   // Whether the operator allows any grouping.
  int inputs = 1;          // The arrays that a value is read from.
  bool is_packed = false;  // Whether a value is a word of several narrow ones.
};

inline constexpr kernel_set row_scan_kernels =
    kernels_of<kernel_kind::scan_rows, kernel_kind::scan_rows_single_wave>;

// Only an output's alignment and element size matter.
inline operand_array describe_output(const void* data, int element_bytes) {
  return {.data = static_cast<const unsigned char*>(data),
          .begin = nullptr,
          .end = nullptr,
          .element_bytes = element_bytes};
}

struct scan_problem {
  const layout& shape;  // Its one reduced axis is the scan's.
  operand_array input;
  operand_array output;
  const segment_offsets* segments;  // Null without offsets.
  bool has_keys;
  scan_kernels kernels;

  [[nodiscard]] const axis& along() const { return shape.reduced[0]; }
  [[nodiscard]] std::int64_t budget() const {
    return workspace_budget(index_count(shape.kept) * along().extent * input.element_bytes);
  }
};

inline constexpr int scan_threads_per_block = 256;

// For grid/tile_queue.cuh. Without statuses no tile waits for another, and there is no counter either.
struct tile_queue_plan {
  workspace_array counter;
  workspace_array statuses;
  std::int64_t tickets = 0;  // All that the launch takes.
};

inline tile_queue_plan plan_tile_queue(std::int64_t tickets, std::int64_t statuses, int state_bytes,
                                       workspace_layout& workspace) {
  return {workspace.reserve(workspace_region::zeroed, statuses > 0 ? 4 : 0),
          workspace.reserve(workspace_region::tagged, statuses * status_bytes(state_bytes)), tickets};
}

// The statuses that grid/look_back.cuh needs for a sequence of tiles, over all the levels of its tree.
WARPFOLD_INLINE constexpr std::int64_t look_back_statuses(std::int64_t tiles) {
  return tiles > 1 ? tiles + tiles / (warp_size - 1) : 0;
}

// Whether all the tiles can be on the GPU at once.
inline bool is_single_wave(std::int64_t tiles, const target_gpu& gpu) {
  return tiles <= gpu.tuning.single_wave_tiles_per_sm * gpu.multiprocessors;
}

// For scan/pipeline.cuh.
struct pipeline_work {
  int tiles;
  int deferred_bytes;     // The shared memory that holds a deferred tile, or 0 if each block has one tile.
  int prefetch_distance;  // In tiles.
};

struct pipeline_plan {
  grid_shape grid;
  pipeline_work work;
  tile_queue_plan queue;
};

struct pipeline_needs {
  std::int64_t tiles;
  std::int64_t statuses;
  int state_bytes;
  int values_per_thread;
  int blocks_per_sm;  // The kernel's launch bound.
  int shared_bytes;   // Apart from a deferred tile.
  bool gains_by_deferring;
};

inline pipeline_plan plan_pipeline(const pipeline_needs& needs, const target_gpu& gpu,
                                   workspace_layout& workspace) {
  const int tile_bytes = scan_threads_per_block * needs.values_per_thread * needs.state_bytes;
  const bool defers = needs.gains_by_deferring && needs.statuses > 0 && !is_single_wave(needs.tiles, gpu) &&
                      needs.tiles < INT32_MAX / 2 && tile_bytes + needs.shared_bytes <= max_shared_bytes;
  const std::int64_t blocks = defers ? needs.blocks_per_sm * gpu.multiprocessors : needs.tiles;
  const int deferred_bytes = defers ? tile_bytes : 0;
  // A block that defers stops at its first ticket past the last tile.
  const std::int64_t tickets = needs.tiles + (defers ? blocks : 0);
  return {{blocks, scan_threads_per_block, deferred_bytes + needs.shared_bytes},
          {static_cast<int>(needs.tiles), deferred_bytes, gpu.tuning.scan_prefetch_tiles},
          plan_tile_queue(tickets, needs.statuses, needs.state_bytes, workspace)};
}

}  // namespace warpfold::detail
