// The program that docs/cuda.md opens with: a reduction made of two lambdas, checked on the host.
#include <cstdio>
#include <warpfold/warpfold.cuh>

namespace wf = warpfold;

int main() {
  constexpr int count = 1'000'000;
  float* x = nullptr;
  if (cudaMallocManaged(&x, (count + 1) * sizeof(float)) != cudaSuccess) {
    std::puts("skipped: there is no GPU");
    return 77;
  }
  float* const total = x + count;
  for (int i = 0; i < count; ++i) x[i] = static_cast<float>(i % 1000) / 7 - 70;

  const auto magnitude = [] __host__ __device__(float value) { return fabsf(value); };
  const wf::ops::with_initial add(0.0F, [] __host__ __device__(float a, float b) { return a + b; });
  wf::device::reduce(x, count, total, add, nullptr, magnitude);  // On the default stream.
  if (cudaDeviceSynchronize() != cudaSuccess) return 1;

  const float expected = wf::host::reduce(x, count, add, magnitude);  // The same tree, so the same bits.
  std::printf("%.1f on the GPU, %.1f on the host\n", *total, expected);
  return *total == expected ? 0 : 1;
}
