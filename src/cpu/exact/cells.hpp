#pragma once

#include <cstdint>

#include "builtin/destination.hpp"
#include "warpfold/exact/format.hpp"

namespace warpfold::detail::cpu {

// Stores the result of one accumulator's words as element `index`.
void round_into(const std::int64_t* words, const exact::format& format, const destination& results,
                std::int64_t index, double correction);

}  // namespace warpfold::detail::cpu
