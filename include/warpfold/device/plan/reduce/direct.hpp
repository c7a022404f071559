// The plans for reduce/direct.cuh, whose threads read straight from global memory.
//
// An output is a list of items: its values for reduce_values, and the 16-byte vectors that cover them for
// reduce_vectors. A block takes some neighbouring outputs, and gives each the same number of threads.
#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <optional>

#include "warpfold/device/plan/offset_map.hpp"
#include "warpfold/device/plan/partials.hpp"
#include "warpfold/device/plan/reduce/tiles.hpp"

namespace warpfold::detail {

inline constexpr int direct_threads = 256;
inline constexpr int direct_value_batch = 8;
inline constexpr int direct_vector_batch = 4;
inline constexpr int direct_stack_depth = 8;  // A thread of reduce_values folds fewer than 2^this batches.

struct direct_work {
  int outputs;
  int length;
  int items;             // Of an output.
  int items_per_thread;  // A power of two for reduce_values, whose threads take subtrees.
  int thread_shift;      // An output has 2^this threads in a block.
  bool lanes_share_output;
  divider<int> width;  // The outputs of a block.
  divider<int> output_blocks;
  int splits;

  // For reduce_vectors. Every run has as many vectors as the worst alignment needs.
  divider<int> vectors_per_run;
  int run_length;
  bool has_partial_vectors;
  offset_map run_indices;  // From a run to the logical index of its first value.
  int index_step;          // From one value of a run to the next.

  // From an output's number to its first value, in bytes, and to its results, in elements.
  offset_map first_value;
  offset_map output;
  offset_map second_output;

  offset_map positions;  // From a position, or for reduce_vectors a run, to its offset in bytes.

