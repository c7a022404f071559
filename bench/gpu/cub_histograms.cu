#include <cub/device/device_histogram.cuh>

#include "gpu/check.hpp"
#include "gpu/cub.hpp"

namespace bench::cub_peer {
namespace {

template <class T, class Level>
void even_bins(workspace space, const void* input, int count, Level top, int bins, int* counts) {
  check(cub::DeviceHistogram::HistogramEven(space.data, space.bytes, static_cast<const T*>(input), counts,
                                            bins + 1, Level{0}, top, count, space.stream));
}

}  // namespace

void histogram_even(workspace space, warpfold::dtype type, const void* input, int count, int bins,
                    int* counts) {
  using enum warpfold::dtype;
  if (type == float32) return even_bins<float>(space, input, count, 1.0F, bins, counts);
  if (type == uint8) return even_bins<std::uint8_t>(space, input, count, bins, bins, counts);
  if (type == int32) return even_bins<std::int32_t>(space, input, count, bins, bins, counts);
  even_bins<std::int64_t>(space, input, count, bins, bins, counts);
}

void histogram_range(workspace space, const float* input, int count, const float* edges, int bins,
                     int* counts) {
  check(cub::DeviceHistogram::HistogramRange(space.data, space.bytes, input, counts, bins + 1, edges, count,
                                             space.stream));
}

}  // namespace bench::cub_peer
