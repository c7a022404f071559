// Dividing segments into tiles of equal work, whatever their lengths are. plan/segments.hpp describes the
// merge path.
//
// A tile that would start inside a segment moves back to the start of a subtree, so that no subtree is
// divided.
#pragma once

#include <cstdint>

#include "warpfold/device/load/runs.cuh"
#include "warpfold/device/plan/operands.hpp"
#include "warpfold/device/plan/segments.hpp"
#include "warpfold/device/runtime/launch.cuh"

namespace warpfold::detail {

// A binary search for the last index from 0 to `last` at which `holds(index)`. That must be true up to some
// index and false after it. A good guess saves most of the dependent loads, and a bad one costs two.
template <class Holds>
WARPFOLD_DEVICE std::int64_t last_index_where(std::int64_t last, std::int64_t guess, const Holds& holds) {
  std::int64_t low = 0;
  const auto below = clamp<std::int64_t>(guess - 4, 0, last);
  const auto above = clamp<std::int64_t>(guess + 4, 0, last);
  const bool holds_below = holds(below);
  const bool holds_above = holds(above);
  if (holds_below) low = holds_above ? above : below;
  if (!holds_above) last = holds_below ? above : below;
  while (low < last) {
    const std::int64_t middle = last - (last - low) / 2;
    if (holds(middle)) {
      low = middle;
    } else {
      last = middle - 1;
    }
  }
  return low;
}

// About count * part / whole.
WARPFOLD_DEVICE std::int64_t proportion(std::int64_t count, std::int64_t part, std::int64_t whole) {
  return static_cast<std::int64_t>(static_cast<double>(count) * static_cast<double>(part) /
                                   static_cast<double>(whole));
}

// The segment that holds the value at `position`.
WARPFOLD_DEVICE std::int64_t segment_holding(const segmented_axis& segments, std::int64_t position) {
  const std::int64_t count = segments.offsets.count;
  return last_index_where(count - 1, proportion(count, position, segments.length),
                          [&](std::int64_t i) { return segments.offsets[i] <= position; });
}

// It is a template only so that a header may define it, and compile it only where it is used.
template <class Start>
__global__ void merge_path_search_kernel(const __grid_constant__ segmented_axis segments,
                                         const merge_path path, Start* starts) {
  const std::int64_t tile = grid_rank();
  const std::int64_t count = segments.offsets.count;
  ptx::follow_previous_kernel();
  if (tile > path.tiles) return;
  const std::int64_t diagonal = tile * path.tile_length;
  const std::int64_t segment = last_index_where(
      count, proportion(count, diagonal, segments.length + count * segment_end_weight),
      [&](std::int64_t i) { return segments.offset(i) + i * segment_end_weight <= diagonal; });
  if (segment == count) {
    starts[tile] = {segment, segments.length, 0};
    return;
  }
  // A diagonal that falls on a segment's end moves past it. Diagonals that are a subtree apart within a
  // segment then give starts that are a subtree apart.
  const index_range<std::int64_t> bounds = segments.bounds(segment);
  const auto reached = greater<std::int64_t>(diagonal - segment * segment_end_weight - bounds.start, 0);
  const std::int64_t before = reached & -segments.subtree();
  starts[tile] = reached > bounds.length() ? Start{segment + 1, bounds.stop, 0}
                                           : Start{segment, bounds.start + before, before};
}

// Finds where each tile starts, and where the last one ends.
template <class Start>
void launch_merge_path_search(const segmented_axis& segments, const merge_path& path, Start* starts,
                              cudaStream_t stream) {
  launch<merge_path_search_kernel<Start>>(thread_for_each(path.tiles + 1, 128), stream, segments, path,
                                          starts);
}

// Starts bringing the values and offsets of a tile into L2. The input must be packed, with
// `width` values at each position.
WARPFOLD_DEVICE void prefetch_tile(const operand_array& input, int width, const segment_offsets& offsets,
                                   const tile_start& from, const tile_start& to) {
  prefetch_within(input.address(from.position * width), input.address(to.position * width));
  if (offsets.data == nullptr || offsets.stride != 1) return;
  const auto* const words = static_cast<const std::uint32_t*>(offsets.data);
  const int words_each = offsets.wide ? 2 : 1;
  prefetch_within(words + from.segment * words_each, words + to.segment * words_each);
}

}  // namespace warpfold::detail
