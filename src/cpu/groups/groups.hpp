// Reductions of groups, in terms of those of segments.
#pragma once

#include "cpu/kernels.hpp"

namespace warpfold::detail::cpu {

constexpr bool gives_indices(reduction op) { return op == reduction::argmin || op == reduction::argmax; }

using reduce_function = void(const reduction_plan&, const target&);

// Asks for huge pages if the plan has groups, and their output is contiguous and likely to be fresh memory.
void prepare_group_output(const reduction_plan& plan);

// Sorts the plan's labels, and has `reduce_sorted` run plans that have segments in their place.
void reduce_by_labels(const reduction_plan& plan, const target& simd, reduce_function* reduce_sorted);

// Turns the results of argmin or argmax from indices within sorted groups into positions, and gives `empty`
// to those that are -1.
void indices_to_positions(const reduction_plan& plan);

}  // namespace warpfold::detail::cpu
