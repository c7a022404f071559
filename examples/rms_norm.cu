// RMSNorm from block::reduce_values. Each thread holds neighbouring values, so the block follows the
// library's tree: a row's sum of squares has the same bits for any batch, and those of
// warpfold::sum_of_squares.
#include <cmath>
#include <warpfold/warpfold.cuh>

#include "support.cuh"

constexpr int items = 4;

// One block a row, of at least length / items threads.
__global__ void rms_norm(const float* x, const float* weight, float* y, int length, float epsilon) {
  x += std::int64_t{blockIdx.x} * length;
  y += std::int64_t{blockIdx.x} * length;
  const int first = static_cast<int>(threadIdx.x) * items;

  float values[items];
  for (int i = 0; i < items; ++i) values[i] = first + i < length ? x[first + i] : 0;
  const float squares =
      warpfold::block::reduce_values(values, warpfold::ops::sum_of_squares<float>{}, length);
  const float scale = rsqrtf(squares / static_cast<float>(length) + epsilon);

  for (int i = 0; i < items && first + i < length; ++i) y[first + i] = values[i] * scale * weight[first + i];
}

int main() {
  return example::run([] {
    constexpr int rows = 300;
    constexpr int length = 3001;
    constexpr float epsilon = 1e-6F;
    const std::vector<float> x = example::uniform(std::size_t{rows} * length, -3, 3);
    const std::vector<float> weight = example::uniform(length, 0.5, 1.5);
    const example::device_array<float> input(x);
    const example::device_array<float> weights(weight);
    const example::device_array<float> output(x.size());
    const auto normalise = [&](int threads) {
      rms_norm<<<rows, threads>>>(input.data(), weights.data(), output.data(), length, epsilon);
      return output.to_host();
    };

    const std::vector<float> y = normalise((length + items - 1) / items);
    bool right = y == normalise(1024);  // The launch does not change a bit either.
    for (std::size_t start = 0; start < x.size(); start += length) {
      double squares = 0;
      for (std::size_t i = 0; i < length; ++i) squares += double{x[start + i]} * x[start + i];
      const double scale = 1 / std::sqrt(squares / length + epsilon);
      for (std::size_t i = 0; i < length; ++i)
        right = right && std::abs(y[start + i] - x[start + i] * scale * weight[i]) < 1e-5;
    }
    return right;
  });
}
