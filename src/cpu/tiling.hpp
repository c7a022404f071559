// How a region is cut into tiles.
#pragma once

#include <cstdint>

#include "cpu/job.hpp"

namespace warpfold::detail::cpu {

struct tiling {
  direction folded;
  std::int64_t outputs;  // In one tile, at most.
  std::int64_t length;   // Values for each output in one tile: a power of two, or all of them.
  std::int64_t group;    // No tile crosses a multiple of this many outputs.
  // If not 0, `sharing` runs of `period` values each lie woven together in memory, and no tile can hold them.
  // Their tiles are then best taken in turn, so that each finds in the cache what the one before it fetched.
  std::int64_t period = 0;
  std::int64_t sharing = 1;
};

tiling choose_tiling(const job& call, const region& work, int threads);

}  // namespace warpfold::detail::cpu
