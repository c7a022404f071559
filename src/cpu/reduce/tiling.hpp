// How a region is divided into tiles. No choice here changes a result.
#pragma once

#include <cstdint>

#include "cpu/reduce/job.hpp"

namespace warpfold::detail::cpu {

struct tiling {
  direction orientation;
  std::int64_t outputs;  // In one tile, at most.
  std::int64_t length;   // Values for each output in one tile: a power of two, or all of them.
  std::int64_t group;    // No tile crosses a multiple of this many outputs.
  // If `period` is not 0, `interleaved_runs` runs of `period` values each share cache lines, and are too long
  // for one tile. Their tiles are then read one after another, so that each finds its values already in the
  // cache.
  std::int64_t period = 0;
  std::int64_t interleaved_runs = 1;
};

tiling choose_tiling(const job& call, const region& work, int threads);

}  // namespace warpfold::detail::cpu
