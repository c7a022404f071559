// Rewriting lists of axes without changing what they address.
#pragma once

#include "warpfold/core/layout.hpp"

namespace warpfold::detail {

// Drops axes of extent 1, and joins neighbours that every array steps through as if they were one.
void merge_axes(per_axis<axis>& axes);

// Makes an axis run the other way. Returns how far that moves the first element of each array.
offset_set turn_round(axis& turned);

// Turns each axis to run forwards through the input, and sorts them so that the smallest stride is last.
// Broadcast axes go first. Returns how far that moves the first element of each array.
offset_set sort_into_memory_order(per_axis<axis>& axes);

}  // namespace warpfold::detail
