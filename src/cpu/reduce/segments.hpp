#pragma once

#include "cpu/reduce/job.hpp"

namespace warpfold::detail::cpu {

// Reduces each segment of the job's one reduced axis.
void reduce_segments(const job& call, const segment_offsets& offsets);

}  // namespace warpfold::detail::cpu
