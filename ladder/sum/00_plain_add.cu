// A plain +=, which is wrong.
//
// Every thread reads the total, adds its value and writes the total back. Thousands of threads read the same
// total before any of them has written, and the last to write erases the others' updates. That is a data
// race. The ladder counts the lost updates by summing ones: what is missing from the result was lost.
#include "ladder/launch.cuh"

namespace ladder {
namespace {

__global__ void plain_add(const float* values, std::int64_t count, float* total) {
  const std::int64_t i = grid_thread();
  if (i < count) *total += values[i];
}

}  // namespace

void sum_plain_add(const job& work) {
  const unsigned blocks = blocks_for(work.count, block_size);
  check(cudaMemsetAsync(work.result, 0, sizeof(float), work.stream));
  plain_add<<<blocks, block_size, 0, work.stream>>>(work.values, work.count, work.result);
}

}  // namespace ladder
