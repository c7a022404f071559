// Calls on rows on streams, in graphs and in a caller's workspace.
#include "cuda/workspace.hpp"

namespace warpfold::test {
namespace {

WARPFOLD_SUITE_ON(RowGraphs, device_id::cuda());

// A graph keeps its options and addresses, so only the values of the input differ between draws.
std::vector<any_call> rows_of_every_kind(random_source& random) {
  random_source fixed(1);
  std::vector<any_call> calls;
  const auto add = [&](row_kind kind, const extents& shape) {
    row_call work = random_row_call(kind, {dtype::float32}, {dense(shape)}, fixed);
    work.input = random_floats(dtype::float32, dense(shape), 2, -2, random);
    calls.emplace_back(std::move(work));
  };
  for (const row_kind kind : all_row_kinds) {
    add(kind, {300, 100});
    add(kind, {2, 50'257});
  }
  add({row_function::softmax}, {1, 1'100'001});
  add({row_function::layer_norm, true}, {2, 600'001});
  return calls;
}

using loaded_rows = loaded_calls<rows_of_every_kind>;

TEST_P(RowGraphs, EachReplayReadsTheValuesOfItsTime) {
  loaded_rows calls(random());
  const guarded_workspace memory(calls.workspace_bytes());
  for (const workspace_view workspace : {workspace_view{}, memory.view()})
    calls.expect_replays_right(2, random(), workspace);
  EXPECT_TRUE(memory.has_its_guards());
}

TEST_P(RowGraphs, AWarmCallDoesNotWait) {
  const auto stream = new_stream();
  loaded_rows calls(random());
  calls.launch(stream.get());
  cuda(cudaStreamSynchronize(stream.get()));
  calls.reload(random());
  EXPECT_TRUE(returns_at_once(stream.get(), [&] { calls.launch(stream.get()); }));
  EXPECT_TRUE(calls.are_right());
}

TEST_P(RowGraphs, AnyCallFitsInWhatItsDryRunAsksFor) {
  std::size_t bytes = 0;
  for (int repeat = 0; repeat < 200; ++repeat)
    expect(fits_its_workspace(arbitrary_row_call(random().bits(), 200'000), on_device(), bytes));
  for (const extents& shape : {extents{100'003, 8}, extents{3001, 264}, extents{9, 70'001}}) {
    const row_call work =
        random_row_call({row_function::layer_norm, true}, {dtype::float32}, {dense(shape)}, random());
    expect(fits_its_workspace(work, on_device(), bytes));
  }
}

}  // namespace
}  // namespace warpfold::test
