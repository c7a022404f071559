// The kernel of every exact reduction. Blocks add their tasks' values into a table. An output that is split
// among blocks is collected in the workspace, and the block that completes it rounds it, so there is a single
// launch.
#pragma once

#include <cstdint>

#include "warpfold/block/threads.cuh"
#include "warpfold/device/exact/reader.cuh"
#include "warpfold/device/exact/schedule.cuh"
#include "warpfold/device/plan/exact.hpp"
#include "warpfold/exact/weighted_mean.hpp"

namespace warpfold::detail {

// Makes room in the limbs of a task that is very long.
template <class Terms>
__device__ __noinline__ void carry_in_words(std::int64_t* words) {
  constexpr exact::format format = Terms::format;
  exact::propagate_carries(words + format.values.first, format.values.size);
  exact::propagate_carries(words + format.products.first, format.products.size);
}

// Leaves each task's total in its group's words. Every thread must call, between barriers.
template <class Terms>
WARPFOLD_DEVICE void add_tasks(const typename Terms::table& table, const typename Terms::input& from,
                               const indexer& index, const segmented_axis& segments, lane_groups groups,
                               const exact_task& task) {
  // Every warp has the same tasks, so all agree on how often the table fills.
  if (__all_sync(whole_warp, task.length < 0)) return;
  const int capacity = exact_column_capacity << groups.shift;
  for (int flushes = 0;; ++flushes) {
    const std::int64_t done = std::int64_t{flushes} * capacity;
    const auto count = static_cast<int>(clamp<std::int64_t>(task.positions.length() - done, 0, capacity));
    Terms terms(table, from.elements.type());
    exact_reader<Terms>(from, index, segments, groups, task.origin, task.positions.start + done, count)
        .add_to(terms);
    terms.finish();
    __syncthreads();
    table.flush(groups, flushes == 0);
    if (__all_sync(whole_warp, task.positions.length() - done <= capacity)) return;
    __syncthreads();
    if (flushes % 512 == 511 && threadIdx.x < groups.count())
      carry_in_words<Terms>(table.words(static_cast<int>(threadIdx.x)));
  }
}

// Adds a task's words to its output's partial, whose first word counts the values that have arrived. The
// group that brings the last ones takes the total, leaves zeros, and returns true. A whole warp must call.
template <int Words>
WARPFOLD_DEVICE bool add_to_partial(std::int64_t* words, std::int64_t* partial, lane_groups groups,
                                    const exact_task& task, bool is_split) {
  auto* const total = reinterpret_cast<unsigned long long*>(partial);
  WARPFOLD_ROLLED
  for (int i = 1 + rank_in_group(groups); is_split && i < Words; i += groups.size()) {
    // Each limb passes its upper half on, so that no number of tasks can overflow it. The top limb of a band
    // lies above every digit, and has only what is passed to it.
    std::int64_t amount = words[i];
    if (i >= exact::header_words) amount = static_cast<std::int32_t>(amount);
    if (i > exact::header_words) amount += (words[i - 1] - static_cast<std::int32_t>(words[i - 1])) >> 32;
    if (amount != 0) atomicAdd(total + i, amount);
  }
  __syncwarp();
  const std::int64_t own = task.positions.length();
  bool is_last =
      is_split && rank_in_group(groups) == 0 && ptx::add_in_order(partial, own) + own == task.length;
  is_last = __shfl_sync(whole_warp, is_last, 0, groups.size());
  __syncwarp();
  if (is_last) {
#pragma unroll 4
    for (int i = rank_in_group(groups); i < Words; i += groups.size()) {
      const auto word = static_cast<std::int64_t>(atomicExch(total + i, 0));
      words[i] = i == exact::word::states ? 0 : word;
    }
  }
  __syncwarp();
  return is_last;
}

// Not inlined, so that it takes none of the kernel's registers.
inline __device__ __noinline__ void add_to_cell(const exact::field field, std::int64_t* cell,
                                                std::int64_t* words) {
  field.add(cell, words);
}

template <bool Weighted>
WARPFOLD_DEVICE void store_rounded(const std::int64_t* words, const exact::format& format,
                                   const exact_target& target, std::int64_t index) {
  std::uint64_t bits = target.empty.word;
  if (!target.has_empty || words[exact::word::count] != 0) {
    if constexpr (Weighted) {
      bits = exact::round_weighted_mean(words, format, target.wanted.type);
    } else {
      bits = exact::round_words(words, format, target.wanted);
    }
  }
  exact::store_bits(target.wanted.type, target.output, index, bits);
}

// The epilogue, in which one warp takes each group's words to where they belong.
template <class Terms>
WARPFOLD_DEVICE void finish_tasks(lane_groups groups, const exact_task& task, const exact_target& target,
                                  std::int64_t* partials) {
  constexpr exact::format format = Terms::format;
  std::int64_t* const words = Terms::table::words(own_group(groups));
  const bool is_split = task.positions.length() < task.length;
  bool is_complete = task.positions.length() == task.length;
  if (__any_sync(whole_warp, is_split)) {
    is_complete |= add_to_partial<format.words()>(words, partials + task.partial * format.words(), groups,
                                                  task, is_split);
  }
  if (!is_complete || rank_in_group(groups) != 0) return;
  if (target.field.exists()) {
    add_to_cell(target.field, static_cast<std::int64_t*>(target.output) + task.origin.output, words);
  } else {
    store_rounded<Terms::is_weighted>(words, format, target, task.origin.output);
  }
}

// Does all the rounds of one block of the plan, for the outputs at which `wants(offset)` holds. It leaves the
// table empty.
template <class Terms, class Wants>
WARPFOLD_DEVICE void do_rounds(std::int64_t block, const typename Terms::table& table,
                               const typename Terms::input& from, const indexer& index,
                               const exact_work& work, const exact_target& target, std::int64_t* partials,
                               const Wants& wants) {
  // The first warp schedules and finishes each round. The tasks lie in shared memory, because the other warps
  // have no register to spare and any spill slows the kernel.
  __shared__ exact_round round;
  exact_task* const tasks = shared_array<exact_task, Terms::table::max_outputs, Terms>();
  const bool is_first_warp = threadIdx.x < warp_size;
  __syncwarp();
  if (threadIdx.x == 0) round = {};

  for (bool goes_on = true; goes_on;) {
    if (is_first_warp) {
      __syncwarp();
      exact_round next = round;
      const exact_task task = exact_schedule(work).advance(block, next, index, wants);
      __syncwarp();
      if (rank_in_group(next.groups) == 0) tasks[own_group(next.groups)] = task;
      if (threadIdx.x == 0) round = next;
    }
    __syncthreads();
    ptx::follow_previous_kernel();
    add_tasks<Terms>(table, from, index, work.segments, round.groups, tasks[own_group(round.groups)]);
    goes_on = round.later_rounds != 0;
    __syncthreads();
    if (is_first_warp) finish_tasks<Terms>(round.groups, tasks[own_group(round.groups)], target, partials);
  }
}

template <class Terms>
__global__ void __launch_bounds__(256, 4)
    exact_table_kernel(const __grid_constant__ typename Terms::input from,
                       const __grid_constant__ indexer index, const __grid_constant__ exact_work work,
                       const __grid_constant__ exact_target target, std::int64_t* partials) {
  const typename Terms::table table;
  if (work.has_segments()) ptx::follow_previous_kernel();  // Scheduling then reads the offsets.
  do_rounds<Terms>(blockIdx.x, table, from, index, work, target, partials,
                   [](std::int64_t /*offset*/) { return true; });
}

// Computes the results that an interval sum left undecided. Most calls leave none, so a few blocks stand in
// for all of the plan's.
template <class Terms, class Results>
__global__ void __launch_bounds__(256, 2)
    exact_fallback_kernel(const __grid_constant__ typename Terms::input from,
                          const __grid_constant__ indexer index, const __grid_constant__ exact_work work,
                          const __grid_constant__ exact_target target, std::int64_t* partials,
                          const __grid_constant__ Results results) {
  ptx::follow_previous_kernel();
  if (*results.any_undecided == 0) return;
  const typename Terms::table table;
  WARPFOLD_ROLLED
  for (std::int64_t block = blockIdx.x; block < work.blocks; block += gridDim.x) {
    do_rounds<Terms>(block, table, from, index, work, target, partials,
                     [&](std::int64_t offset) { return results.is_undecided(offset); });
  }
}

}  // namespace warpfold::detail
