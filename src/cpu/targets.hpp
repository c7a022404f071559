#pragma once

#include "cpu/kernels.hpp"

namespace warpfold::detail::cpu {

// The best instruction set that the build and the processor have and WARPFOLD_SIMD allows. It is chosen once.
const target& active_target();

}  // namespace warpfold::detail::cpu
