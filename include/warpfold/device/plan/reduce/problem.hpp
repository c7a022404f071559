// All that the planners need to know about a reduction. Types and operators appear only as sizes.
#pragma once

#include <cstdint>

#include "warpfold/device/plan/kernel_plan.hpp"
#include "warpfold/device/plan/operands.hpp"
#include "warpfold/device/plan/partials.hpp"
#include "warpfold/device/plan/segments.hpp"

namespace warpfold::detail {

// The kernels that are compiled for an operator and an input type.
struct reduce_kernels {
  kernel_set kinds;
  int state_bytes;
  int value_bytes;  // Of a value in registers, after widening or the transform. A pair counts as one value.
  bool allows_any_order = false;
  bool ignores_positions = false;  // It allows any order, and does not use the values' indices either.
};

struct reduce_problem {
  const layout& shape;
  const operands& arrays;
  const segment_offsets* segments;  // Null without segments.
  reduce_kernels kernels;
  segment_map map = {};

  [[nodiscard]] std::int64_t outputs() const { return index_count(shape.kept); }
  [[nodiscard]] std::int64_t length() const { return index_count(shape.reduced); }
  [[nodiscard]] int element_bytes() const { return arrays[operand::input].element_bytes; }
  [[nodiscard]] std::int64_t budget() const {
    return workspace_budget(outputs() * length() * element_bytes());
  }

  // The segments in subtrees of that size. Windows get no more than `max_slots` of those.
  [[nodiscard]] segmented_axis segments_in(std::int64_t subtree, std::int64_t max_slots) const {
    const std::int64_t each = length() < subtree ? 0 : length() / subtree + 1;
    const std::int64_t slots =
        lesser(lesser(each, max_slots) * lesser(segments->count, max_slots), max_slots);
    return {*segments, map.begins.exists() ? slots * subtree : length(), log2_of(subtree), map, length()};
  }

  // Whether the workspace's limit allows each output to be split among that many blocks.
  [[nodiscard]] bool has_room_for(std::int64_t splits) const {
    return splits == 1 || partials_fit(outputs(), splits, kernels.state_bytes, budget());
  }

  // Whether the input, and its partner if there is one, have a stride of 1 along an axis.
  [[nodiscard]] bool is_contiguous(const axis& along) const {
    return along.stride.input == 1 && (!arrays[operand::partner].exists() || along.stride.partner == 1);
  }
};

// Together these take any layout without segments, or with them.
inline constexpr kernel_set general_kernels = kernels_of<kernel_kind::reduce_tiles>;
inline constexpr kernel_set segment_kernels =
    kernels_of<kernel_kind::reduce_segment_tiles, kernel_kind::reduce_segment_columns>;

}  // namespace warpfold::detail
