#pragma once

#include <cstdint>
#include <string_view>

#include "warpfold/core/options.hpp"

namespace warpfold::detail {

void require_offset_type(dtype type, std::string_view role = "offsets");

// Throws unless `offsets` have a fit type and shape and, where they are in the CPU's memory, rise from 0 to
// `length`.
void require_offsets(const input_view& offsets, std::int64_t length);

// The same for windows and for sorted groups.
void require_windows(const input_view& begins, const input_view& ends, std::int64_t length);
void require_groups(const groups_view& groups, std::int64_t length);

}  // namespace warpfold::detail
