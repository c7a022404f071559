// What the CPU back end offers the API layer.
#pragma once

#include <string>

#include "plan/reduction_plan.hpp"

namespace warpfold::detail::cpu {

// The plan's offsets, if any, have been checked.
void reduce(const reduction_plan& plan);

// The instruction set in use, such as "AVX2", or "portable" in a build without Highway.
std::string simd_target();

// 0 restores the default: WARPFOLD_NUM_THREADS, else every usable core.
void set_thread_count(int count);
int thread_count();

}  // namespace warpfold::detail::cpu
