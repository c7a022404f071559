// The plan for grid/partials.cuh: the launches that fold the partials of outputs that were split among
// blocks.
#pragma once

#include <cstdint>

#include "warpfold/device/plan/kernel_plan.hpp"

namespace warpfold::detail {

inline constexpr int min_partials_per_thread = 4;
inline constexpr int max_partials_per_thread = 16;

// With more partials than this, threads that took the fewest would not all fit on a large GPU.
inline constexpr int few_partials = 1 << 19;

// A block keeps one state a thread in up to 32 KiB of shared memory.
constexpr int partials_block_threads(int state_bytes) {
  return clamp(floor_power((32 << 10) / state_bytes), 32, 512);
}

// One launch. It reads `splits` partials of every output, at [split * outputs + output].
struct partials_round {
  std::int64_t splits;
  int per_thread;
  divider<int> width;  // The outputs of a block.
  divider<int> output_blocks;
};

struct partials_plan {
  // A round divides the splits by 128 or more.
  static constexpr int max_rounds = 9;

  int round_count = 0;  // 0 if no output is split.
  partials_round rounds[max_rounds];
  std::int64_t blocks[max_rounds];
  workspace_array inputs[max_rounds + 1];  // Each round writes the next one's input. The last writes results.
};

inline partials_plan plan_partials(std::int64_t outputs, std::int64_t splits, int state_bytes,
                                   workspace_layout& workspace) {
  const std::int64_t threads = partials_block_threads(state_bytes);
  // A block takes enough outputs for its loads to fill their sectors.
  const auto min_width = lesser<std::int64_t>(floor_power(outputs), floor_power(lesser(32 / state_bytes, 4)));
  const auto rounds_with = [&](int per_thread) {
    int rounds = 1;
    for (std::int64_t left = splits; (left = ceil_div(left, threads / min_width * per_thread)) > 1;) ++rounds;
    return rounds;
  };
  partials_plan plan;
  for (bool is_last = false; !is_last; ++plan.round_count) {
    // Few partials are bound by latency, so a thread takes the fewest of them that cost no further round.
    int per_thread = outputs * splits > few_partials ? max_partials_per_thread : min_partials_per_thread;
    while (rounds_with(per_thread) > rounds_with(max_partials_per_thread)) per_thread *= 2;

    // A block takes as many outputs as still let it finish them in this round.
    const std::int64_t threads_per_output = ceil_power(ceil_div<std::int64_t>(splits, per_thread));
    const std::int64_t width = greater(threads / threads_per_output, min_width);
    const std::int64_t output_blocks = ceil_div(outputs, width);
    const std::int64_t splits_left = ceil_div(splits, threads / width * per_thread);
    plan.rounds[plan.round_count] = {splits, per_thread, block_divider(width), block_divider(output_blocks)};
    plan.blocks[plan.round_count] = output_blocks * splits_left;
    plan.inputs[plan.round_count] = workspace.reserve(workspace_region::data, outputs * splits * state_bytes);
    splits = splits_left;
    is_last = splits == 1;
  }
  return plan;
}

// Whether that many partials, and those of the later rounds, stay within `budget`.
inline bool partials_fit(std::int64_t outputs, std::int64_t splits, int state_bytes, std::int64_t budget) {
  workspace_layout trial;
  plan_partials(outputs, splits, state_bytes, trial);
  return trial.total_bytes() <= budget;
}

}  // namespace warpfold::detail
