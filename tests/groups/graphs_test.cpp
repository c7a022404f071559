// Calls with groups on streams, in graphs and in a caller's workspace.
#include "cuda/calls.hpp"
#include "cuda/workspace.hpp"

namespace warpfold::test {
namespace {

WARPFOLD_SUITE_ON(GroupGraphs, device_id::cuda());

TEST_P(GroupGraphs, EachReplayReadsTheLabelsOfItsTime) {
  loaded_groups calls(random());
  const guarded_workspace memory(calls.workspace_bytes());
  for (const workspace_view workspace : {workspace_view{}, memory.view()})
    calls.expect_replays_right(3, random(), workspace);
  EXPECT_TRUE(memory.has_its_guards());
}

TEST_P(GroupGraphs, AWarmCallDoesNotWait) {
  const auto stream = new_stream();
  loaded_groups calls(random());
  calls.launch(stream.get());
  cuda(cudaStreamSynchronize(stream.get()));
  calls.reload(random());
  EXPECT_TRUE(returns_at_once(stream.get(), [&] { calls.launch(stream.get()); }));
  EXPECT_TRUE(calls.are_right());
}

TEST_P(GroupGraphs, AnyCallFitsInWhatItsDryRunAsksFor) {
  int needing = 0;
  for (int repeat = 0; repeat < 300; ++repeat) {
    std::size_t bytes = 0;
    expect(fits_its_workspace(arbitrary_call_with_groups(random().bits(), 200'000), on_device(), bytes));
    needing += bytes > 0 ? 1 : 0;
  }
  EXPECT_GT(needing, 30);
}

}  // namespace
}  // namespace warpfold::test
