// Row softmax from block::reduce. The logsumexp operator finds a row's peak and its sum of exponentials in
// one pass.
#include <algorithm>
#include <cmath>
#include <warpfold/warpfold.cuh>

#include "support.cuh"

__global__ void softmax(const float* logits, float* probabilities, int length) {
  logits += std::int64_t{blockIdx.x} * length;
  probabilities += std::int64_t{blockIdx.x} * length;
  const int first = static_cast<int>(threadIdx.x);
  const int step = static_cast<int>(blockDim.x);

  const warpfold::ops::logsumexp<float> op;
  auto own = op.identity();
  for (int i = first; i < length; i += step) own = op.combine(own, op.lift(logits[i], i));
  const auto row = warpfold::block::reduce(own, op);  // Every thread gets it.

  for (int i = first; i < length; i += step) probabilities[i] = expf(logits[i] - row.peak) / row.sum;
}

int main() {
  return example::run([] {
    constexpr int rows = 64;
    constexpr int length = 50'257;
    // exp of these overflows unless the peak is taken out first.
    const std::vector<float> logits = example::uniform(std::size_t{rows} * length, 990, 1010);
    const example::device_array<float> input(logits);
    const example::device_array<float> output(logits.size());

    softmax<<<rows, 512>>>(input.data(), output.data(), length);

    const std::vector<float> probabilities = output.to_host();
    bool right = true;
    for (std::size_t start = 0; start < logits.size(); start += length) {
      double sum = 0;
      for (std::size_t i = start; i < start + length; ++i) sum += std::exp(logits[i] - 1000.0);
      for (std::size_t i = start; i < start + length; ++i) {
        right = right && std::abs(probabilities[i] * sum / std::exp(logits[i] - 1000.0) - 1) < 1e-5;
      }
    }
    return right;
  });
}
