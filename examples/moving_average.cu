// A linear recurrence as a scan. Each step of y = (1 - rate) y + rate x is an affine map of y, and maps
// compose.
#include <cmath>
#include <warpfold/warpfold.cuh>

#include "support.cuh"

struct affine {
  float scale;
  float offset;
};

struct moving_average {
  float rate;

  __device__ affine identity() const { return {1, 0}; }
  // The average starts at the first value.
  __device__ affine lift(float x, std::int64_t index) const {
    return index == 0 ? affine{0, x} : affine{1 - rate, rate * x};
  }
  __device__ affine combine(affine first, affine then) const {
    return {then.scale * first.scale, then.scale * first.offset + then.offset};
  }
  __device__ float finish(affine all, std::int64_t /*count*/) const { return all.offset; }
};

int main() {
  return example::run([] {
    constexpr float rate = 1.0F / 64;
    const std::vector<float> x = example::uniform(3'000'001, 0, 1);
    const example::device_array<float> series(x);

    warpfold::device::scan(series.data(), std::ssize(x), series.data(), moving_average{rate});

    const std::vector<float> averages = series.to_host();
    bool right = true;
    double y = x[0];
    for (std::size_t i = 0; i < x.size(); ++i) {
      y += rate * (x[i] - y);
      right = right && std::abs(averages[i] - y) < 1e-5;
    }
    return right;
  });
}
