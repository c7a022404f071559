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
};

tiling choose_tiling(const job& call, const region& work, int threads);

}  // namespace warpfold::detail::cpu
