#include "cuda/backend.hpp"
#include "cuda/device_scope.hpp"
#include "warpfold/device/launch.cuh"
#include "warpfold/device/scratch.hpp"

namespace warpfold::detail::gpu {
namespace {

__global__ void find_bad_offset_kernel(segment_offsets offsets, std::int64_t length,
                                       unsigned long long* first_bad) {
  const std::int64_t index = grid_rank();
  ptx::follow_previous_kernel();
  if (index <= offsets.count && !offsets.is_sound(index, length)) atomicMin(first_bad, index);
}

}  // namespace

std::int64_t find_bad_offset(int index, const segment_offsets& offsets, std::int64_t length, void* stream) {
  const device_scope scope(index);
  auto* const on = static_cast<cudaStream_t>(stream);
  std::int64_t found = 0;
  {
    scratch memory(on, 0, sizeof(found));
    auto* const first_bad = memory.take<unsigned long long>(1);
    check_cuda(cudaMemsetAsync(first_bad, 0xff, sizeof(found), on), "checking offsets");  // Reads back as -1.
    launch<find_bad_offset_kernel>(thread_for_each(offsets.count + 1), on, offsets, length, first_bad);
    copy(index, &found, first_bad, sizeof(found), stream);
  }
  synchronize(index, stream);
  return found;
}

}  // namespace warpfold::detail::gpu
