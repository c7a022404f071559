// The parts of the standard library that operators and the warp and block headers use. NVRTC has no standard
// library, so there `std` within warpfold means libcu++, which comes with the CUDA toolkit and with CuPy.
#pragma once

#include "warpfold/core/config.hpp"  // IWYU pragma: export

#ifdef __CUDACC_RTC__
#include <cuda/std/concepts>
#include <cuda/std/cstddef>
#include <cuda/std/cstdint>
#include <cuda/std/limits>
#include <cuda/std/type_traits>
#include <cuda/std/utility>

namespace warpfold {
namespace std = ::cuda::std;
}  // namespace warpfold
#else
#include <concepts>     // IWYU pragma: export
#include <cstddef>      // IWYU pragma: export
#include <cstdint>      // IWYU pragma: export
#include <cstring>      // IWYU pragma: export
#include <limits>       // IWYU pragma: export
#include <type_traits>  // IWYU pragma: export
#include <utility>      // IWYU pragma: export
#endif
