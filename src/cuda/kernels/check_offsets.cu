#include "cuda/kernel_tables.hpp"
#include "warpfold/device/runtime/launch.cuh"

namespace warpfold::detail::gpu {
namespace {

__global__ void find_bad_offset_kernel(segment_offsets offsets, std::int64_t length,
                                       unsigned long long* first_bad) {
  const std::int64_t index = grid_rank();
  ptx::follow_previous_kernel();
  if (index <= offsets.count && !offsets.is_sound(index, length)) atomicMin(first_bad, index);
}

}  // namespace

void launch_find_bad_offset(const segment_offsets& offsets, std::int64_t length,
                            unsigned long long* first_bad, cudaStream_t stream) {
  launch<find_bad_offset_kernel>(thread_for_each(offsets.count + 1), stream, offsets, length, first_bad);
}

}  // namespace warpfold::detail::gpu
