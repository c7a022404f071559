// What the CPU back end offers the API layer, besides the thread count in threads.hpp.
#pragma once

#include <string>

#include "cpu/targets.hpp"
#include "cpu/threads.hpp"
#include "plan/reduction_plan.hpp"
#include "plan/scan_plan.hpp"

namespace warpfold::detail::cpu {

// The plan's offsets, if any, have been checked.
void reduce(const reduction_plan& plan, const target& simd = active_target());
void scan(const scan_plan& plan, const target& simd = active_target());

void select(const select_plan& plan);
void run_offsets(const run_offsets_plan& plan);

// The instruction set in use, such as "AVX2", or "portable" in a build without Highway.
std::string simd_target();

}  // namespace warpfold::detail::cpu
