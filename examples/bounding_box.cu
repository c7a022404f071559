// The box around a cloud of points: an operator whose state is not its input's type.
#include <algorithm>
#include <cmath>
#include <warpfold/warpfold.cuh>

#include "support.cuh"

struct box {
  float3 low;
  float3 high;
};

struct enclose {
  static constexpr bool exactly_associative = true;
  static constexpr bool commutative = true;

  __device__ box identity() const {
    return {{INFINITY, INFINITY, INFINITY}, {-INFINITY, -INFINITY, -INFINITY}};
  }
  __device__ box lift(float3 point, std::int64_t /*index*/) const { return {point, point}; }
  __device__ box combine(box a, box b) const {
    return {{fminf(a.low.x, b.low.x), fminf(a.low.y, b.low.y), fminf(a.low.z, b.low.z)},
            {fmaxf(a.high.x, b.high.x), fmaxf(a.high.y, b.high.y), fmaxf(a.high.z, b.high.z)}};
  }
};

int main() {
  return example::run([] {
    constexpr std::int64_t count = 1'000'003;
    const std::vector<float> x = example::uniform(count, -1, 1);
    const std::vector<float> y = example::uniform(count, 0, 5);
    const std::vector<float> z = example::uniform(count, 10, 20);
    std::vector<float3> cloud(count);
    for (std::size_t i = 0; i < count; ++i) cloud[i] = {x[i], y[i], z[i]};
    const example::device_array<float3> points(cloud);
    const example::device_array<box> result(1);

    warpfold::device::reduce(points.data(), count, result.data(), enclose{});

    const auto [low, high] = result.to_host()[0];
    std::printf("(%g, %g, %g) to (%g, %g, %g)\n", low.x, low.y, low.z, high.x, high.y, high.z);
    const auto spans = [](const std::vector<float>& axis, float least, float most) {
      return *std::min_element(axis.begin(), axis.end()) == least &&
             *std::max_element(axis.begin(), axis.end()) == most;
    };
    return spans(x, low.x, high.x) && spans(y, low.y, high.y) && spans(z, low.z, high.z);
  });
}
