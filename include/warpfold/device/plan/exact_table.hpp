// The plan for exact/reduce.cuh: which values each block adds to its table.
//
// The values of an exact reduction may be added in any order, so one scheme serves every layout. A block
// works in rounds. In a round, each group of lanes has a range of one output's values.
#pragma once

#include <cstdint>
#include <cstdlib>

#include "warpfold/device/plan/reduce/problem.hpp"
#include "warpfold/device/plan/segments.hpp"

namespace warpfold::detail {

// The shared memory of a table for an accumulator of `words`. See exact/table.cuh.
struct exact_table_shape {
  int words;

  [[nodiscard]] WARPFOLD_INLINE constexpr int cells() const { return 2 * words * warp_size; }
  // From one output's words to the next one's. It is odd, which spreads the outputs over the banks.
  [[nodiscard]] WARPFOLD_INLINE constexpr int word_pitch() const { return words | 1; }
  [[nodiscard]] constexpr int shared_bytes(int outputs) const {
    return cells() * 4 + outputs * word_pitch() * 8;
  }
  // A tall table needs more warps to share its cost.
  [[nodiscard]] constexpr int max_warps() const { return words > 64 ? 8 : 4; }
  [[nodiscard]] constexpr int max_outputs() const {
    return lesser(floor_power((max_opt_in_shared_bytes - cells() * 4) / (word_pitch() * 8)), warp_size);
  }
};

// A lane has 64 bytes of loads in flight, as vectors of 16 bytes from one array or from two.
struct exact_batch_shape {
  int vector;
  int loads;

  [[nodiscard]] constexpr int size() const { return vector * loads; }
};

constexpr exact_batch_shape exact_batch_shape_for(int widest_element_bytes, bool paired) {
  return {16 / widest_element_bytes, paired ? 2 : 4};
}

// Each warp's lanes form aligned groups of 2^shift, one for each output that the block is working on.
struct lane_groups {
  int shift;

  WARPFOLD_INLINE static constexpr lane_groups whole_warp() { return {log2_of(warp_size)}; }

  [[nodiscard]] WARPFOLD_INLINE int size() const { return 1 << shift; }
  [[nodiscard]] WARPFOLD_INLINE int count() const { return warp_size >> shift; }
  [[nodiscard]] WARPFOLD_INLINE int count_shift() const { return whole_warp().shift - shift; }
};

struct exact_work {
  divider<std::int64_t> outputs;  // Of one segment.
  segmented_axis segments;        // Without offsets, its count is 0.
  lane_groups groups;
  divider<std::int64_t> output_blocks;  // As many as give every output of every segment a group.
  std::int64_t range_length;            // Of a split, or with segments of a slot.
  std::int64_t blocks;

  // With segments, the first blocks take the slots that long segments cover. The rest take short segments.
  lane_groups slot_groups;
  divider<std::int64_t> blocks_per_slot;
  std::int64_t slot_blocks;
  std::int64_t max_group_length;  // A longer short segment gets a round to itself.

  [[nodiscard]] WARPFOLD_INLINE bool has_segments() const { return segments.offsets.count != 0; }
};

struct exact_table_plan {
  grid_shape grid;
  exact_work work;
  workspace_array partials;  // An accumulator for each output that several blocks share.
};

class exact_table_planner {
 public:
  // `partial_bytes` limits the partials further than the workspace's budget does.
  exact_table_planner(const reduce_problem& problem, exact_table_shape table, exact_batch_shape batch,
                      std::int64_t partial_bytes, const target_gpu& gpu)
      : problem_(problem),
        table_(table),
        batch_(batch.size()),
        tuning_(gpu.tuning),
        budget_(lesser(problem.budget(), partial_bytes)),
        max_warps_(table.max_warps()),
        full_gpu_blocks_(gpu.multiprocessors * tuning_.exact_warps_per_sm / max_warps_) {}

  exact_table_plan plan(workspace_layout& workspace) {
    const layout& shape = problem_.shape;
    const bool has_segments = problem_.segments != nullptr;
    const int element_bytes = problem_.element_bytes();
    work_.outputs = divider<std::int64_t>(problem_.outputs());
    work_.segments = {has_segments ? *problem_.segments : segment_offsets{}, problem_.length(), 0};
    const std::int64_t results = problem_.outputs() * greater<std::int64_t>(work_.segments.offsets.count, 1);
    const std::int64_t values = problem_.outputs() * problem_.length();
    const std::int64_t mean_length = greater<std::int64_t>(values / results, 1);
    const auto block_values =
        clamp<std::int64_t>(ceil_div(values, full_gpu_blocks_), tuning_.exact_min_block_bytes / element_bytes,
                            tuning_.exact_warp_bytes * max_warps_ / element_bytes);
    const bool by_columns = !shape.kept.empty() && std::abs(shape.kept.back().stride.input) <
                                                       std::abs(shape.reduced.back().stride.input);

    choose_groups(by_columns, results, mean_length, block_values);
    const std::int64_t partials =
        has_segments ? choose_slots(by_columns, mean_length) : choose_splits(block_values);
    // Bad offsets could leave a partial unfinished, and so not zero.
    if (has_segments) workspace.leave_dirty();
    return {{work_.blocks, choose_warps(mean_length) * warp_size, table_.shared_bytes(work_.groups.count())},
            work_,
            workspace.reserve(workspace_region::zeroed, partials * partial_bytes())};
  }

