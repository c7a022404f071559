#pragma once

#include "plan/scan_plan.hpp"

namespace warpfold::detail::gpu {

// Runs a plan on the current device. Each family's kernels are compiled on their own, from scan_family.cu.
template <class Family>
void scan_family(const scan_plan& plan);

}  // namespace warpfold::detail::gpu
