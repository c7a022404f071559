// One block's tile of the merge path, and the table of its segments in shared memory.
#pragma once

#include <cstdint>

#include "warpfold/device/segments/merge_path.cuh"

namespace warpfold::detail {

// Segments and positions both count from the start of the tile.
class segment_table {
 public:
  segment_table() = default;
  WARPFOLD_DEVICE segment_table(const std::uint16_t* bounds, int last) : bounds_(bounds), last_(last) {
    first_step_ =
        last == 0 ? 0 : 1 << (31 - __clz(last));  // NOLINT: nvcc shows initialisers to the host compiler.
  }

  [[nodiscard]] WARPFOLD_DEVICE index_range<int> bounds(int segment) const {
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

// The tile's first `ended` segments end in it. The one after those goes on in the next tile, and has only
// full subtrees here.
class segment_tile {
 public:
  WARPFOLD_DEVICE segment_tile(const tile_start& from, const tile_start& to, int max_positions,
                               int max_bounds, std::uint16_t* shared_bounds)
      : start(from),
        positions(static_cast<int>(clamp<std::int64_t>(to.position - start.position, 0, max_positions))),
        ended(static_cast<int>(clamp<std::int64_t>(to.segment - start.segment, 0, max_bounds - 2))),
        bounds_(shared_bounds) {}

  // Fills the table. Every thread must call, and a barrier must follow. An offset this near the tile's start
  // is known from its low 32 bits, so only those are read.
  WARPFOLD_DEVICE void load_bounds(const segment_offsets& offsets) const {
    constexpr int batch = 8;
    const int thread = static_cast<int>(threadIdx.x);
    const int threads = static_cast<int>(blockDim.x);
    const std::int64_t stride = offsets.stride * (offsets.wide ? 2 : 1);
    const auto* const words = static_cast<const std::uint32_t*>(offsets.data) + start.segment * stride;
    const std::uint32_t sign = offsets.mirror < 0 ? 1 : ~0U;
    const auto bias = static_cast<std::uint32_t>(greater<std::int64_t>(offsets.mirror, 0) - start.position);
    const auto relative = [&](std::uint32_t word) {
      return lesser<std::uint32_t>(word * sign + bias, positions);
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
      bounds_[ended + 1] = positions;
    }
  }

  tile_start start;
  int positions;
  int ended;

 private:
  std::uint16_t* bounds_;
};

// The segments too long for one thread's fast path, listed in shared memory. Threads then take them side by
// side, so that a few long segments do not slow every warp. A barrier must separate clearing, pushing and
// reading.
struct segment_queue {
  std::uint16_t* segments;
  int capacity;  // Only bad offsets can exceed it.

  WARPFOLD_DEVICE static void clear() {
    if (threadIdx.x == 0) pushed() = 0;
  }
  WARPFOLD_DEVICE void push(int segment) const {
    segments[lesser(atomicAdd(&pushed(), 1), capacity - 1)] = segment;
  }
  [[nodiscard]] WARPFOLD_DEVICE int size() const { return lesser(pushed(), capacity); }

  WARPFOLD_DEVICE static int& pushed() {
    __shared__ int count;
    return count;
  }
};

}  // namespace warpfold::detail
