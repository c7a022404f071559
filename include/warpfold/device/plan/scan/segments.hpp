// The plan for segments/scan.cuh: scans that restart at offsets, or wherever a key changes.
//
// A tile starts with a segment or with a subtree of one, and ends within the length of two subtrees. It may
// be several columns wide.
#pragma once

#include <cstdint>
#include <cstdlib>

#include "warpfold/device/plan/scan/rows.hpp"
#include "warpfold/device/plan/segments.hpp"
#include "warpfold/device/plan/tile.hpp"

namespace warpfold::detail {

inline constexpr int segment_scan_threads = 128;
inline constexpr int segment_scan_chunk = 16;  // The positions that a thread scans in registers.
inline constexpr int tiny_segment_length = 4;  // Segments of up to this length skip the chunks' tree.
inline constexpr int segment_store_batch = 8;

// The cell of a position. A cell of padding follows every 32, so threads a chunk apart use different banks.
WARPFOLD_INLINE int padded_cell(int position) { return position + (position >> 5); }

// How a thread steps through an array, in bytes.
struct array_steps {
  std::int64_t position;
  int within_batch;  // From one value of a batch to the next.
  int batch;         // 1 where that step would not fit in 32 bits.
};

inline array_steps plan_array_steps(std::int64_t bytes, int positions_apart, int batch) {
  if (std::abs(bytes) > INT32_MAX / positions_apart) return {bytes, 0, 1};
  return {bytes, static_cast<int>(bytes * positions_apart), batch};
}

struct segment_scan_work {
  axis columns;
  int column_bits;
  int positions_apart;  // Of the values that one thread loads or stores.
  int subtree;
  merge_path path;    // With offsets.
  int max_positions;  // In a tile.
  int max_bounds;
  int max_queued;

  // A tile's number counts column tiles, then any other kept axes, and last the tiles along the scan.
  divider<int> column_tiles;
  divider<int> tiles_across;  // The product of all but the last of those.
  std::int64_t tiles_along;
  std::int64_t tiles;
  int prefetch_distance;  // In tiles. 0 unless the values are one packed column.

  array_steps input;
  array_steps output;
  int output_bytes;  // Of an element.

  // Shared memory holds the cells, with a column every `column_pitch` of them, and then these arrays.
  int column_pitch;
  int nodes_offset;
  int carries_offset;
  int slots_offset;
  int bounds_offset;
  int queue_offset;
  int shared_bytes;

  [[nodiscard]] std::int64_t statuses() const { return tiles_along > 1 ? tiles << column_bits : 0; }
};

struct segment_scan_plan {
  segment_scan_work work;
  tile_queue_plan queue;

  workspace_array tile_starts;  // With offsets.

  // With keys, a running maximum over these finds the run that each tile starts in.
  workspace_array run_starts;
  row_scan_plan run_start_scan;
};

inline segment_scan_work lay_out_segment_scan(const scan_problem& problem, int cells, int column_bits) {
  const int state_bytes = problem.kernels.state_bytes;
  const std::int64_t length = problem.along().extent;
  segment_scan_work work{};
  work.columns = choose_tile_axes(problem.shape).columns;
  work.column_bits = column_bits;
  work.positions_apart = greater(segment_scan_threads >> column_bits, warp_size);
  work.subtree = greater(cells >> column_bits, segment_scan_chunk);
  work.max_positions = 2 * work.subtree + segment_end_weight;
  if (problem.has_keys) {
    // The ends of runs are not known beforehand, so tiles divide the values alone.
    work.tiles_along = ceil_div<std::int64_t>(length, work.subtree);
    work.max_bounds = work.max_positions + 4;
    work.max_queued = work.max_positions / (tiny_segment_length + 1) + 4;
  } else {
    const merge_path& path = work.path = {length, problem.segments->count, work.subtree};
    work.tiles_along = path.tiles;
    work.max_bounds = path.max_bounds();
    work.max_queued = path.max_segments_longer_than(tiny_segment_length);
  }

  const auto column_tiles = ceil_div<std::int64_t>(work.columns.extent, 1 << column_bits);
  const std::int64_t tiles_across = index_count(problem.shape.kept) / work.columns.extent * column_tiles;
  work.column_tiles = block_divider(column_tiles);
  work.tiles_across = block_divider(tiles_across);
  work.tiles = tiles_across * work.tiles_along;

  const int slots = ceil_div(work.max_positions, segment_scan_chunk);
  // Each column starts in its own part of the banks.
  work.column_pitch = round_up(padded_cell(work.max_positions) + 1, 32) + (32 >> column_bits);
  work.nodes_offset = round_up((work.column_pitch << column_bits) * problem.kernels.cell_bytes, 16);
  work.carries_offset = work.nodes_offset + (slots << column_bits) * state_bytes;
  work.slots_offset =
      round_up(work.carries_offset + (log2_of(work.tiles_along) << column_bits) * state_bytes, 16);
  work.bounds_offset = work.slots_offset + 4 * slots;
  work.queue_offset = work.bounds_offset + 2 * work.max_bounds;
  work.shared_bytes = work.queue_offset + 2 * work.max_queued;
  return work;
}

// The largest and widest tile whose shared memory and statuses fit.
inline segment_scan_work choose_segment_scan_tile(const scan_problem& problem, const target_gpu& gpu) {
  const std::int64_t budget = problem.budget() / 4 * 3;  // The rest is for the tile starts.
  const int widest = log2_of(lesser<std::int64_t>(choose_tile_axes(problem.shape).columns.extent, warp_size));
  for (int cells = floor_power(gpu.tuning.scan_subtree_bytes / problem.kernels.cell_bytes); cells > 0;
       cells /= 2) {
    for (int column_bits = widest; column_bits >= 0; --column_bits) {
      const segment_scan_work work = lay_out_segment_scan(problem, cells, column_bits);
      if (work.shared_bytes <= max_shared_bytes &&
          (column_bits == 0 || work.statuses() * status_bytes(problem.kernels.state_bytes) <= budget)) {
        return work;
      }
    }
  }
  fail(status::unsupported_type, "the element and state types are too large for shared memory");
}

inline segment_scan_plan plan_segment_scan(const scan_problem& problem, const target_gpu& gpu,
                                           workspace_layout& workspace) {
  segment_scan_plan plan{};
  segment_scan_work& work = plan.work = choose_segment_scan_tile(problem, gpu);
  const offset_set& step = problem.along().stride;
  work.input = plan_array_steps(step.input * problem.input.element_bytes, work.positions_apart,
                                values_per_batch(problem.kernels.value_bytes));
  work.output_bytes = problem.output.element_bytes;
  work.output = plan_array_steps(step.output * work.output_bytes, work.positions_apart, segment_store_batch);
  work.prefetch_distance =
      work.tiles_across.value() == 1 && step.input == 1 ? gpu.tuning.scan_prefetch_tiles : 0;

  plan.queue = plan_tile_queue(work.tiles, work.statuses(), problem.kernels.state_bytes, workspace);
  if (problem.has_keys) {
    constexpr int index_bytes = sizeof(std::int64_t);
    plan.run_starts = workspace.reserve(workspace_region::data, work.tiles_along * index_bytes);
    plan.run_start_scan =
        plan_row_scan({1}, work.tiles_along, row_scan_shape_for(index_bytes, index_bytes, index_bytes),
                      index_bytes, gpu, workspace);
  } else {
    plan.tile_starts = reserve_tile_starts(work.path.tiles, workspace);
  }
  return plan;
}

}  // namespace warpfold::detail
