#pragma once

#include "plan/reduction_plan.hpp"

namespace warpfold::detail::gpu {

// Runs a plan on the current device. Each family's kernels are compiled on their own, from reduce_family.cu.
template <class Family>
void reduce_family(const reduction_plan& plan);

}  // namespace warpfold::detail::gpu
