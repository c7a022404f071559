// warpfold for CUDA C++: warp, block and device collectives over your own types and operators. Header-only.
#pragma once

#include "warpfold/block/reduce.cuh"       // IWYU pragma: export
#include "warpfold/block/scan.cuh"         // IWYU pragma: export
#include "warpfold/core/dtype.hpp"         // IWYU pragma: export
#include "warpfold/device/exact.cuh"       // IWYU pragma: export
#include "warpfold/device/mistakes.cuh"    // IWYU pragma: export
#include "warpfold/device/reduce.cuh"      // IWYU pragma: export
#include "warpfold/device/scan.cuh"        // IWYU pragma: export
#include "warpfold/device/select.cuh"      // IWYU pragma: export
#include "warpfold/exact/accumulator.hpp"  // IWYU pragma: export
#include "warpfold/host/reference.hpp"     // IWYU pragma: export
#include "warpfold/ops/all.hpp"            // IWYU pragma: export
#include "warpfold/warp/reduce.cuh"        // IWYU pragma: export
#include "warpfold/warp/scan.cuh"          // IWYU pragma: export
