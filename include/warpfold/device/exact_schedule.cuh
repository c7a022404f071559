// Which values each block of an exact reduction adds up. Since their order is free, one scheme serves every
// layout: a block works in rounds, and in a round each group of lanes has a stretch of one output's values.
#pragma once

#include <cstdint>
#include <cstdlib>

#include "warpfold/device/exact_table.cuh"
#include "warpfold/device/segment_pyramid.cuh"
#include "warpfold/device/tuning.hpp"

namespace warpfold::detail {

// What a group does in one round.
struct exact_share {
  offset_set origin;  // Of its output, and of that one's position 0.
  interval<std::int64_t> positions;
  std::int64_t length;  // Of all the output's values, or -1 for an idle group.
  std::int64_t slot;    // Where the output is gathered, if it has other shares.
};

// Where a block is in its work.
struct exact_round_state {
  lane_groups groups;
  unsigned left;  // A bit for each round that is still to come; none before the first.
};

// What a kernel can take.
struct exact_limits {
  int words;
  int most_outputs;         // In a round.
  int batch;                // The values that a lane reads at once.
  std::int64_t slot_bytes;  // Unless the rule for scratch allows fewer.
};

class exact_schedule {
 public:
  // With `offsets`, the one reduced axis is cut into segments.
  exact_schedule(const layout& shape, const segment_offsets* offsets, int element_bytes,
                 const exact_limits& limits)
      : words_(limits.words),
        outputs_(index_count(shape.kept)),
        segments_{offsets != nullptr ? *offsets : segment_offsets{}, index_count(shape.reduced), 0} {
    const std::int64_t items = outputs_.value() * greater<std::int64_t>(segments_.offsets.count, 1);
    const std::int64_t values = outputs_.value() * segments_.length;
    const std::int64_t usual_length = greater<std::int64_t>(values / items, 1);
    const int most_warps = limits.words > 64 ? 8 : 4;  // A tall table needs more to share its cost.
    const std::int64_t least_blocks = multiprocessor_count() * tuning.exact_warps_per_sm / most_warps;
    const std::int64_t block_values =
        clamp<std::int64_t>(ceil_div(values, least_blocks), tuning.exact_least_block_bytes / element_bytes,
                            tuning.exact_warp_bytes * most_warps / element_bytes);

    const bool across = !shape.kept.empty() && spacing(shape.kept) < spacing(shape.reduced);
    plan_groups(across, items, usual_length, block_values, limits);

    const std::int64_t budget = lesser(scratch_budget(values * element_bytes), limits.slot_bytes);
    if (offsets != nullptr) {
      plan_windows(across, element_bytes, lesser(budget, values * element_bytes / 50), limits);
      const std::int64_t bearable =
          greater<std::int64_t>(4 * usual_length, 32 * limits.batch * groups_.size());
      longest_in_group_ = window_groups_.shift == groups_.shift ? stretch_ : bearable;
    } else {
      plan_parts(block_values / groups_.count(), least_blocks, budget, limits);
    }

    // A warp takes a few batches, but fewer where that would leave the GPU part empty.
    const std::int64_t batches =
        ceil_div<std::int64_t>(lesser(usual_length, stretch_), groups_.size() * limits.batch);
    const std::int64_t wanted = greater(batches / tuning.exact_batches_per_warp,
                                        lesser(batches, least_blocks * most_warps / blocks_));
    warps_ =
        static_cast<int>(clamp<std::int64_t>(floor_power(wanted), ceil_power(limits.words / 32), most_warps));
  }

  [[nodiscard]] WARPFOLD_INLINE std::int64_t blocks() const { return blocks_; }
  [[nodiscard]] WARPFOLD_DEVICE bool reads_offsets() const { return segments_.offsets.count != 0; }
  [[nodiscard]] int threads() const { return warps_ * warp_size; }
  [[nodiscard]] int most_outputs() const { return groups_.count(); }
  [[nodiscard]] std::int64_t slot_words() const { return slots_ * words_; }

  // Moves on a round, and gives this lane's group its share, if it `wants(offset)` that output. A whole warp
  // must call.
  template <class Wants>
  WARPFOLD_DEVICE exact_share advance(std::int64_t block, exact_round_state& round, const indexer& index,
                                      const Wants& wants) const {
    const assignment own = !reads_offsets()         ? part(block, round)
                           : block < window_blocks_ ? window(block, round)
                                                    : short_segments(block - window_blocks_, round);
    constexpr exact_share idle = {{}, {}, -1, 0};
    if (!own.active) return idle;
    offset_set origin = index.output(own.output);
    origin.output += index.step().output * own.segment;
    return wants(origin.output) ? exact_share{origin, own.positions, own.length, own.slot} : idle;
  }

 private:
  struct assignment {
    bool active;
    std::int64_t output;  // Its index over the kept axes.
    std::int64_t segment;
    interval<std::int64_t> positions;
    std::int64_t length;
    std::int64_t slot;
  };

  // So that no limb in shared memory passes 2^61.
  static constexpr std::int64_t longest_stretch = std::int64_t{1} << 25;

  static std::int64_t spacing(const per_axis<axis>& axes) {
    return std::abs(axes[axes.size() - 1].stride.input);
  }

  // A block takes several outputs where they lie `across` memory, or where one is too little work. A row of
  // some length keeps four lanes, so that a load covers whole sectors.
  void plan_groups(bool across, std::int64_t items, std::int64_t length, std::int64_t block_values,
                   const exact_limits& limits) {
    const std::int64_t most =
        lesser<std::int64_t>(ceil_power(items), length >= 16 * limits.batch ? warp_size / 4 : warp_size);
    const std::int64_t for_work = lesser(floor_power(block_values / length), most);
    const std::int64_t for_memory = across ? ceil_power(outputs_.value()) : 1;
    const std::int64_t count = lesser<std::int64_t>(greater(for_work, for_memory), limits.most_outputs);
    groups_ = {log2_of(warp_size / count)};
    item_blocks_ = divider<std::int64_t>(ceil_div(items, count));
  }

