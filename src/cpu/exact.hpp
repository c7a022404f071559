// Exact reductions and accumulators on the CPU. Any order gives the same words, so work is cut anywhere.
#pragma once

#include "cpu/targets.hpp"
#include "plan/exact_state.hpp"
#include "plan/reduction_plan.hpp"

namespace warpfold::detail::cpu {

// The plan's offsets, if any, have been checked.
void reduce_exactly(const reduction_plan& plan, const target& simd = active_target());

// `values` has no kept axes, and no results. Returns false, and leaves `sum` as it was, if the count of
// values would overflow.
[[nodiscard]] bool exact_add(const exact_state& sum, const reduction_plan& values,
                             const target& simd = active_target());
void exact_round(const exact_state& sum, const destination& result, double correction);

}  // namespace warpfold::detail::cpu
