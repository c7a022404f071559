// warpfold for C++20: the built-in operations on the CPU and on CUDA. Needs no nvcc; link warpfold::warpfold.
#pragma once

// First, or GCC's -Wshadow takes scan_op::sum and its kin to hide the reductions of the same names.
#include "warpfold/core/scan.hpp"         // IWYU pragma: export
#include "warpfold/host/buffer.hpp"       // IWYU pragma: export
#include "warpfold/host/devices.hpp"      // IWYU pragma: export
#include "warpfold/host/elementwise.hpp"  // IWYU pragma: export
#include "warpfold/host/exact_sum.hpp"    // IWYU pragma: export
#include "warpfold/host/groups.hpp"       // IWYU pragma: export
#include "warpfold/host/matmul.hpp"       // IWYU pragma: export
#include "warpfold/host/recurrence.hpp"   // IWYU pragma: export
#include "warpfold/host/reduce.hpp"       // IWYU pragma: export
#include "warpfold/host/rows.hpp"         // IWYU pragma: export
#include "warpfold/host/scan.hpp"         // IWYU pragma: export
#include "warpfold/host/select.hpp"       // IWYU pragma: export