  void plan_parts(std::int64_t usual_part, std::int64_t least_blocks, std::int64_t budget,
                  const exact_limits& limits) {
    const bool worth_splitting =
        item_blocks_.value() < 4 * least_blocks && outputs_.value() * limits.words * 8 <= budget;
    // A part costs an atomic addition for each word that it touches.
    const std::int64_t part = worth_splitting ? greater<std::int64_t>(usual_part, 512) : longest_stretch;
    const std::int64_t parts = greater<std::int64_t>(ceil_div(segments_.length, part), 1);
    stretch_ = round_up<std::int64_t>(ceil_div(segments_.length, parts), groups_.size() * limits.batch);
    blocks_ = item_blocks_.value() * (parts > 1 ? ceil_div(segments_.length, stretch_) : 1);
    slots_ = parts > 1 ? outputs_.value() : 0;
  }

  void plan_windows(bool across, int element_bytes, std::int64_t budget, const exact_limits& limits) {
    const auto slots_for = [&](std::int64_t window) { return segments_.length / window * outputs_.value(); };
    stretch_ = tuning.exact_window_bytes / element_bytes / (across ? groups_.count() : 1);
    while (slots_for(stretch_) * limits.words * 8 > budget && stretch_ < longest_stretch) stretch_ *= 2;
    segments_.piece_shift = log2_of(stretch_);
    const std::int64_t windows = segments_.length < stretch_ ? 0 : ceil_div(segments_.length, stretch_);
    window_groups_ = across ? lane_groups{greater(groups_.shift, 5 - log2_of(ceil_power(outputs_.value())))}
                            : lane_groups{5};
    window_width_ = divider<std::int64_t>(ceil_div<std::int64_t>(outputs_.value(), window_groups_.count()));
    window_blocks_ = windows * window_width_.value();
    blocks_ = window_blocks_ + item_blocks_.value();
    slots_ = slots_for(stretch_);
  }

  // Without segments a block has one round: the same part of some neighbouring outputs.
  [[nodiscard]] WARPFOLD_DEVICE assignment part(std::int64_t number, exact_round_state& round) const {
    round.groups = groups_;
    const auto [part, block] = item_blocks_.divide(number);
    const std::int64_t output = block * groups_.count() + groups_.own();
    const std::int64_t length = segments_.length;
    return {output < outputs_.value(),
            output,
            0,
            {part * stretch_, lesser((part + 1) * stretch_, length)},
            length,
            output};
  }

  // Segments of a window's length or more. A window meets at most two, at its ends, and at most one starts in
  // it, which gives that one a slot.
  WARPFOLD_DEVICE assignment window(std::int64_t number, exact_round_state& round) const {
    const bool first = round.left == 0;
    const auto [window, block] = window_width_.divide(number);
    const std::int64_t start = window * stretch_;
    const std::int64_t stop = lesser(start + stretch_, segments_.length);
    const std::int64_t end = first ? start : stop - 1;
    const std::int64_t count = segments_.offsets.count;
    const std::int64_t segment = last_reached(count - 1, proportion(count, end, segments_.length),
                                              [&](std::int64_t i) { return segments_.offsets[i] <= end; });
    const interval<std::int64_t> bounds = segments_.bounds(segment);
    const std::int64_t output = block * window_groups_.count() + window_groups_.own();
    round = {window_groups_, first && bounds.stop < stop ? 1U : 0U};
    return {output < outputs_.value() && bounds.length() >= stretch_,
            output,
            segment,
            {greater(start, bounds.start), lesser(stop, bounds.stop)},
            bounds.length(),
            (bounds.start >> segments_.piece_shift) * outputs_.value() + output};
  }

  // The other segments, a group each. Any that would keep the other groups waiting is left out, and then has
  // a round to itself with every lane.
  WARPFOLD_DEVICE assignment short_segments(std::int64_t number, exact_round_state& round) const {
    const bool first = round.left == 0;
    const int group = first ? groups_.own() : (__ffs(static_cast<int>(round.left)) - 1) >> groups_.shift;
    const auto [segment, output] = outputs_.divide(number * groups_.count() + group);
    const bool exists = segment < segments_.offsets.count;
    const interval<std::int64_t> bounds = exists ? segments_.bounds(segment) : interval<std::int64_t>{};
    bool active = exists && bounds.length() < stretch_;
    if (first) {
      const bool waits = active && bounds.length() > longest_in_group_;
      round = {groups_, __ballot_sync(whole_warp, waits && groups_.member() == 0)};
      active = active && !waits;
    } else {
      round = {{5}, round.left & (round.left - 1)};
    }
    return {active, output, segment, bounds, bounds.length(), 0};
  }

  std::int64_t words_;
  divider<std::int64_t> outputs_;
  pieced_segments segments_;
  lane_groups groups_{};
  divider<std::int64_t> item_blocks_{};  // As many as give every output of every segment a group.
  std::int64_t stretch_ = 0;             // The length of a part, or of a window.
  lane_groups window_groups_{};
  divider<std::int64_t> window_width_{};  // The blocks of one window.
  std::int64_t window_blocks_ = 0;
  std::int64_t longest_in_group_ = 0;  // Longer segments get a round to themselves.
  std::int64_t blocks_ = 0;
  std::int64_t slots_ = 0;
  int warps_ = 0;
};

}  // namespace warpfold::detail
