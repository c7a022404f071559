// Correctly rounded results in CUDA C++: inside a kernel of your own, and from the device-wide calls.
#include <warpfold/warpfold.cuh>

#include "support.cuh"

namespace wf = warpfold;

namespace {

__global__ void sum_in_one_block(const float* values, unsigned count, float* total) {
  warpfold::exact_accumulator<float> own{};
  for (unsigned i = threadIdx.x; i < count; i += blockDim.x) own.add(values[i]);
  own = warpfold::block::reduce(own, warpfold::ops::exact_merge<float>{});
  if (threadIdx.x == 0) *total = own.result<float>();
}

bool exact_kernels() {
  constexpr int rows = 2;
  constexpr int columns = 3;
  constexpr int count = rows * columns;
  const example::device_array<float> values({1e7F + 1, 1e7F + 2, 1e7F + 6, -1e7F, -1e7F, -1e7F});
  const example::device_array<float> weights({1, 1, 1, 1e30F, 3, -1e30F});
  const example::device_array<float> results(4);
  const float* const x = values.data();
  const float* const y = weights.data();
  float* const total = results.data();
  float* const variances = total + 1;
  float* const product = variances + rows;
  cudaStream_t stream = nullptr;

  sum_in_one_block<<<1, 128, 0, stream>>>(x, count, total);
  wf::device::reduce_rows(x, rows, columns, variances, wf::exactly<wf::reduction::var>{.correction = 1},
                          stream);
  wf::device::reduce(x, y, count, product, wf::exactly<wf::reduction::dot>{}, stream);
  return results.to_host() == std::vector<float>{9, 7, 0, 9};
}

}  // namespace

int main() { return example::run(exact_kernels); }
