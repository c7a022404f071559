// How a scan is cut up. No choice here changes a result.
#pragma once

#include <cstdint>

#include "cpu/boxes.hpp"

namespace warpfold::detail::cpu {

// A band is the tiles that belong to the same scans. A chunk is the part of a band that one task takes.
struct scan_tiling {
  scan_tiling(axis_span kept, const axis& along, int value_bytes, int threads);

  [[nodiscard]] index_range scans_of(std::int64_t band) const;

  axis_span kept;
  direction walked;
  std::int64_t group;   // No band crosses a multiple of so many scans.
  std::int64_t width;   // Scans in a band.
  std::int64_t length;  // Of a tile: a power of two, or the whole axis.
  std::int64_t bands;
  std::int64_t chunk_length;  // A power of two.
  std::int64_t chunks = 1;    // With one, a task takes whole bands.
};

}  // namespace warpfold::detail::cpu
