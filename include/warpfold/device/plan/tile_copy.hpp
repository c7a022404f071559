// The plan for load/tile_copy.cuh: how a tile of three dimensions moves between an array and shared memory.
//
// In shared memory the tile keeps the array's own order, so it moves as runs of aligned 16-byte vectors. A
// run covers the dimension of stride 1, and the next ones too while they follow on. Each run keeps its
// misalignment.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstdlib>

#include "warpfold/core/divider.hpp"

namespace warpfold::detail {

inline constexpr int tile_dimensions = 3;

struct tile_dimension {
  std::int64_t extent;  // Of the array.
  std::int64_t stride;  // In elements.
  int tile_extent;
  bool varies_by_lane;  // Whether neighbouring threads work on neighbouring indices.
};
using tile_shape = std::array<tile_dimension, tile_dimensions>;

struct tile_copy {
  int element_bytes;
  int offset;  // Of the tile's room in shared memory.
  int shared_bytes;

  // In bytes. The two steps of a dimension are equal modulo 16.
  std::int64_t global_steps[tile_dimensions];
  int shared_steps[tile_dimensions];
  bool within_run[tile_dimensions];
  bool is_aligned;  // Every run starts on 16 bytes.

  // The two dimensions that may count runs. One that lies within the run has only its first index.
  int inner;
  int outer;
  divider<int> inner_runs;
  int runs;
  divider<int> threads_per_run;
  int runs_at_once;

  // How far a whole tile's vectors may reach from its first element, in bytes.
  std::int64_t reach_before;
  std::int64_t reach_after;
};

// The dimensions from the smallest stride to the largest. Those of extent 1 come last.
inline std::array<int, tile_dimensions> memory_order(const tile_shape& shape) {
  std::array<int, tile_dimensions> order = {0, 1, 2};
  const auto distance = [&](int i) { return shape[i].extent == 1 ? INT64_MAX : std::abs(shape[i].stride); };
  std::ranges::sort(order, {}, distance);
  return order;
}

// `max_gap` is how many bytes that belong to no element a run may pass over. `alignment` has the bits of the
// array's address and of every step from tile to tile that is not among these dimensions.
inline tile_copy plan_tile_copy(const tile_shape& shape, int element_bytes, int max_gap,
                                std::int64_t alignment, int offset, int threads) {
  const std::array<int, tile_dimensions> order = memory_order(shape);
  tile_copy copy{};
  copy.element_bytes = element_bytes;
  copy.offset = offset;
  copy.inner = order[1];
  copy.outer = order[2];

  // Extend the run. A step that is a multiple of 32 bytes would put the lanes on the same few banks.
  int run_bytes = element_bytes;
  bool extends = true;
  for (const int i : order) {
    const tile_dimension& each = shape[i];
    const std::int64_t step = copy.global_steps[i] = each.extent == 1 ? 0 : each.stride * element_bytes;
    const bool crowds_banks = each.varies_by_lane && step % 32 == 0;
    extends = extends && step >= run_bytes && step <= run_bytes + max_gap && !crowds_banks;
    copy.within_run[i] = extends || i == order[0];
    if (copy.within_run[i]) {
      copy.shared_steps[i] = static_cast<int>(step);
      run_bytes += (each.tile_extent - 1) * copy.shared_steps[i];
    }
    extends = extends && each.tile_extent == each.extent;
    alignment |= copy.within_run[i] ? (each.tile_extent == each.extent ? 0 : step * each.tile_extent) : step;
  }
  copy.is_aligned = alignment % 16 == 0;
  const int vectors = ceil_div(run_bytes + (copy.is_aligned ? 0 : 16 - element_bytes), 16);

  // Space the runs an odd number of vectors apart, against bank conflicts. Add the global step modulo 16, so
  // that each keeps its alignment.
  int bytes = 16 * vectors;
  for (const int i : {copy.inner, copy.outer}) {
    if (copy.within_run[i] || shape[i].tile_extent == 1) continue;
    copy.shared_steps[i] = (ceil_div(bytes, 16) | 1) * 16 + static_cast<int>(copy.global_steps[i] & 15);
    bytes += (shape[i].tile_extent - 1) * copy.shared_steps[i] + (copy.is_aligned ? 0 : 16);
  }
  const auto runs_along = [&](int i) { return copy.within_run[i] ? 1 : shape[i].tile_extent; };
  copy.inner_runs = divider<int>(runs_along(copy.inner));
  copy.runs = runs_along(copy.inner) * runs_along(copy.outer);
  copy.shared_bytes = round_up(bytes, 16);

  // Locating a run costs several times as much as copying a vector. So a run gets few threads, as long as
  // they cover a cache line.
  const int per_run = lesser(vectors < 16 ? vectors : greater(threads / ceil_power(copy.runs), 8), threads);
  copy.threads_per_run = divider<int>(per_run);
  copy.runs_at_once = threads / per_run;
  copy.reach_before = copy.is_aligned ? 0 : 15;
  copy.reach_after = element_bytes + 15;
  for (int i = 0; i < tile_dimensions; ++i)
    (copy.global_steps[i] < 0 ? copy.reach_before : copy.reach_after) +=
        (shape[i].tile_extent - 1) * std::abs(copy.global_steps[i]);
  return copy;
}

}  // namespace warpfold::detail
