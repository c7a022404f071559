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
  // If `period` is not 0, runs of that many values lie interleaved in memory, and the first `run_axes`
  // reduced axes number them. Either tiles are skewed, or `windowed_runs` runs are transposed together.
  std::int64_t period = 0;
  std::size_t run_axes = 0;
  bool skewed = false;
  std::int64_t windowed_runs = 0;
  // If not 0, no tile crosses a multiple of this many values. The tree does not allow that.
  std::int64_t boundary = 0;
  // The panels at one place in this many consecutive groups are written together. If it is not 1, a group is
  // the innermost kept axis.
  std::int64_t band = 1;
};

// Whether results lie in another order than their values, and are so many that this matters. Then the other
// kept axes should be in the output's order, so that a band of panels fills whole cache lines.
bool writes_in_bands(axis_span kept, std::int64_t length);

tiling choose_tiling(const job& call, const region& work, int threads);

}  // namespace warpfold::detail::cpu
