// Copies the values at the positions that an order lists.
#pragma once

#include <cstddef>
#include <cstdint>

#include "cpu/copy/subarrays.hpp"

namespace warpfold::detail::cpu {

// Positions, which are row-major indices over `axes`.
struct position_list {
  index_array positions;
  std::int64_t length = 0;
  axis_span axes;
};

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
