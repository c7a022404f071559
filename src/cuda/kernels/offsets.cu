// Checking offsets, and making them for windows.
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

__global__ void window_lengths_kernel(window_plan windows, std::int64_t length, std::int64_t* lengths) {
  const std::int64_t index = grid_rank();
  ptx::follow_previous_kernel();
  if (index == 0) lengths[0] = 0;
  if (index >= windows.count) return;
  const auto begin = clamp<std::int64_t>(windows.begins[index], 0, length);
  lengths[index + 1] = clamp(windows.ends[index], begin, length) - begin;
}

}  // namespace

void launch_window_lengths(const window_plan& windows, std::int64_t length, std::int64_t* lengths,
                           cudaStream_t stream) {
  launch<window_lengths_kernel>(thread_for_each(windows.count), stream, windows, length, lengths);
}

void launch_find_bad_offset(const segment_offsets& offsets, std::int64_t length,
                            unsigned long long* first_bad, cudaStream_t stream) {
  launch<find_bad_offset_kernel>(thread_for_each(offsets.count + 1), stream, offsets, length, first_bad);
}

}  // namespace warpfold::detail::gpu
