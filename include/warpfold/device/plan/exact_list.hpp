// The plan for exact/list.cuh: which blocks take each array of a list.
#pragma once

#include <cstdint>

#include "warpfold/device/plan/exact_table.hpp"

namespace warpfold::detail {

// Arrays of one type that one launch adds up. The list is a parameter of the kernel, which limits its length.
struct array_list {
  static constexpr int capacity = 64;

  int count = 0;
  std::int64_t values = 0;
  std::int64_t block_values = 0;
  std::int64_t offsets[capacity];  // From the first array, in elements.
  std::int64_t lengths[capacity];
  int first_blocks[capacity];

  void push_back(std::int64_t offset, std::int64_t length) {
    offsets[count] = offset;
    lengths[count++] = length;
    values += length;
  }

  // Divides the arrays among blocks, as exact_table_planner does one long array.
  grid_shape divide(exact_table_shape table, int element_bytes, const target_gpu& gpu) {
    const int warps = table.max_warps();
    const std::int64_t full_gpu_blocks = gpu.multiprocessors * gpu.tuning.exact_warps_per_sm / warps;
    block_values = ceil_power(clamp<std::int64_t>(values / full_gpu_blocks,
                                                  gpu.tuning.exact_min_block_bytes / element_bytes,
                                                  gpu.tuning.exact_warp_bytes * warps / element_bytes));
    std::int64_t blocks = 0;
    for (int i = 0; i < count; ++i) {
      first_blocks[i] = static_cast<int>(blocks);
      blocks += ceil_div(lengths[i], block_values);
    }
    return {blocks, warps * warp_size, table.shared_bytes(1)};
  }
};

}  // namespace warpfold::detail