 private:
  // With no more values than this in a range, no limb in shared memory passes 2^61. Only windows can have
  // more.
  static constexpr std::int64_t max_range_length = std::int64_t{1} << 25;

  [[nodiscard]] std::int64_t partial_bytes() const { return table_.words * 8; }

  // A block takes several outputs where they are neighbouring columns, or where one is too little work. A row
  // of 16 batches or more keeps four lanes, so that its loads cover whole sectors.
  void choose_groups(bool by_columns, std::int64_t results, std::int64_t length, std::int64_t block_values) {
    const auto limit =
        lesser<std::int64_t>(ceil_power(results), length >= 16 * batch_ ? warp_size / 4 : warp_size);
    const std::int64_t for_work = lesser(floor_power(block_values / length), limit);
    const std::int64_t for_memory = by_columns ? ceil_power(problem_.outputs()) : 1;
    const auto count = lesser<std::int64_t>(greater(for_work, for_memory), table_.max_outputs());
    work_.groups = {log2_of(warp_size / count)};
    work_.output_blocks = divider<std::int64_t>(ceil_div(results, count));
  }

  // Outputs are split unless they already fill the GPU several times over. Returns the number of partials.
  std::int64_t choose_splits(std::int64_t block_values) {
    const std::int64_t length = problem_.length();
    const bool is_worthwhile = work_.output_blocks.value() < tuning_.exact_unsplit_waves * full_gpu_blocks_ &&
                               problem_.outputs() * partial_bytes() <= budget_;
    const std::int64_t wanted =
        is_worthwhile ? greater<std::int64_t>(block_values / work_.groups.count(), tuning_.exact_min_split)
                      : max_range_length;
    const std::int64_t splits = greater<std::int64_t>(ceil_div(length, wanted), 1);
    work_.range_length = round_up<std::int64_t>(ceil_div(length, splits), work_.groups.size() * batch_);
    work_.blocks = work_.output_blocks.value() * (splits > 1 ? ceil_div(length, work_.range_length) : 1);
    return splits > 1 ? problem_.outputs() : 0;
  }

  // Returns the number of partials. They are cleared in every call, so they stay under 2% of the input.
  std::int64_t choose_slots(bool by_columns, std::int64_t mean_length) {
    const std::int64_t length = problem_.length();
    const std::int64_t outputs = problem_.outputs();
    const std::int64_t budget =
        lesser(budget_, outputs * length * problem_.element_bytes() / input_bytes_per_workspace_byte);
    std::int64_t& range = work_.range_length;
    range = tuning_.exact_slot_bytes / problem_.element_bytes() / (by_columns ? work_.groups.count() : 1);
    while (length / range * outputs * partial_bytes() > budget && range < max_range_length) range *= 2;
    const std::int64_t window_slots =
        lesser(budget / partial_bytes(), tuning_.exact_unsplit_waves * full_gpu_blocks_) / outputs;
    work_.segments = problem_.segments_in(range, window_slots);
    const std::int64_t slots = work_.segments.length / range;

    const int column_shift = lane_groups::whole_warp().shift - log2_of(outputs);
    work_.slot_groups =
        by_columns ? lane_groups{greater(work_.groups.shift, column_shift)} : lane_groups::whole_warp();
    work_.blocks_per_slot = divider<std::int64_t>(ceil_div<std::int64_t>(outputs, work_.slot_groups.count()));
    work_.slot_blocks = (slots == 0 ? 0 : slots + 1) * work_.blocks_per_slot.value();
    work_.blocks = work_.slot_blocks + work_.output_blocks.value();

    // The other groups of a round wait for its longest segment.
    const auto bearable = greater<std::int64_t>(tuning_.exact_longest_over_mean * mean_length,
                                                32 * batch_ * work_.groups.size());
    work_.max_group_length = work_.slot_groups.shift == work_.groups.shift ? range : bearable;
    return slots * outputs;
  }

  // A warp takes a few batches, or fewer where that would leave multiprocessors idle.
  [[nodiscard]] int choose_warps(std::int64_t mean_length) const {
    const auto batches =
        ceil_div<std::int64_t>(lesser(mean_length, work_.range_length), work_.groups.size() * batch_);
    const std::int64_t wanted = greater(batches / tuning_.exact_batches_per_warp,
                                        lesser(batches, full_gpu_blocks_ * max_warps_ / work_.blocks));
    return static_cast<int>(
        clamp<std::int64_t>(floor_power(wanted), ceil_power(table_.words / warp_size), max_warps_));
  }

  const reduce_problem& problem_;
  exact_table_shape table_;
  int batch_;
  const tuning_table& tuning_;
  std::int64_t budget_;
  int max_warps_;
  std::int64_t full_gpu_blocks_;
  exact_work work_{};
};

}  // namespace warpfold::detail
