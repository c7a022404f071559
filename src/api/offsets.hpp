#pragma once

#include <cstdint>

#include "warpfold/core/view.hpp"

namespace warpfold::detail {

void require_offset_type(dtype type);

// Throws unless `offsets` have a fit type and shape and, where they are in the CPU's memory, rise from 0 to
// `length`.
void require_offsets(const input_view& offsets, std::int64_t length);

}  // namespace warpfold::detail
