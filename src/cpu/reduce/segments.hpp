#pragma once

#include "cpu/reduce/job.hpp"

namespace warpfold::detail::cpu {

// Reduces each segment, window or sorted group of the job's plan.
void reduce_segments(const job& call, const reduction_plan& plan);

}  // namespace warpfold::detail::cpu
