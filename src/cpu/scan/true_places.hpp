// Lists the places of the true bytes of a mask.
#pragma once

#include <cstdint>

#include "cpu/scan/kernels.hpp"

namespace warpfold::detail::cpu {

// Byte i, which lies at `mask[i * stride]`, has the place `first + i`. Returns the number of true bytes.
// `places` needs room for `count` of them, however few there are.
int list_true_places(const std::uint8_t* mask, std::int64_t stride, int count, int first,
                     short_index* places);

}  // namespace warpfold::detail::cpu
