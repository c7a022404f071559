// Sums 2^24 floats with a plain loop, then with warpfold on each device present.
#include <algorithm>
#include <bit>
#include <chrono>
#include <cinttypes>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <numeric>
#include <random>
#include <string>
#include <vector>
#include <warpfold/warpfold.hpp>

namespace {

constexpr std::int64_t count = 1 << 24;
constexpr std::size_t bytes = count * sizeof(float);
// Timed calls take turns over this many copies of the values, so that they read memory and not a cache.
constexpr int copies = 8;

struct outcome {
  float sum;
  double seconds;
};

// Multiples of 2^-24 in [0, 1). Any sum of them fits in 48 bits, so adding them as doubles is exact.
std::vector<float> random_values() {
  std::mt19937 random(1);
  std::vector<float> values(count);
  for (float& value : values) value = static_cast<float>(random() >> 8) * 0x1p-24F;
  return values;
}

// The median time of one `sum(copy)`. Calls go back to back, and `wait` ends each batch.
double seconds_per_call(const auto& sum, const auto& wait) {
  std::vector<double> batches(7);
  for (double& seconds : batches) {
    const auto start = std::chrono::steady_clock::now();
    for (int copy = 0; copy < copies; ++copy) sum(copy);
    wait();
    seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count() / copies;
  }
  std::ranges::sort(batches);
  return batches[batches.size() / 2];
}

outcome sum_with_loop(const std::vector<float>& values) {
  const std::vector<std::vector<float>> inputs(copies, values);
  volatile float total = 0;  // Keeps the compiler from dropping a call.
  const auto sum = [&](int copy) { total = std::accumulate(inputs[copy].begin(), inputs[copy].end(), 0.0F); };
  const double seconds = seconds_per_call(sum, [] {});
  return {total, seconds};
}

outcome sum_with_warpfold(const std::vector<float>& values, warpfold::device_id device) {
  std::vector<warpfold::buffer> inputs;
  for (int copy = 0; copy < copies; ++copy) inputs.emplace_back(device, bytes).copy_from_host(values.data());
  const warpfold::buffer output(device, sizeof(float));

  const auto sum = [&](int copy) {
    warpfold::sum(warpfold::view<float>(inputs[copy].data<float>(), {count}, device),
                  warpfold::view<float>(output.data<float>(), {}, device));
  };
  outcome result{0, seconds_per_call(sum, [&] { warpfold::synchronize(device); })};
  output.copy_to_host(&result.sum);
  return result;
}

void print_row(const std::string& method, outcome result, double exact, const std::string& hardware) {
  std::printf("%-16s %11.1f  0x%08" PRIx32 " %9.3f %8.1f  %s\n", method.c_str(), result.sum,
              std::bit_cast<std::uint32_t>(result.sum), std::abs(result.sum - exact),
              bytes / result.seconds / 1e9, hardware.c_str());
}

void run() {
  const std::vector<float> values = random_values();
  const double exact = std::accumulate(values.begin(), values.end(), 0.0);
  std::printf("2^24 random float32 values, whose exact sum is %.3f\n\n", exact);
  std::printf("%-16s %11s  %-10s %9s %8s  %s\n", "method", "result", "bits", "error", "GB/s", "hardware");

  print_row("plain loop", sum_with_loop(values), exact, "one CPU thread");
  const std::vector<warpfold::device_id> devices = warpfold::devices();
  for (const warpfold::device_id device : devices) {
    const warpfold::device_info info = warpfold::describe(device);
    print_row("warpfold " + name(device), sum_with_warpfold(values, device), exact,
              info.name + ", " + info.target);
  }
  if (devices.size() > 1) return;
  try {
    warpfold::describe(warpfold::device_id::cuda());
  } catch (const warpfold::error& reason) {
    std::printf("\nNo GPU: %s\n", reason.what());
  }
}

}  // namespace

int main() {
  try {
    run();
  } catch (const std::exception& fault) {
    std::fprintf(stderr, "demo: %s\n", fault.what());
    return 1;
  }
}
