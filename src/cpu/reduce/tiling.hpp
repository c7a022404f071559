// How a region is divided into tiles. No choice here changes a result.
#pragma once

#include <cstdint>

#include "cpu/reduce/job.hpp"

namespace warpfold::detail::cpu {

struct tiling {
  direction orientation;
  std::int64_t outputs;  // In one tile, at most.
  std::int64_t length;   // Values for each output in one tile. The tree needs a power of two, or all of them.
  std::int64_t group;    // No tile crosses a multiple of this many outputs.
  bool against_memory_order = false;
  // If `period` is not 0, runs of that many values lie interleaved in memory, and the first `run_axes`
  // reduced axes number them. Either tiles are skewed, or `window` values of each of `windowed_runs` runs are
  // transposed together, and reduced a `chunk` at a time. Those runs may belong to several outputs.
  std::int64_t period = 0;
  std::size_t run_axes = 0;
  bool skewed = false;
  std::int64_t windowed_runs = 0;
  std::int64_t window = 0;
  std::int64_t chunk = 0;
  // If not 0, a skewed tile is a whole output. Blocks of this many of its runs are contiguous in memory, but
  // in another order than the tree's.
  std::int64_t permuted_runs = 0;
  bool needs_buffer = true;  // Unless every tile is known to be read in place.
  // If not 0, no tile crosses a multiple of this many values. The tree does not allow that.
  std::int64_t boundary = 0;
  // The panels at one place in this many consecutive groups are written together. If it is not 1, a group is
  // the innermost `group_axes` kept axes.
  std::int64_t band = 1;
  std::size_t group_axes = 0;
};

// Where results lie in another order than their values, and are so many that this matters, the number of
// innermost kept axes that make a group. Otherwise 0. The other kept axes should be in the output's order, so
// that a band of panels fills whole cache lines.
std::size_t banded_axes(axis_span kept, std::int64_t length, int element_bytes);

// The most chunks whose partials fit the scratch, if those of one chunk of every panel take this many bytes.
std::int64_t affordable_chunks(const job& call, const region& work, std::int64_t bytes);

tiling choose_tiling(const job& call, const region& work, int threads);

}  // namespace warpfold::detail::cpu
