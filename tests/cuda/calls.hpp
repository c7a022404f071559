// Scans, compactions, exact reductions and groups that need a workspace. runtime.hpp has the plain sums.
#pragma once

#include "cuda/runtime.hpp"
#include "support/exact_calls.hpp"
#include "support/random_values.hpp"
#include "support/scan_fixture.hpp"

namespace warpfold::test {

// One call of each kind, large enough that blocks must share totals through scratch.
inline std::vector<any_call> scans_with_scratch(random_source& random) {
  const auto scan = [&](scan_mode mode, const scan_geometry& shape) {
    return random_scan(float32_sum, mode, shape, random);
  };
  return {scan({}, {.input = dense({300'003})}),
          scan({.include_initial = true}, {.input = dense({3, 50'001}), .axis = 1}),
          scan({.reverse = true}, {.input = dense({5001, 33})}),
          scan({.exclusive = true}, cut_by_offsets({5, 0, 100'001, 77, 40'000})),
          scan({}, cut_by_keys({5, 20'001, 77}, {6})),
          random_select(dtype::float32, dense({150'001}), 0.5, random),
          run_offsets_call{random_keys(dtype::int32, std::vector<int64_t>(30'000, 5), 1, random),
                           dtype::int64, dense({30'001})}};
}

using loaded_scans = loaded_calls<scans_with_scratch>;

inline std::vector<any_call> exact_calls_with_scratch(random_source& random) {
  // This has the largest table, which a kernel must ask for.
  std::vector<any_call> calls = {
      exact_call(reduction::var, hard_values(dtype::float64, dense({50'001}), random), 1)};
  for (const geometry& shape : shapes_with_scratch())
    calls.emplace_back(random_exact_call(float32_sum, shape, true, random));
  calls.emplace_back(
      random_exact_call(float32_sum, segmented(std::vector<int64_t>(17'000, 4)), true, random));
  return calls;
}

using loaded_exact_calls = loaded_calls<exact_calls_with_scratch>;

// The spread of the labels and the sizes of the windows change from one draw to the next.
inline std::vector<any_call> groups_with_scratch(random_source& random) {
  const auto labels = [&](int64_t length, int64_t count) {
    return random_labels(dtype::int64, dense({length}), count, random.pick(label_spreads), random, 0.01);
  };
  random_source same_strides(1);
  const geometry prepared = with_prepared_groups(labelled(labels(20'001, 40), {16}), same_strides);

  constexpr int64_t length = 100'003;
  std::vector<number> ends(50);
  for (number& end : ends) end = random_extent(length, random);
  const geometry windowed = {
      .input = dense({length}),
      .windows = window_bounds{array(dtype::int32, dense({50})), array_of(dtype::int32, ends)}};

  const array edges = uniform_edges(dtype::float32, 300, -1, random.fraction());
  const bin_call counted = {values_around(edges, dtype::float32, dense({length}), random), edges,
                            dense({300})};
  bin_call weighted = counted;
  weighted.weights = random_values(float32_sum, dense({length}), length, random);
  return {random_call(float32_sum, labelled(labels(length, 12)), random),
          random_call(float32_sum, labelled(labels(length, 70'000)), random),
          random_call(float32_sum, labelled(labels(9001, 300), {64}), random),
          random_exact_call(float32_sum, labelled(labels(length, 12)), true, random),
          random_call(float32_sum, prepared, random),
          random_call(float32_sum, windowed, random),
          dense_group_call(labels(length, 3000)),
          bin_call{.input = labels(length, 3000).labels, .output = dense({3000})},
          counted,
          weighted};
}

using loaded_groups = loaded_calls<groups_with_scratch>;

}  // namespace warpfold::test
