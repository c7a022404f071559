// The plan for a reduction of segments. A first kernel finishes every segment that is shorter than a subtree,
// and writes a partial for each subtree of the others. segments/partials.cuh folds those.
#pragma once

#include <algorithm>
#include <cstdint>
#include <cstdlib>

#include "warpfold/device/plan/reduce/problem.hpp"
#include "warpfold/device/plan/segments.hpp"
#include "warpfold/device/plan/staging.hpp"

namespace warpfold::detail {

inline constexpr int segment_threads = 128;
inline constexpr int max_segment_tiles_per_sm = 8;

// Within a tile, subtrees have two sizes: this many values, and its square.
inline constexpr int segment_tile_radix = 16;
inline constexpr int min_segment_subtree = segment_tile_radix * segment_tile_radix;
inline constexpr int max_staged_subtree = min_segment_subtree * segment_tile_radix;

// A slot has a partial, a tail and a segment number.
constexpr std::int64_t segment_slot_bytes(int state_bytes) { return 2 * state_bytes + 8; }

// At this size the slots are under 1% of the input, whatever its type, so the planner never needs more.
constexpr std::int64_t max_segment_subtree(int state_bytes) {
  return ceil_power(128 * segment_slot_bytes(state_bytes));
}

// Segments of up to this length are folded straight from the staged values.
constexpr int short_segment_length(int value_bytes) { return lesser(values_per_batch(value_bytes), 6); }

// A thread of reduce_segment_columns takes up to 16 bytes of a row, and has up to 128 bytes of rows in
// flight.
constexpr int segment_columns_per_thread(int value_bytes, int state_bytes) {
  return clamp(floor_power(32 / greater(2 * value_bytes, state_bytes)), 1, 4);
}
constexpr int segment_rows_per_batch(int value_bytes) { return clamp(floor_power(128 / value_bytes), 1, 8); }

// The windows' slots together are this many threads at most, which fill any GPU.
inline constexpr std::int64_t max_window_threads = 1 << 19;

// The slots of the partials. Level 0 has the subtrees, and a node of each higher level has 32 children.
struct segment_levels : segmented_axis {
  static constexpr int radix_shift = 5;
  static constexpr int radix = 1 << radix_shift;

  divider<std::int64_t> columns;  // The outputs of a segment. A slot has a state for each.

  [[nodiscard]] WARPFOLD_INLINE int shift(int level) const { return subtree_shift + level * radix_shift; }
  [[nodiscard]] WARPFOLD_INLINE std::int64_t slots(int level) const {
    return shift(level) < 63 ? length >> shift(level) : 0;
  }
  [[nodiscard]] WARPFOLD_INLINE std::int64_t first_slot(int level) const {
    std::int64_t total = 0;
    WARPFOLD_ROLLED
    for (int below = 0; below < level; ++below) total += slots(below);
    return total;
  }
};

// For segments/reduce_tiles.cuh.
struct segment_tile_work {
  axis columns;
  divider<int> width;  // The extent of `columns`.
  int capacity;        // The most positions in a tile.
  merge_path path;
  divider<int> tiles;     // A block's index counts the tiles of the path, and then the other kept axes.
  int prefetch_distance;  // In tiles, or 0 for none.
  int max_queued;

