// Finding each group's work in a round of an exact reduction, as plan/exact_table.hpp planned it.
#pragma once

#include <cstdint>

#include "warpfold/device/exact/table.cuh"
#include "warpfold/device/plan/indexer.hpp"
#include "warpfold/device/segments/merge_path.cuh"

namespace warpfold::detail {

// What a group does in one round.
struct exact_task {
  offset_set origin;  // The offsets of its output, and of that output's position 0.
  index_range<std::int64_t> positions;
  std::int64_t length;   // Of the whole output, or -1 for an idle group.
  std::int64_t partial;  // Where the output is collected, if other tasks share it.
};

// Where a block is in its work.
struct exact_round {
  lane_groups groups;
  unsigned later_rounds;  // A bit for each round that is still to come. It is 0 before the first.
};

class exact_schedule {
 public:
  WARPFOLD_DEVICE explicit exact_schedule(const exact_work& work) : work_(work) {}

  // Moves on to the next round, and gives this lane's group its task. The group is idle unless
  // `wants(offset)` holds for the output. A whole warp must call.
  template <class Wants>
  WARPFOLD_DEVICE exact_task advance(std::int64_t block, exact_round& round, const indexer& index,
                                     const Wants& wants) const {
    segmented_axis segments = work_.segments;
    segments.measure_windows();
    const assignment own = !work_.has_segments() ? split(block, round)
                           : block < work_.slot_blocks
                               ? long_segments(segments, block, round)
                               : short_segments(segments, block - work_.slot_blocks, round);
    constexpr exact_task idle = {{}, {}, -1, 0};
    if (!own.is_active) return idle;
    offset_set origin = index.output(own.output);
    origin.output += index.step().output * own.segment;
    const std::int64_t shift = segments.window_shift(own.segment);
    const index_range<std::int64_t> positions = {own.positions.start + shift, own.positions.stop + shift};
    return wants(origin.output) ? exact_task{origin, positions, own.length, own.partial} : idle;
  }

 private:
  struct assignment {
    bool is_active;
    std::int64_t output;  // Its index over the kept axes.
    std::int64_t segment;
    index_range<std::int64_t> positions;
    std::int64_t length;
    std::int64_t partial;
  };

  // Without segments a block has one round: the same split of some neighbouring outputs.
  [[nodiscard]] WARPFOLD_DEVICE assignment split(std::int64_t number, exact_round& round) const {
    round.groups = work_.groups;
    const auto [split, block] = work_.output_blocks.divide(number);
    const std::int64_t output = block * work_.groups.count() + own_group(work_.groups);
    const std::int64_t length = work_.segments.length;
    return {output < work_.outputs.value(),
            output,
            0,
            {split * work_.range_length, lesser((split + 1) * work_.range_length, length)},
            length,
            output};
  }

  // Segments at least as long as a slot's range. A range meets at most two of them, one at each end, and each
  // gets a round. At most one starts in a range, and its partial is in that slot.
  WARPFOLD_DEVICE assignment long_segments(const segmented_axis& segments, std::int64_t number,
                                           exact_round& round) const {
    const bool is_first = round.later_rounds == 0;
    const auto [slot, block] = work_.blocks_per_slot.divide(number);
    const std::int64_t start = lesser(slot * segments.subtree(), segments.length);
    const std::int64_t stop = lesser(start + segments.subtree(), segments.length);
    const std::int64_t segment = segment_holding(segments, is_first ? start : stop - 1);
    const index_range<std::int64_t> bounds = segments.bounds(segment);
    const index_range<std::int64_t> overlap = {greater(start, bounds.start), lesser(stop, bounds.stop)};
    const std::int64_t output = block * work_.slot_groups.count() + own_group(work_.slot_groups);
    // Groups may stop short of the end, so the last segment has no other after it.
    round = {work_.slot_groups,
             is_first && bounds.stop < stop && segment + 1 < segments.offsets.count ? 1U : 0U};
    return {output < work_.outputs.value() && bounds.length() >= segments.subtree() && overlap.length() > 0,
            output,
            segment,
            overlap,
            bounds.length(),
            (bounds.start >> segments.subtree_shift) * work_.outputs.value() + output};
  }

  // The other segments get a group each. One that would keep the other groups waiting is postponed, and then
  // has a round to itself with every lane.
  WARPFOLD_DEVICE assignment short_segments(const segmented_axis& segments, std::int64_t number,
                                            exact_round& round) const {
    const lane_groups groups = work_.groups;
    const bool is_first = round.later_rounds == 0;
    const int group =
        is_first ? own_group(groups) : (__ffs(static_cast<int>(round.later_rounds)) - 1) >> groups.shift;
    const auto [segment, output] = work_.outputs.divide(number * groups.count() + group);
    const bool exists = segment < segments.offsets.count;
    const index_range<std::int64_t> bounds = exists ? segments.bounds(segment) : index_range<std::int64_t>{};
    bool is_active = exists && bounds.length() < segments.subtree();
    if (is_first) {
      const bool is_postponed = is_active && bounds.length() > work_.max_group_length;
      round = {groups, __ballot_sync(whole_warp, is_postponed && rank_in_group(groups) == 0)};
      is_active = is_active && !is_postponed;
    } else {
      round = {lane_groups::whole_warp(), round.later_rounds & (round.later_rounds - 1)};
    }
    return {is_active, output, segment, bounds, bounds.length(), 0};
  }

  const exact_work& work_;
};

}  // namespace warpfold::detail