  [[nodiscard]] WARPFOLD_INLINE int split_items() const { return items_per_thread << thread_shift; }
};

// Both kernels locate a value once, and read the partner at the same offset.
inline bool can_read_directly(const reduce_problem& problem) {
  const layout& shape = problem.shape;
  const operand_array& partner = problem.arrays[operand::partner];
  if (partner.exists() && partner.element_bytes != problem.element_bytes()) return false;
  for (const per_axis<axis>* axes : {&shape.kept, &shape.reduced}) {
    for (const axis& each : *axes) {
      if (partner.exists() && each.stride.partner != each.stride.input) return false;
    }
  }
  // The last thread's items may reach past the end, and must still be counted in 32 bits.
  return offset_map::takes(shape.kept) && offset_map::takes(shape.reduced) && problem.length() > 0 &&
         problem.length() <= INT32_MAX / 2;
}

inline bool is_small(const reduce_problem& problem, const target_gpu& gpu) {
  return problem.outputs() * problem.length() <= gpu.tuning.max_small_values;
}

inline bool is_medium(const reduce_problem& problem, const target_gpu& gpu) {
  return problem.outputs() * problem.length() * problem.element_bytes() <= gpu.tuning.max_medium_bytes;
}

struct direct_items {
  int count;  // Of an output.
  int bytes;  // Of an item.
  int batch;
  int usual_per_thread;  // In a large call.
  int max_per_thread;
  bool lanes_share_output;
};

// Chooses a block's outputs and threads, given the items of a thread.
inline void shape_direct_block(direct_work& work, const direct_items& items, const target_gpu& gpu) {
  const int wanted = ceil_div(work.items, work.items_per_thread);
  const std::int64_t threads_per_sm = std::int64_t{work.outputs} * wanted / gpu.multiprocessors;
  const auto threads =
      static_cast<int>(clamp<std::int64_t>(ceil_power(threads_per_sm), 2 * warp_size, direct_threads));

  // Lanes that take neighbouring outputs should cover whole cache lines. A small call is bound by latency, so
  // there four outputs are enough, which leaves more threads for each.
  const int line =
      threads_per_sm < direct_threads ? 4 : clamp(gpu.tuning.direct_row_bytes / items.bytes, 4, 64);
  const int min_width = items.lanes_share_output ? 1 : lesser(line, work.outputs);
  const int per_output = lesser(ceil_power(wanted), floor_power(direct_threads / min_width));
  const int max_width = greater(threads / per_output, min_width);
  work.thread_shift = log2_of(per_output);
  // A few blocks share the outputs evenly, or the last would be mostly idle.
  const int blocks = (work.outputs - 1) / max_width + 1;
  work.width = divider<int>(blocks <= 8 ? ceil_div(work.outputs, blocks) : max_width);
  work.splits = ceil_div(work.items, work.split_items());
}

inline direct_work divide_directly(const reduce_problem& problem, const direct_items& items,
                                   const target_gpu& gpu) {
  direct_work work{};
  work.outputs = static_cast<int>(problem.outputs());
  work.length = static_cast<int>(problem.length());
  work.items = items.count;
  work.lanes_share_output = items.lanes_share_output;

  // A thread takes at least one batch. It takes more if that still leaves enough threads to fill the GPU.
  const std::int64_t all_items = problem.outputs() * items.count;
  work.items_per_thread = static_cast<int>(
      clamp<std::int64_t>(floor_power(all_items / (gpu.multiprocessors * gpu.tuning.direct_threads_per_sm)),
                          items.batch, items.usual_per_thread));
  // A short output is not worth sharing among threads.
  if (items.count <= 2 * items.batch && !is_small(problem, gpu))
    work.items_per_thread = greater(work.items_per_thread, 2 * items.batch);
  shape_direct_block(work, items, gpu);

  // Give each thread more items if a few more batches avoid the second launch, or if the partials would be
  // too large a share of the traffic.
  const int state_bytes = problem.kernels.state_bytes;
  const auto should_grow = [&] {
    const std::int64_t partial_bytes = problem.outputs() * work.splits * state_bytes;
    return std::int64_t{work.splits} * work.items_per_thread <=
               gpu.tuning.direct_unsplit_batches * items.batch ||
           (partial_bytes > gpu.tuning.negligible_partial_bytes &&
            partial_bytes > all_items * items.bytes / gpu.tuning.input_bytes_per_partial_byte);
  };
  while (work.splits > 1 && work.items_per_thread < items.max_per_thread && should_grow()) {
    work.items_per_thread *= 2;
    shape_direct_block(work, items, gpu);
  }
  return work;
}

inline void finish_direct_plan(direct_work& work, const reduce_problem& problem,
                               const per_axis<axis>& positions, kernel_plan& plan) {
  const per_axis<axis>& kept = problem.shape.kept;
  const auto input_bytes = [&](const axis& each) { return each.stride.input * problem.element_bytes(); };
  work.first_value = {kept, input_bytes};
  work.output = {kept, [](const axis& each) { return each.stride.output; }};
  work.second_output = {kept, [](const axis& each) { return each.stride.second_output; }};
  work.positions = {positions, input_bytes};
  work.output_blocks = divider<int>((work.outputs - 1) / work.width.value() + 1);
  const int threads = work.width.value() << work.thread_shift;
  plan.grid = {std::int64_t{work.output_blocks.value()} * work.splits, threads,
               threads * problem.kernels.state_bytes};
}

// reduce_values

inline direct_work divide_values(const reduce_problem& problem, const target_gpu& gpu) {
  // Lanes that share an output take one batch each. With more, a warp's load would span many cache lines.
  const bool lanes_share_output = !outputs_are_closer(problem.shape, problem.shape.reduced.back());
  const direct_items values = {
      .count = static_cast<int>(problem.length()),
      .bytes = problem.element_bytes(),
      .batch = direct_value_batch,
      .usual_per_thread = lanes_share_output ? direct_value_batch : gpu.tuning.direct_values_per_thread,
      .max_per_thread = direct_value_batch << (direct_stack_depth - 1),
      .lanes_share_output = lanes_share_output};
  return divide_directly(problem, values, gpu);
}

// Whether reduce_values is faster than reduce_tiles, which has more latency but spends fewer instructions on
// a value. `staged` is how that would copy the input.
inline bool values_beat_tiles(const reduce_problem& problem, const staging& staged, const target_gpu& gpu) {
  const per_axis<axis>& reduced = problem.shape.reduced;
  const bool by_columns = outputs_are_closer(problem.shape, densest_of(reduced));
  const int bytes = problem.element_bytes();
  const std::int64_t length = problem.length();
  const bool is_short = length < 2 * direct_value_batch;
  if (is_medium(problem, gpu)) {
    if (staged.is_gathered()) return true;
    return bytes >= 4 ? by_columns || length < 8 * direct_value_batch : bytes == 2 && is_short && length >= 4;
  }
  if (by_columns && staged.method == copy_method::gather_elements && staged.gather_bytes == bytes)
    return true;

  // Elements of 8 bytes leave time to locate each one, unless the threads have much to combine.
  if (bytes < 8) return false;
  const reduce_kernels& kernels = problem.kernels;
  if (by_columns) return kernels.state_bytes <= 16 || is_short;
  const bool is_light = kernels.state_bytes <= (kernels.allows_any_order ? 16 : 8);
  if (reduced.size() > 1) return is_light && densest_axis(reduced) == reduced.size() - 1;
  return is_light && length < 4 * direct_value_batch && problem.shape.kept.size() == 1;
}

inline std::optional<direct_work> plan_values(const reduce_problem& problem, const target_gpu& gpu,
                                              kernel_plan& plan) {
  if (!can_read_directly(problem)) return std::nullopt;
  direct_work work = divide_values(problem, gpu);
  if (!problem.has_room_for(work.splits)) return std::nullopt;
  finish_direct_plan(work, problem, problem.shape.reduced, plan);
  return work;
}

// reduce_vectors

// The reduced axes in memory order. A run is the values along the last, and the others count the runs. Each
// axis's output stride holds its step in the logical index.
inline per_axis<axis> axes_of_runs(const layout& shape) {
  per_axis<axis> axes = shape.reduced;
  std::int64_t step = 1;
  for (int i = axes.size() - 1; i >= 0; step *= axes[i--].extent) axes[i].stride.output = step;
  std::ranges::sort(axes, std::greater{}, memory_distance);
  return axes;
}

// The most bytes by which a run may start after a multiple of 16.
inline int max_run_skew(const reduce_problem& problem, const per_axis<axis>& runs) {
  std::int64_t steps = 16;
  for (const per_axis<axis>* axes : {&problem.shape.kept, &runs}) {
    for (const axis& each : *axes) steps |= each.stride.input * problem.element_bytes();
  }
  const auto alignment = static_cast<int>(steps & -steps);
  const auto address = reinterpret_cast<std::uintptr_t>(problem.arrays[operand::input].data);
  return 16 - alignment + static_cast<int>(address % alignment);
}

inline bool suits_vectors(const reduce_problem& problem, const axis& run, const target_gpu& gpu) {
  const operand_array& partner = problem.arrays[operand::partner];
  const auto misalignment_of = [](const operand_array& array) {
    return reinterpret_cast<std::uintptr_t>(array.data) % 16;
  };
  const bool are_in_step =
      !partner.exists() || misalignment_of(partner) == misalignment_of(problem.arrays[operand::input]);
  const std::int64_t run_bytes = run.extent * problem.element_bytes();
  if (!can_read_directly(problem) || !are_in_step || run.stride.input != 1 || run_bytes > INT32_MAX / 2 ||
      run.extent < gpu.tuning.min_vector_run) {
    return false;
  }
  // Single rows are left to reduce_tiles if they are short, or if the call is large and its elements need not
  // be widened to four times their size.
  const bool widens_much = problem.kernels.value_bytes >= 4 * problem.element_bytes();
  const bool is_long = run_bytes >= 128 || problem.shape.kept.size() > 1;
  return problem.shape.reduced.size() > 1 ||
         (run.extent >= short_output_limit && (is_medium(problem, gpu) || (widens_much && is_long)));
}

inline std::optional<direct_work> plan_vectors(const reduce_problem& problem, const target_gpu& gpu,
                                               kernel_plan& plan) {
  if (is_small(problem, gpu)) return std::nullopt;
  per_axis<axis> runs = axes_of_runs(problem.shape);
  const axis run = runs.back();
  runs.erase(runs.size() - 1);
  if (!suits_vectors(problem, run, gpu)) return std::nullopt;

  const std::int64_t run_bytes = run.extent * problem.element_bytes();
  const int skew = max_run_skew(problem, runs);
  const auto per_run = static_cast<int>(ceil_div<std::int64_t>(skew + run_bytes, 16));
  const bool takes_neighbours = !runs.empty() && run_bytes < gpu.tuning.direct_row_bytes &&
                                outputs_are_closer(problem.shape, runs.back());
  const direct_items vectors = {.count = static_cast<int>(index_count(runs) * per_run),
                                .bytes = 16,
                                .batch = direct_vector_batch,
                                .usual_per_thread = gpu.tuning.direct_vectors_per_thread,
                                .max_per_thread = 1 << 16,
                                .lanes_share_output = !takes_neighbours};
  direct_work work = divide_directly(problem, vectors, gpu);
  if (!problem.has_room_for(work.splits)) return std::nullopt;
  work.vectors_per_run = divider<int>(per_run);
  work.run_length = static_cast<int>(run.extent);
  work.has_partial_vectors = skew != 0 || run_bytes % 16 != 0;
  work.run_indices = {runs, [](const axis& each) { return each.stride.output; }};
  work.index_step = static_cast<int>(run.stride.output);
  finish_direct_plan(work, problem, runs, plan);
  return work;
}

}  // namespace warpfold::detail
