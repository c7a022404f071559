// Adds the squares of the values of many arrays to an accumulator of float64 products, in one launch.
#pragma once

#include <cstdint>

#include "warpfold/device/exact/reduce.cuh"
#include "warpfold/device/plan/exact_list.hpp"

namespace warpfold::detail {

// `from` and `index` describe the first array, and the others have its strides.
template <class Terms>
__global__ void __launch_bounds__(256, 4)
    exact_list_kernel(const __grid_constant__ typename Terms::input from,
                      const __grid_constant__ indexer index, const __grid_constant__ array_list list,
                      std::int64_t* partial, std::int64_t* sum) {
  constexpr exact::format format = Terms::format;
  constexpr exact::format wide = exact::format_of(exact_kind::products, dtype::float64);
  constexpr lane_groups groups = lane_groups::whole_warp();

  // Find this block's range of one array.
  exact_task& task = *shared_array<exact_task, 1, array_list>();
  const auto block = static_cast<int>(blockIdx.x);
  for (int i = static_cast<int>(threadIdx.x); i < list.count; i += static_cast<int>(blockDim.x)) {
    const std::int64_t start = (block - list.first_blocks[i]) * list.block_values;
    if (start >= 0 && start < list.lengths[i])
      task = {{list.offsets[i]}, {start, lesser(start + list.block_values, list.lengths[i])}, list.values, 0};
  }
  const typename Terms::table table;
  __syncthreads();

  ptx::follow_previous_kernel();
  add_tasks<Terms>(table, from, index, {}, groups, task);
  __syncthreads();

  // The block that brings the last values adds the total to the accumulator.
  std::int64_t* const words = Terms::table::words(0);
  if (threadIdx.x >= warp_size || !add_to_partial<format.words()>(words, partial, groups, task, true)) return;
  if (threadIdx.x != 0) return;
  __shared__ std::int64_t widened[wide.words()];
  exact::widen_products(words, format.products, widened);
  add_to_cell({nullptr, 1, wide}, sum, widened);
}

}  // namespace warpfold::detail
