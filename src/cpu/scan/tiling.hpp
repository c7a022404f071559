// How a scan is divided into tiles. No choice here changes a result.
#pragma once

#include <cstdint>

#include "cpu/copy/subarrays.hpp"

namespace warpfold::detail::cpu {

// A panel is all the tiles of one range of scans. A chunk is the tiles of a panel that one task takes.
struct scan_tiling {
  scan_tiling(const per_axis<axis>& kept, const axis& along, int value_bytes, int threads);

  [[nodiscard]] index_range scans_of(std::int64_t panel) const;

  per_axis<axis> kept;  // In the order in which panels take them. It is never empty.
  direction orientation;
  std::int64_t group;   // No panel crosses a multiple of this many scans.
  std::int64_t width;   // Scans in a panel.
  std::int64_t length;  // Of a tile: a power of two, or the whole axis.
  std::int64_t panels;
  std::int64_t chunk_length;  // A power of two.
  std::int64_t chunks = 1;    // With one, a task takes whole panels.
};

}  // namespace warpfold::detail::cpu
