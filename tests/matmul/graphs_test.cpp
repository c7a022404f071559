// Matrix products in graphs and in a caller's workspace.
#include "cuda/workspace.hpp"

namespace warpfold::test {
namespace {

WARPFOLD_SUITE_ON(MatmulGraphs, device_id::cuda());

// The last two are split along the inner axis, and so need a workspace.
std::vector<any_call> products_with_scratch(random_source& random) {
  std::vector<any_call> calls;
  for (const auto [rows, inner, columns] :
       {std::array<int64_t, 3>{200, 100, 200}, {2, 9000, 70}, {70, 3000, 70}})
    calls.emplace_back(random_product(dtype::float32, dense({rows, inner}), dense({inner, columns}), random));
  return calls;
}

TEST_P(MatmulGraphs, EachReplayReadsTheValuesOfItsTime) {
  loaded_calls<products_with_scratch>(random()).expect_replays_right(2, random());
}

TEST_P(MatmulGraphs, AnyCallFitsInWhatItsDryRunAsksFor) {
  std::size_t bytes = 0;
  for (int repeat = 0; repeat < 200; ++repeat)
    expect(fits_its_workspace(arbitrary_product(random().bits(), 200'000), on_device(), bytes));
  expect(fits_its_workspace(products_with_scratch(random()).back(), on_device(), bytes));
  EXPECT_GT(bytes, 0);
}

}  // namespace
}  // namespace warpfold::test