  // Shared memory holds the operands, the segments' bounds, a queue of segments, and the totals of the small
  // and the large subtrees.
  per_operand<staging> staged;
  int bounds_offset;
  int queue_offset;
  int small_offset;
  int large_offset;
  int shared_bytes;
};

// The kernels that stage nothing have rows of threads, which each cover all the columns. The first rows each
// take a few neighbouring segments, and fold the tail of each, which is all of a short one. The later rows
// each fold the subtree of one slot. The tails come first because their lengths are uneven.
struct segment_thread_rows {
  divider<std::int64_t> threads_per_row;
  std::int64_t tail_rows;
  int segments_per_thread;
};

// For segments/reduce_columns.cuh. A thread's columns lie along the innermost kept axis.
struct segment_column_work : segment_thread_rows {
  axis columns;
  divider<std::int64_t> threads_per_run;  // Those that share an index of the other kept axes.
  // A thread's columns are neighbours if it can load them as a vector. Otherwise neighbouring lanes take
  // neighbouring columns.
  bool takes_neighbours;
  per_operand<bool> is_packed;
};

// Contiguous int32 or int64 values, seen as their low words.
struct narrow_indices {
  const std::uint32_t* data;
  int stride_bytes;
};

// For segments/sum_vectors.cuh.
struct segment_vector_work : segment_thread_rows {
  narrow_indices offsets;
  narrow_indices order;
  int length;
  int row_bytes;  // From one row to the next.
  std::int64_t output_stride;
};

struct segment_work {
  segment_levels levels;
  workspace_array slot_segments;
  workspace_array tails;
  workspace_array nodes;

  // For reduce_segment_tiles.
  segment_tile_work tiles;
  workspace_array tile_starts;

