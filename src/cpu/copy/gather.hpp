// Copies the values at the positions that an order lists.
#pragma once

#include <cstddef>
#include <cstdint>

#include "cpu/copy/subarrays.hpp"
#include "cpu/tuning.hpp"

namespace warpfold::detail::cpu {

// Positions, which are row-major indices over `axes`.
struct position_list {
  index_array positions;
  std::int64_t length = 0;
  axis_span axes;

  // The offsets in one array, times `scale`, of `count` entries from `first` on. The first must exist, and
  // the last that does stands in for any after it.
  void list_offsets(std::int64_t first, std::int64_t count, array_choice array, std::int64_t scale,
                    std::int64_t* offsets) const;
};

// How many entries ahead to prefetch rows of this size.
inline std::int64_t rows_ahead_for(std::int64_t row_bytes) {
  return clamp<std::int64_t>(tuning::gather_prefetch_bytes / row_bytes, 1, tuning::rows_to_prefetch);
}

struct gather_request {
  const std::byte* from;  // The element at position 0 and at index 0 of the kept axes.
  array_choice array;
  int element_bytes;
  std::int64_t first;  // The first entry of the list to take.
  std::int64_t count;
  index_range outputs;
  // The steps in the buffer from one entry to the next, and from one output to the next.
  std::int64_t entry_step;
  std::int64_t output_step;
};

void gather(const position_list& order, const gather_request& wanted, std::byte* to);

}  // namespace warpfold::detail::cpu
