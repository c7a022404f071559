// Cutting ragged segments into tiles of equal work, whatever the lengths are.
//
// Values and segment ends are laid on one line, and the line is cut evenly. A cut inside a segment then moves
// back to the start of a piece, so that no piece is split.
#pragma once

#include <cstdint>

#include "warpfold/device/segment_pyramid.cuh"

namespace warpfold::detail {

// In a reduction, a segment's end takes the room of this many values in a tile.
inline constexpr int segment_weight = 2;

struct segment_cut {
  std::int64_t segment;  // Those before this one end before the cut.
  std::int64_t position;
  std::int64_t passed;  // Values of `segment` before the cut.
};

// Templated only so that a header may define it.
template <class Cut>
__global__ void cut_segments_kernel(const __grid_constant__ pieced_segments segments, std::int64_t tiles,
                                    int work, int weight, Cut* cuts) {
  const std::int64_t tile = grid_rank();
  const std::int64_t count = segments.offsets.count;
  ptx::follow_previous_kernel();
  if (tile > tiles) return;
  const std::int64_t mark = tile * work;
  const std::int64_t segment =
      last_reached(count, proportion(count, mark, segments.length + count * weight),
                   [&](std::int64_t i) { return segments.offset(i) + i * weight <= mark; });
  if (segment == count) {
    cuts[tile] = {segment, segments.length, 0};
    return;
  }
  // A mark on a segment's end goes past it. Within a segment, marks a piece apart then give cuts a piece
  // apart.
  const interval<std::int64_t> bounds = segments.bounds(segment);
  const std::int64_t reached = greater<std::int64_t>(mark - segment * weight - bounds.start, 0);
  const std::int64_t passed = reached & -segments.piece();
  cuts[tile] = reached > bounds.length() ? Cut{segment + 1, bounds.stop, 0}
                                         : Cut{segment, bounds.start + passed, passed};
}

// The tiles + 1 cuts, `work` apart before they move.
template <class Cut>
void cut_segments(const pieced_segments& segments, std::int64_t tiles, int work, int weight, Cut* cuts,
                  cudaStream_t stream) {
  launch<cut_segments_kernel<Cut>>(thread_for_each(tiles + 1, 128), stream, segments, tiles, work, weight,
                                   cuts);
}

// Starts bringing the tile between two cuts into L2. The input must be packed, `width` values to a position.
WARPFOLD_DEVICE void prefetch_tile(const operand_array& input, int width, const segment_offsets& offsets,
                                   const segment_cut* cuts) {
  const segment_cut from = cuts[0];
  const segment_cut to = cuts[1];
  prefetch_within(input.address(from.position * width), input.address(to.position * width));
  if (offsets.data == nullptr || offsets.stride != 1) return;
  const auto* const words = static_cast<const std::uint32_t*>(offsets.data);
  const int words_each = offsets.wide ? 2 : 1;
  prefetch_within(words + from.segment * words_each, words + to.segment * words_each);
}

// Entries in a tile's table of bounds.
WARPFOLD_INLINE int most_bounds(int work, int weight) { return work / weight + 4; }

struct segment_tiling {
  int capacity;  // The most values in a tile.
  int work;      // From one cut to the next, before they move.
  std::int64_t tiles;
  segment_cut* cuts = nullptr;

  segment_tiling(int values, std::int64_t piece, std::int64_t length, std::int64_t segments)
      : capacity(values),
        work(values - static_cast<int>(piece) - segment_weight),
        tiles((length + segments * segment_weight) / work + 1) {}
};

// Where a tile's segments start, in shared memory. They count from 0, and positions from the tile's cut.
class segment_table {
 public:
  segment_table() = default;
  WARPFOLD_DEVICE segment_table(const std::uint16_t* bounds, int last) : bounds_(bounds), last_(last) {
    first_step_ =
        last == 0 ? 0 : 1 << (31 - __clz(last));  // NOLINT: nvcc shows initialisers to the host compiler.
  }

  [[nodiscard]] WARPFOLD_DEVICE interval<int> bounds(int segment) const {
    const int start = bounds_[segment];
    return {start, greater<int>(start, bounds_[segment + 1])};
  }
  [[nodiscard]] WARPFOLD_DEVICE int segment_at(int position) const {
    int segment = 0;
    WARPFOLD_ROLLED
    for (int step = first_step_; step > 0; step >>= 1) {
      const int probe = lesser(segment + step, last_);
      if (bounds_[probe] <= position) segment = probe;
    }
    return segment;
  }

 private:
  const std::uint16_t* bounds_;
  int last_;
  int first_step_;
};

// One block's tile, between two cuts. Its last segment, number `ended`, goes on in the next tile and has only
// whole pieces here.
class segment_tile {
 public:
  WARPFOLD_DEVICE segment_tile(const segment_cut* cuts, int capacity, int bound_count,
                               std::uint16_t* shared_bounds)
      : from(cuts[0]),
        values(static_cast<int>(clamp<std::int64_t>(cuts[1].position - from.position, 0, capacity))),
        ended(static_cast<int>(clamp<std::int64_t>(cuts[1].segment - from.segment, 0, bound_count - 2))),
        bounds_(shared_bounds) {}

  // Every thread must call, and a barrier must follow. Only an offset's low word matters this near the cut.
  WARPFOLD_DEVICE void load_bounds(const segment_offsets& offsets) const {
    constexpr int batch = 8;
    const int thread = static_cast<int>(threadIdx.x);
    const int threads = static_cast<int>(blockDim.x);
    const std::int64_t stride = offsets.stride * (offsets.wide ? 2 : 1);
    const auto* const words = static_cast<const std::uint32_t*>(offsets.data) + from.segment * stride;
    const std::uint32_t sign = offsets.mirror < 0 ? 1 : ~0U;
    const auto bias = static_cast<std::uint32_t>(greater<std::int64_t>(offsets.mirror, 0) - from.position);
    const auto relative = [&](std::uint32_t word) {
      return lesser<std::uint32_t>(word * sign + bias, values);
    };
    if (stride != static_cast<std::int16_t>(stride)) {
      WARPFOLD_ROLLED
      for (int own = 1 + thread; own <= ended; own += threads) bounds_[own] = relative(words[own * stride]);
    } else {
      WARPFOLD_ROLLED
      for (int first = 1 + thread; first <= ended; first += batch * threads) {
        std::uint32_t loaded[batch];
        WARPFOLD_UNROLL
        for (int i = 0; i < batch; ++i) {
          const std::uint32_t* const word =
              ptx::advance(words, first + i * threads, 4 * static_cast<int>(stride));
          loaded[i] = first + i * threads <= ended ? *word : 0;
        }
        WARPFOLD_UNROLL
        for (int i = 0; i < batch; ++i) {
          const std::uint32_t bound = ptx::keep(static_cast<int>(relative(loaded[i])));
          if (first + i * threads <= ended) bounds_[first + i * threads] = bound;
        }
      }
    }
    if (thread == 0) {
      bounds_[0] = 0;
      bounds_[ended + 1] = values;
    }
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
};

}  // namespace warpfold::detail
