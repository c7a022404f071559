#include "gpu/cub.hpp"

#include <cub/device/device_reduce.cuh>
#include <cub/device/device_segmented_reduce.cuh>
#include <stdexcept>

#include "gpu/check.hpp"
#include "gpu/cub_resource.cuh"

namespace bench::cub_peer {
namespace {

template <class T>
void typed_sum(workspace space, bool reproducible, const void* input, int count, void* output) {
  const auto* const in = static_cast<const T*>(input);
  auto* const out = static_cast<T*>(output);
  if (!reproducible)
    return check(cub::DeviceReduce::Sum(space.data, space.bytes, in, out, count, space.stream));
#if CUB_VERSION >= 300500
  const cuda::std::execution::env settings{
      cuda::execution::require(cuda::execution::determinism::gpu_to_gpu), cuda::stream_ref(space.stream),
      cuda::std::execution::prop{cuda::mr::get_memory_resource, preallocated{space.data}}};
  check(cub::DeviceReduce::Sum(in, out, count, settings));
#else
  throw std::runtime_error(
      "the gpu_to_gpu peer needs CUB 3.5; set WARPFOLD_CCCL_INCLUDE, as `make bench` does");
#endif
}

}  // namespace

std::string version() {
  return "CUB " + std::to_string(CUB_MAJOR_VERSION) + "." + std::to_string(CUB_MINOR_VERSION) + "." +
         std::to_string(CUB_SUBMINOR_VERSION) + " (CUB_VERSION " + std::to_string(CUB_VERSION) + ")";
}

void sum(workspace space, const float* input, std::int64_t count, float* output) {
  // CUB is at its fastest with a 32-bit count.
  check(
      cub::DeviceReduce::Sum(space.data, space.bytes, input, output, static_cast<int>(count), space.stream));
}

void sum(workspace space, bool reproducible, warpfold::dtype type, const void* input, int count,
         void* output) {
  if (type == warpfold::dtype::float32) return typed_sum<float>(space, reproducible, input, count, output);
  typed_sum<double>(space, reproducible, input, count, output);
}

void reduce_rows([[maybe_unused]] workspace space, [[maybe_unused]] warpfold::reduction op,
                 [[maybe_unused]] const float* input, [[maybe_unused]] std::int64_t rows,
                 [[maybe_unused]] int length, [[maybe_unused]] void* output) {
#if CUB_VERSION >= 300100
  using segmented = cub::DeviceSegmentedReduce;
  if (op == warpfold::reduction::argmax) {
    auto* const pairs = static_cast<cuda::std::pair<int, float>*>(output);
    check(segmented::ArgMax(space.data, space.bytes, input, pairs, rows, length, space.stream));
  } else if (op == warpfold::reduction::max) {
    check(segmented::Max(space.data, space.bytes, input, static_cast<float*>(output), rows, length,
                         space.stream));
  } else {
    check(segmented::Sum(space.data, space.bytes, input, static_cast<float*>(output), rows, length,
                         space.stream));
  }
#else
  throw std::runtime_error(
      "the fixed-size segmented reduce needs CUB 3.1; set WARPFOLD_CCCL_INCLUDE, as `make bench` does");
#endif
}

void sum_segments(workspace space, const float* input, const std::int32_t* offsets, std::int64_t segments,
                  float* output) {
  check(cub::DeviceSegmentedReduce::Sum(space.data, space.bytes, input, output, segments, offsets,
                                        offsets + 1, space.stream));
}

}  // namespace bench::cub_peer