  segment_column_work columns;
  segment_vector_work vectors;
};

// The smallest subtree from `subtree` on whose slots stay within the limit on the workspace.
inline std::int64_t fit_segment_subtree(const reduce_problem& problem, std::int64_t subtree) {
  const std::int64_t slot_bytes = segment_slot_bytes(problem.kernels.state_bytes);
  const std::int64_t values = problem.outputs() * problem.length();
  // The higher levels and the tile starts take up to an eighth of the budget.
  while (subtree < max_segment_subtree(problem.kernels.state_bytes) &&
         values / subtree * slot_bytes > problem.budget() / 8 * 7) {
    subtree *= 2;
  }
  return subtree;
}

inline std::int64_t choose_segment_subtree(const reduce_problem& problem, const target_gpu& gpu) {
  const std::int64_t slot_bytes = segment_slot_bytes(problem.kernels.state_bytes);
  // The slots may be 2% of the input, less a sixteenth of that for the higher levels.
  constexpr int input_bytes_per_slot_byte = ceil_div(input_bytes_per_workspace_byte * 16, 15);
  const std::int64_t least = problem.outputs() == 1 ? gpu.tuning.min_segment_subtree : min_segment_subtree;
  return fit_segment_subtree(problem,
                             greater(ceil_power(ceil_div<std::int64_t>(input_bytes_per_slot_byte * slot_bytes,
                                                                       problem.element_bytes())),
                                     least));
}

inline segment_tile_work lay_out_segment_tile(const reduce_problem& problem, const axis& columns, int subtree,
                                              int capacity) {
  segment_tile_work work{};
  const auto width = static_cast<int>(columns.extent);
  const int totals_bytes = width * problem.kernels.state_bytes;
  work.columns = columns;
  work.width = divider<int>(width);
  work.capacity = capacity;
  // A tile's start moves back to that of a subtree, which can make the tile that much longer.
  work.path = {problem.length(), problem.segments->count, capacity - subtree - segment_end_weight};
  work.max_queued = work.path.max_segments_longer_than(short_segment_length(problem.kernels.value_bytes));
  work.bounds_offset = plan_segment_staging(work.staged, problem.arrays, problem.shape.reduced[0].stride,
                                            columns, capacity, segment_threads);
  work.queue_offset = work.bounds_offset + 2 * work.path.max_bounds();
  work.small_offset = round_up(work.queue_offset + 2 * work.max_queued, 128);
  work.large_offset = work.small_offset + capacity / segment_tile_radix * totals_bytes;
  work.shared_bytes = work.large_offset + capacity / min_segment_subtree * totals_bytes;
  return work;
}

// Tiles take one column or a few packed ones, and must hold one and a half subtrees. Other kept axes get
// blocks of their own, if that leaves each enough contiguous values. Returns whether tiles suit.
inline bool fit_segment_tile(segment_tile_work& work, const reduce_problem& problem, std::int64_t subtree,
                             const target_gpu& gpu) {
  const layout& shape = problem.shape;
  const axis columns = choose_tile_axes(shape).columns;
  const std::int64_t row_bytes = columns.extent * problem.element_bytes();
  const bool is_narrow = (columns.extent == 1 || row_bytes <= gpu.tuning.max_staged_segment_row_bytes) &&
                         is_packed(operand::input, shape.reduced[0].stride, columns);
  const bool is_whole = columns.extent == problem.outputs();
  const bool suits =
      problem.outputs() == 1 || (is_narrow && (is_whole || problem.length() * columns.extent >= 2 * subtree));
  if (!contains(problem.kernels.kinds, kernel_kind::reduce_segment_tiles)) return false;
  if (!suits || problem.map.exists() || subtree > max_staged_subtree) return false;

  constexpr int step = 64;
  const auto wanted = static_cast<int>(
      clamp<std::int64_t>(gpu.tuning.segment_tile_bytes / row_bytes, 3 * subtree, 3 * max_staged_subtree));
  for (int capacity = wanted & -step; 2 * capacity >= 3 * subtree; capacity -= step) {
    work = lay_out_segment_tile(problem, columns, static_cast<int>(subtree), capacity);
    work.prefetch_distance =
        is_whole ? max_segment_tiles_per_sm * gpu.multiprocessors + gpu.tuning.segment_prefetch_tiles : 0;
    work.tiles = block_divider(work.path.tiles);
    if (work.shared_bytes <= max_shared_bytes) return true;
  }
  return false;
}

// A thread takes several segments if they are short on average, and enough to fill the GPU even so.
inline segment_thread_rows plan_thread_rows(const reduce_problem& problem, std::int64_t threads_per_row,
                                            const target_gpu& gpu) {
  const std::int64_t segments = problem.segments->count;
  const std::int64_t to_fill =
      segments * threads_per_row / (gpu.tuning.segment_threads_per_sm * gpu.multiprocessors);
  const std::int64_t mean_length =
      problem.map.begins.exists() ? problem.length() : problem.length() / segments;
  const auto each = static_cast<int>(
      greater<std::int64_t>(lesser(gpu.tuning.segment_rows_per_thread / (mean_length + 1), to_fill), 1));
  return {divider<std::int64_t>(threads_per_row), ceil_div<std::int64_t>(segments, each), each};
}

// The caller has checked the type and the alignment of the output.
inline bool suits_segment_vectors(const reduce_problem& problem) {
  const layout& shape = problem.shape;
  if (shape.kept.size() != 1 || shape.reduced.size() != 1 || problem.map.begins.exists()) return false;
  const axis& columns = shape.kept[0];
  const offset_set& step = shape.reduced[0].stride;
  const std::int64_t largest = std::max({problem.length(), problem.segments->count, columns.extent,
                                         std::abs(step.input) * problem.element_bytes()});
  return columns.stride.input == 1 && columns.stride.output == 1 && problem.segments->stride == 1 &&
         problem.map.order.stride == 1 && largest <= 1 << 30 &&
         problem.arrays[operand::input].is_aligned(columns.extent | step.input | step.output, 16);
}

inline segment_vector_work plan_segment_vectors(const reduce_problem& problem, const target_gpu& gpu) {
  const auto narrow = [](const auto& indices) {
    return narrow_indices{static_cast<const std::uint32_t*>(indices.data), indices.wide ? 8 : 4};
  };
  const offset_set& step = problem.shape.reduced[0].stride;
  return {plan_thread_rows(problem, problem.outputs() * problem.element_bytes() / 16, gpu),
          narrow(*problem.segments),
          narrow(problem.map.order),
          static_cast<int>(problem.length()),
          static_cast<int>(step.input * problem.element_bytes()),
          step.output};
}

inline segment_column_work plan_segment_columns(const reduce_problem& problem, const target_gpu& gpu) {
  const layout& shape = problem.shape;
  const int each = segment_columns_per_thread(problem.kernels.value_bytes, problem.kernels.state_bytes);
  segment_column_work work{};
  work.columns = shape.kept.empty() ? axis{1} : shape.kept.back();
  const auto threads = ceil_div<std::int64_t>(work.columns.extent, each);
  work.threads_per_run = divider<std::int64_t>(threads);
  static_cast<segment_thread_rows&>(work) =
      plan_thread_rows(problem, problem.outputs() / work.columns.extent * threads, gpu);
  for (const operand which : {operand::input, operand::partner}) {
    std::int64_t strides = work.columns.extent;
    for (const axis& along : shape.reduced) strides |= component(along.stride, which);
    for (int i = 0; i + 1 < shape.kept.size(); ++i) strides |= component(shape.kept[i].stride, which);
    const operand_array& array = problem.arrays[which];
    work.is_packed[which] = array.exists() && component(work.columns.stride, which) == 1 &&
                            array.is_aligned(strides, each * array.element_bytes) &&
                            (which == operand::input || work.takes_neighbours);
    work.takes_neighbours |= work.is_packed[which];
  }
  return work;
}

inline segment_work plan_segments(const reduce_problem& problem, const target_gpu& gpu, kernel_plan& plan) {
  const std::int64_t columns = problem.outputs();
  const int state_bytes = problem.kernels.state_bytes;
  std::int64_t subtree = choose_segment_subtree(problem, gpu);
  segment_work work{};
  const bool has_tiles = fit_segment_tile(work.tiles, problem, subtree, gpu);
  const bool has_vectors =
      contains(problem.kernels.kinds, kernel_kind::sum_segment_vectors) && suits_segment_vectors(problem);
  work.columns = plan_segment_columns(problem, gpu);
  if (has_vectors) work.vectors = plan_segment_vectors(problem, gpu);
  const segment_thread_rows& rows =
      has_vectors ? static_cast<segment_thread_rows&>(work.vectors) : work.columns;
  const std::int64_t threads_per_row = rows.threads_per_row.value();
  if (!has_tiles) {
    // One thread folds a whole subtree, so a small call needs small ones to fill the GPU.
    const std::int64_t share =
        problem.length() * threads_per_row / (gpu.tuning.subtree_threads_per_sm * gpu.multiprocessors);
    subtree = fit_segment_subtree(
        problem, clamp<std::int64_t>(ceil_power(share), gpu.tuning.min_column_subtree, subtree));
  }
  const std::int64_t window_slots =
      lesser(problem.budget() / 8 * 7 / columns / segment_slot_bytes(state_bytes),
             max_window_threads / threads_per_row);
  work.levels = {problem.segments_in(subtree, window_slots), divider<std::int64_t>(columns)};
  const std::int64_t slots = work.levels.slots(0);
  const std::int64_t nodes = slots + slots / (segment_levels::radix - 1);
  work.slot_segments = plan.workspace.reserve(workspace_region::data, slots * 8);
  work.tails = plan.workspace.reserve(workspace_region::data, slots * columns * state_bytes);
  work.nodes = plan.workspace.reserve(workspace_region::data, nodes * columns * state_bytes);

  if (has_tiles) {
    work.tile_starts = reserve_tile_starts(work.tiles.path.tiles, plan.workspace);
    plan.kind = kernel_kind::reduce_segment_tiles;
    plan.grid = {work.tiles.path.tiles * (columns / work.tiles.columns.extent), segment_threads,
                 work.tiles.shared_bytes};
  } else {
    plan.kind = has_vectors ? kernel_kind::sum_segment_vectors : kernel_kind::reduce_segment_columns;
    plan.grid = thread_for_each((rows.tail_rows + slots) * threads_per_row, segment_threads);
  }
  return work;
}

}  // namespace warpfold::detail
