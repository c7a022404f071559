#include <warpfold/warpfold.cuh>

namespace {

__device__ int total;

__global__ void sum_thread_numbers() {
  const int sum = warpfold::block::reduce(static_cast<int>(threadIdx.x), warpfold::ops::sum<int>{});
  if (threadIdx.x == 0) total = sum;
}

}  // namespace

int main() {
  constexpr int skipped = 77;
  if (int devices = 0; cudaGetDeviceCount(&devices) != cudaSuccess) return skipped;
  sum_thread_numbers<<<1, 101>>>();
  int result = 0;
  return cudaMemcpyFromSymbol(&result, total, sizeof(result)) == cudaSuccess && result == 5050 ? 0 : 1;
}
