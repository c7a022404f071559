// Transposes a subarray of three or more axes, in blocks whose rows and columns may each span several of
// them. Short axes then still fill vectors, and repay the call that copies them.
#pragma once

#include <cstddef>

#include "cpu/copy/subarrays.hpp"

namespace warpfold::detail::cpu {

// Returns false, and copies nothing, unless the subarray is a transposition that gains by blocks.
bool copy_in_blocks(const target& simd, const subarray& whole, int element_bytes, const std::byte* array,
                    std::byte* buffer);

}  // namespace warpfold::detail::cpu
