// Reductions by unsorted labels, with windows, weights and histograms. It runs on the CPU; give the views a
// CUDA device and device pointers, and the same calls run on a GPU and give the same bits.
#include <array>
#include <cstdint>
#include <cstdio>
#include <exception>
#include <vector>
#include <warpfold/warpfold.hpp>

int main() try {
  const std::vector<float> rain = {1, 2, 3, 4, 5};
  const std::vector<int> station = {2, 0, 2, -1, 0};  // A label out of range leaves its value out.
  std::array<float, 3> totals{};
  warpfold::sum(rain, totals, {.by = station});  // 7 0 4

  std::array<int, 5> order{};
  std::array<int, 4> offsets{};
  warpfold::group(station, order, offsets);  // Sorts once, for any number of calls.
  const warpfold::groups_view groups = {order, offsets};
  std::array<float, 3> peaks{};
  warpfold::max(rain, peaks, {.groups = groups, .empty = -1});  // 5 -1 3

  const std::vector<float> hours = {1, 2, 3, 1, 1};
  std::array<float, 3> means{};
  warpfold::mean(rain, means, {.groups = groups, .weights = hours, .empty = 0});  // 3 0 2.5

  const std::array begins = {0, 1, 2};
  const std::array ends = {3, 4, 5};
  std::array<float, 3> moving{};
  warpfold::sum(rain, moving, {.begins = begins, .ends = ends});  // 6 9 12

  std::vector<std::int64_t> readings(warpfold::group_count(station));
  warpfold::bincount(station, readings);  // 2 0 2

  const std::array edges = {0.0, 2.5, 5.0};
  std::array<std::int64_t, 2> counts{};
  warpfold::histogram(rain, edges, counts);  // 2 3

  const bool right = totals == std::array<float, 3>{7, 0, 4} && peaks == std::array<float, 3>{5, -1, 3} &&
                     means == std::array<float, 3>{3, 0, 2.5} && moving == std::array<float, 3>{6, 9, 12} &&
                     readings == std::vector<std::int64_t>{2, 0, 2} &&
                     counts == std::array<std::int64_t, 2>{2, 3};
  std::printf("totals %g %g %g: %s\n", totals[0], totals[1], totals[2], right ? "ok" : "WRONG");
  return right ? 0 : 1;
} catch (const std::exception& failure) {
  std::puts(failure.what());
  return 1;
}
