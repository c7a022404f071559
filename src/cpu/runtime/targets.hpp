#pragma once

#include "cpu/kernels.hpp"

namespace warpfold::detail::cpu {

// The best instruction set that the build and the processor have, up to `cap`: a value of WARPFOLD_SIMD, or
// null.
const target& best_target(const char* cap);

// The best that WARPFOLD_SIMD allows. It is chosen once.
const target& active_target();

}  // namespace warpfold::detail::cpu
