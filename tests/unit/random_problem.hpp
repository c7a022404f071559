// Random layouts and sizes for the GPU's planners. No array exists, so they can be as large as a GPU's
// memory.
#pragma once

#include <algorithm>
#include <optional>
#include <random>
#include <vector>

#include "plan/simplify.hpp"
#include "warpfold/device/plan/exact.hpp"
#include "warpfold/device/plan/scan.hpp"

namespace warpfold::detail {

class random_problem {
 public:
  // The input has at most about 2^size_bits values.
  random_problem(std::uint64_t seed, int size_bits, bool is_scan = false) : random_(seed) {
    element_bytes = one_of({1, 2, 4, 4, 8});
    state_bytes = one_of({4, 4, 8, 8, 16, 24, 40});
    if (chance(6) && !is_scan) {
      draw_callers_matrix(size_bits);
    } else {
      draw_layout(size_bits, is_scan);
    }
    value_bytes = greater(element_bytes, 4) * (arrays[operand::partner].exists() ? 2 : 1);
  }

  int one_of(std::initializer_list<int> choices) { return choices.begin()[below(std::ssize(choices))]; }
  bool chance(int one_in) { return below(one_in) == 0; }
  std::int64_t below(std::int64_t limit) { return static_cast<std::int64_t>(random_() % limit); }

  [[nodiscard]] reduce_problem reduction(kernel_set kinds) const {
    const bool is_order_free = state_bytes % 8 == 0;
    return {shape,
            arrays,
            segments ? &*segments : nullptr,
            {kinds, state_bytes, value_bytes, is_order_free, is_order_free},
            map};
  }

  // The documented limit on the workspace. The offsets are an input too.
  [[nodiscard]] std::int64_t workspace_limit() const {
    const std::int64_t input = index_count(shape.kept) * index_count(shape.reduced) * element_bytes;
    return (input + (segments ? 4 * segments->count : 0)) / 50 + (16 << 20);
  }

  layout shape;
  operands arrays;
  std::optional<segment_offsets> segments;
  segment_map map;
  int element_bytes;
  int state_bytes;
  int value_bytes;

 private:
  // Powers of two, their neighbours, and anything between, of every order up to 2^bits.
  std::int64_t extent(int bits) {
    const std::int64_t power = std::int64_t{1} << below(bits + 1);
    return chance(2) ? greater<std::int64_t>(power + below(3) - 1, 1) : power / 2 + 1 + below(power / 2 + 1);
  }

  const void* address(int alignment) {
    const std::uintptr_t skew = chance(2) ? 0 : below(16) * alignment;
    // NOLINTNEXTLINE(performance-no-int-to-ptr): nothing is read through it.
    return reinterpret_cast<const void*>((std::uintptr_t{1} << 44) + skew);
  }

  // Strides in a random order of the axes, sometimes with gaps, and sometimes reversed or broadcast.
  void draw_strides(std::vector<axis>& axes, std::int64_t offset_set::* which, bool is_plain) {
    std::vector<axis*> order;
    order.reserve(axes.size());
    for (axis& each : axes) order.insert(order.begin(), &each);
    if (!is_plain && chance(2)) std::ranges::shuffle(order, random_);
    std::int64_t stride = !is_plain && chance(8) ? 2 : 1;
    for (axis* each : order) {
      each->stride.*which = is_plain || !chance(8) ? stride : stride * one_of({0, -1});
      stride *= each->extent + (!is_plain && chance(4) ? below(5) : 0);
    }
  }

  void draw_layout(int size_bits, bool is_scan) {
    std::vector<axis> axes;
    for (int left = one_of({1, 2, 2, 3, 4}); left > 0; --left) {
      axes.push_back({extent(size_bits)});
      size_bits = greater(size_bits - log2_of(axes.back().extent), 0);
    }
    std::ranges::shuffle(axes, random_);
    const bool is_plain = chance(2);
    const bool has_partner = !is_scan && chance(5);
    const bool has_mask = !is_scan && chance(5);
    draw_strides(axes, &offset_set::input, is_plain);
    if (has_partner) draw_strides(axes, &offset_set::partner, is_plain);
    if (has_mask) draw_strides(axes, &offset_set::mask, is_plain);
    if (is_scan) draw_strides(axes, &offset_set::output, true);

    const bool is_segmented = chance(4);
    const std::int64_t surely_reduced = is_segmented ? 0 : below(std::ssize(axes));
    for (int i = 0; i < std::ssize(axes); ++i) {
      const bool is_reduced = i == surely_reduced || (!is_segmented && !is_scan && chance(2));
      (is_reduced ? shape.reduced : shape.kept).push_back(axes[i]);
    }
    if (!is_scan) {
      std::int64_t stride = 1;
      for (int i = shape.kept.size() - 1; i >= 0; stride *= shape.kept[i--].extent)
        shape.kept[i].stride.output = stride;
    }
    sort_into_memory_order(shape.kept);
    merge_axes(shape.kept);
    merge_axes(shape.reduced);
    if (shape.reduced.empty())
      shape.reduced.push_back({1, {.input = 1, .partner = 1, .mask = 1, .output = 1}});
    if (is_segmented) segments = {.data = address(4), .count = extent(log2_of(shape.reduced[0].extent))};
    if (is_segmented && !is_scan && chance(2)) (chance(2) ? map.order : map.begins) = {address(4), 1, false};
    arrays = {describe_operand(address(element_bytes), element_bytes, operand::input, shape),
              describe_operand(has_partner ? address(element_bytes) : nullptr, element_bytes,
                               operand::partner, shape),
              describe_operand(has_mask ? address(1) : nullptr, 1, operand::mask, shape)};
  }

  // warpfold.cuh takes only packed matrices, but of any element, alignment and state.
  void draw_callers_matrix(int size_bits) {
    element_bytes = one_of({1, 2, 3, 12, 48});
    state_bytes = one_of({4, 12, 64, 128});
    const std::int64_t columns = extent(size_bits - 3);
    const axis down = {extent(greater(size_bits - 3 - log2_of(columns), 0)), {.input = columns}};
    const axis across = {columns, {.input = 1}};
    const bool by_rows = chance(2);
    shape.reduced.push_back(by_rows ? across : down);
    if (by_rows && chance(2)) {
      segments = {.data = address(4), .count = extent(log2_of(columns))};
    } else if (const axis& kept = by_rows ? down : across; kept.extent > 1) {
      shape.kept.push_back(kept);
    }
    arrays = {describe_operand(address(1), element_bytes, operand::input, shape)};
  }

  std::mt19937_64 random_;
};

}  // namespace warpfold::detail
