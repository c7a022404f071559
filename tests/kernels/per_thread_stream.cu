#include <warpfold/device/reduce.cuh>
#include <warpfold/ops/sum.hpp>

#include "per_thread_stream.hpp"

void kernel_test::sum_on_per_thread_default(const int* input, std::int64_t count, std::int64_t* output) {
  warpfold::device::reduce(input, count, output, warpfold::ops::sum<std::int64_t>{});
}
