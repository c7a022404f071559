#pragma once

#include "cpu/kernels.hpp"

namespace warpfold::detail::cpu {

// The best instruction set that the build and the processor have, up to `cap`: a value of WARPFOLD_SIMD, or
// null.
const target& best_target(const char* cap);

// The best that WARPFOLD_SIMD allows. It is chosen once.
const target& active_target();

// Whether prefetching a long row in its own order slows a kernel that keeps up with memory, as it does on an
// EPYC.
bool prefetches_poorly_in_order();

}  // namespace warpfold::detail::cpu
