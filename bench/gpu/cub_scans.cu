#include <cub/device/device_scan.cuh>
#include <cub/device/device_select.cuh>

#include "gpu/check.hpp"
#include "gpu/cub.hpp"
#include "gpu/cub_resource.cuh"

namespace bench::cub_peer {

namespace {

template <class T>
void inclusive_sum(workspace space, [[maybe_unused]] bool repeatable, const void* input, int count,
                   void* output) {
  const auto* const in = static_cast<const T*>(input);
  auto* const out = static_cast<T*>(output);
#if CUB_VERSION >= 300500
  if constexpr (std::is_floating_point_v<T>) {
    if (repeatable) {
      const cuda::std::execution::env settings{
          cuda::execution::require(cuda::execution::determinism::run_to_run), cuda::stream_ref(space.stream),
          cuda::std::execution::prop{cuda::mr::get_memory_resource, preallocated{space.data}}};
      return check(cub::DeviceScan::InclusiveSum(in, out, count, settings));
    }
  }
#endif
  check(cub::DeviceScan::InclusiveSum(space.data, space.bytes, in, out, count, space.stream));
}

}  // namespace

void cumulative_sum(workspace space, bool repeatable, warpfold::dtype type, const void* input, int count,
                    void* output) {
  if (type == warpfold::dtype::float32) return inclusive_sum<float>(space, repeatable, input, count, output);
  if (type == warpfold::dtype::float64) return inclusive_sum<double>(space, repeatable, input, count, output);
  inclusive_sum<std::int32_t>(space, repeatable, input, count, output);
}

void select(workspace space, const float* input, const bool* mask, int count, float* output,
            std::int64_t* selected) {
  check(cub::DeviceSelect::Flagged(space.data, space.bytes, input, mask, output, selected, count,
                                   space.stream));
}

}  // namespace bench::cub_peer
