// Cutting one column of ragged segments into tiles of equal work, whatever the lengths are.
//
// Values and segment ends are laid on one line, and the line is cut evenly. A cut inside a segment then moves
// back to the start of a piece, so that no piece is split.
#pragma once

#include <cstdint>

#include "warpfold/device/segment_pyramid.cuh"

namespace warpfold::detail {

inline constexpr int segment_weight = 4;  // A segment's end is as much work as this many values.

struct segment_cut {
  std::int64_t segment;  // Those before this one end before the cut.
  std::int64_t position;
  std::int64_t passed;  // Values of `segment` before the cut.
};

// Templated only so that a header may define it.
template <class Cut>
__global__ void cut_segments_kernel(const __grid_constant__ segment_pyramid<void*> pyramid,
                                    std::int64_t tiles, int work, Cut* cuts) {
  const std::int64_t tile = grid_rank();
  ptx::follow_previous_kernel();
  if (tile > tiles) return;
  const std::int64_t mark = tile * work;
  const std::int64_t segment = last_reached(
      pyramid.offsets.count,
      proportion(pyramid.offsets.count, mark, pyramid.length + pyramid.offsets.count * segment_weight),
      [&](std::int64_t i) { return pyramid.offset(i) + i * segment_weight <= mark; });
  if (segment == pyramid.offsets.count) {
    cuts[tile] = {segment, pyramid.length, 0};
  } else {
    const interval<std::int64_t> bounds = pyramid.bounds(segment);
    const std::int64_t passed =
        clamp<std::int64_t>(mark - segment * segment_weight - bounds.start, 0, bounds.length()) &
        -pyramid.piece();
    cuts[tile] = {segment, bounds.start + passed, passed};
  }
}

struct segment_tiling {
  int capacity;  // The most values in a tile.
  int work;      // From one cut to the next, before they move.
  std::int64_t tiles;
  segment_cut* cuts = nullptr;

  segment_tiling(int values, std::int64_t piece, std::int64_t length, std::int64_t segments)
      : capacity(values),
        work(values - static_cast<int>(piece) - segment_weight),
        tiles((length + segments * segment_weight) / work + 1) {}

  // Entries in a tile's table of bounds.
  [[nodiscard]] WARPFOLD_INLINE int most_bounds() const { return work / segment_weight + 3; }

  template <class State>
  void cut(const segment_pyramid<State>& pyramid, cudaStream_t stream) const {
    const segment_pyramid<void*> shape{pyramid.offsets, pyramid.length, pyramid.piece_shift, {}, nullptr,
                                       nullptr,         nullptr};
    launch<cut_segments_kernel<segment_cut>>(thread_for_each(tiles + 1, 128), stream, shape, tiles, work,
                                             cuts);
  }
};

// One block's tile. Its segments count from 0, and its positions from the cut. The last segment, number
// `ended`, goes on in the next tile and has only whole pieces here.
class segment_tile {
 public:
  WARPFOLD_DEVICE segment_tile(const segment_tiling& tiling, std::int64_t tile, std::uint16_t* shared_bounds)
      : from(tiling.cuts[tile]), bounds_(shared_bounds) {
    const segment_cut to = tiling.cuts[tile + 1];
    values = static_cast<int>(clamp<std::int64_t>(to.position - from.position, 0, tiling.capacity));
    ended = static_cast<int>(clamp<std::int64_t>(to.segment - from.segment, 0, tiling.most_bounds() - 2));
    search_step_ = ended == 0 ? 0 : 1 << (31 - __clz(ended));
  }

  // Every thread must call, and a barrier must follow. Only an offset's low word matters this near the cut.
  WARPFOLD_DEVICE void load_bounds(const segment_offsets& offsets) const {
    constexpr int batch = 8;
    const int thread = static_cast<int>(threadIdx.x);
    const int threads = static_cast<int>(blockDim.x);
    const std::int64_t stride = offsets.stride * (offsets.wide ? 2 : 1);
    const std::uint32_t* next =
        static_cast<const std::uint32_t*>(offsets.data) + (from.segment + 1 + thread) * stride;
    WARPFOLD_ROLLED
    for (int first = 1 + thread; first <= ended; first += batch * threads) {
      std::uint32_t loaded[batch];
      WARPFOLD_UNROLL
      for (int i = 0; i < batch; ++i, next += threads * stride)
        loaded[i] = first + i * threads <= ended ? *next : 0;
      WARPFOLD_UNROLL
      for (int i = 0; i < batch; ++i) {
        const std::uint32_t relative = loaded[i] - static_cast<std::uint32_t>(from.position);
        if (first + i * threads <= ended)
          bounds_[first + i * threads] = lesser<std::uint32_t>(relative, values);
      }
    }
    if (thread == 0) {
      bounds_[0] = 0;
      bounds_[ended + 1] = values;
    }
  }

  [[nodiscard]] WARPFOLD_DEVICE interval<int> bounds(int segment) const {
    const int start = bounds_[segment];
    return {start, greater<int>(start, bounds_[segment + 1])};
  }
  [[nodiscard]] WARPFOLD_DEVICE int segment_at(int position) const {
    int segment = 0;
    WARPFOLD_ROLLED
    for (int step = search_step_; step > 0; step >>= 1) {
      const int probe = lesser(segment + step, ended);
      if (bounds_[probe] <= position) segment = probe;
    }
    return segment;
  }
  // A segment's values in earlier tiles.
  [[nodiscard]] WARPFOLD_DEVICE std::int64_t passed(int segment) const {
    return segment == 0 ? from.passed : 0;
  }

  segment_cut from;
  int values;
  int ended;

 private:
  std::uint16_t* bounds_;
  int search_step_;
};

}  // namespace warpfold::detail
