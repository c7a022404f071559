#pragma once

#include <cstdint>

#include "plan/reduction_plan.hpp"
#include "warpfold/exact/format.hpp"

namespace warpfold::detail::cpu {

// Stores the result of one accumulator's words as element `index`.
void round_into(const std::int64_t* words, const exact::format& format, const destination& results,
                std::int64_t index, double correction);

void add_to_each_cell(const reduction_plan& plan);

}  // namespace warpfold::detail::cpu
