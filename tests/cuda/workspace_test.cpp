// Calls in a workspace of the caller's, and all that a graph of them can then be used for.
#include "cuda/workspace.hpp"
#include "cuda/calls.hpp"
#include "support/refusal.hpp"

namespace warpfold::test {
namespace {

WARPFOLD_SUITE_ON(Workspace, device_id::cuda());

TEST_P(Workspace, AnyCallFitsInWhatItsDryRunAsksFor) {
  int needing = 0;
  for (int repeat = 0; repeat < 600; ++repeat) {
    std::size_t bytes = 0;
    expect(fits_its_workspace(arbitrary_call_of_any_kind(random().bits(), 300'000), on_device(), bytes));
    needing += bytes > 0 ? 1 : 0;
  }
  EXPECT_GT(needing, 60);
}

TEST_P(Workspace, ThePlanNamesTheKernel) {
  const std::pair<geometry, std::string> cases[] = {
      {{.input = dense({400'003})}, "reduce_rows, "},
      {{.input = dense({3000, 128}), .axes = {0}}, "reduce_values, "},
      {{.input = dense({9000, 128}), .axes = {0}}, "reduce_columns, "},
      {{.input = dense({400'000, 3}), .axes = {0}}, "reduce_packed_columns, "},
      {{.input = dense({12'000, 100}), .axes = {1}}, "reduce_tiles, "},
      {{.input = dense({20, 60'001}).stored_as({1, 0})}, "reduce_transposed, "},
      {segmented({5, 0, 3000}), "reduce_segment_tiles, "},
      {segmented({5, 0, 3000}, {65}), "reduce_segment_columns, "},
      {segmented({5, 0, 3000}, {64}), "sum_segment_vectors, "}};
  for (const auto& [shape, kernel] : cases) {
    on_device().load(random_call(float32_sum, shape, random()));
    const std::string text = dry_run_of(on_device()).text;
    EXPECT_TRUE(text.starts_with(kernel)) << text;
  }
  const signature bytes = {reduction::max, dtype::uint8, dtype::uint8};
  on_device().load(random_call(bytes, {.input = dense({12'000, 100}), .axes = {1}}, random()));
  EXPECT_TRUE(std::string(dry_run_of(on_device()).text).starts_with("reduce_vectors, "));
}

TEST_P(Workspace, ABadOneIsRefusedByName) {
  on_device().load(random_call(float32_sum, {.input = dense({400'003})}, random()));
  const auto untouched = on_device().collect();
  const std::size_t bytes = dry_run_of(on_device()).workspace_bytes;
  const auto with = [&](workspace_view memory) {
    return [=, this] { on_device().launch_with({.workspace = memory}); };
  };
  const guarded_workspace small(bytes - 1);
  std::vector<char> host(bytes);
  EXPECT_TRUE(throws(with(small.view()), WF_INVALID_ARGUMENT, {"workspace", "needs", "dry run"}));
  EXPECT_TRUE(throws(with({host.data(), bytes}), WF_INVALID_ARGUMENT, {"workspace", "CPU's memory"}));
  EXPECT_TRUE(throws(with({nullptr, bytes}), WF_INVALID_ARGUMENT, {"workspace", "null"}));
  EXPECT_EQ(on_device().collect(), untouched);

  const auto values = device_memory(4096);
  const view overlapped(static_cast<float*>(values.get()), {1024}, device());
  EXPECT_TRUE(throws([&] { return sum(overlapped, {.workspace = {values.get(), 4096}}); },
                     WF_INVALID_ARGUMENT, {"workspace", "overlaps"}));
}

std::vector<any_call> calls_of_every_kind(random_source& random) {
  std::vector<any_call> calls = {random_call(float32_sum, {.input = dense({1 << 20})}, random)};
  for (const auto draw :
       {sums_with_scratch, scans_with_scratch, exact_calls_with_scratch, groups_with_scratch})
    std::ranges::move(draw(random), std::back_inserter(calls));
  return calls;
}

// The calls run one after another, so they share one workspace.
struct recorded_calls {
  loaded_calls<calls_of_every_kind> calls;
  guarded_workspace memory;
  owned<cudaGraph_t> graph;

  recorded_calls(random_source& random, cudaStream_t stream)
      : calls(random), memory(calls.workspace_bytes()), graph(record(stream, [&] { launch(stream); })) {}

  void launch(cudaStream_t stream) const {
    calls.launch_with({.stream = stream, .workspace = memory.view()});
  }

  // Whether `runnable` gives the right results for new values.
  testing::AssertionResult are_run_by(const owned<cudaGraphExec_t>& runnable, random_source& random) {
    calls.reload(random);
    cuda(cudaGraphLaunch(runnable.get(), nullptr));
    return calls.are_right();
  }
};

owned<cudaGraph_t> empty_graph() {
  cudaGraph_t graph = nullptr;
  cuda(cudaGraphCreate(&graph, 0));
  return {graph, cudaGraphDestroy};
}

TEST_P(Workspace, AGraphHasNoMemoryNodes) {
  const recorded_calls recorded(random(), new_stream().get());
  std::size_t count = 0;
  cuda(cudaGraphGetNodes(recorded.graph.get(), nullptr, &count));
  std::vector<cudaGraphNode_t> nodes(count);
  cuda(cudaGraphGetNodes(recorded.graph.get(), nodes.data(), &count));
  ASSERT_GT(count, 20);
  for (cudaGraphNode_t node : nodes) {
    cudaGraphNodeType type{};
    cuda(cudaGraphNodeGetType(node, &type));
    EXPECT_TRUE(type == cudaGraphNodeTypeKernel || type == cudaGraphNodeTypeMemset) << type;
  }
}

TEST_P(Workspace, AGraphCanBeClonedInstantiatedTwiceAndBeAChild) {
  recorded_calls recorded(random(), new_stream().get());
  const auto first = instantiate(recorded.graph.get());
  const auto second = instantiate(recorded.graph.get());
  EXPECT_TRUE(recorded.are_run_by(first, random()));
  EXPECT_TRUE(recorded.are_run_by(second, random()));

  cudaGraph_t clone = nullptr;
  cuda(cudaGraphClone(&clone, recorded.graph.get()));
  const owned<cudaGraph_t> cloned(clone, cudaGraphDestroy);
  EXPECT_TRUE(recorded.are_run_by(instantiate(clone), random()));

  const auto parent = empty_graph();
  cudaGraphNode_t child = nullptr;
  cuda(cudaGraphAddChildGraphNode(&child, parent.get(), nullptr, 0, recorded.graph.get()));
  EXPECT_TRUE(recorded.are_run_by(instantiate(parent.get()), random()));
}

TEST_P(Workspace, AGraphCanBeUpdatedToOtherArrays) {
  const auto stream = new_stream();
  recorded_calls before(random(), stream.get());
  recorded_calls after(random(), stream.get());
  const auto runnable = instantiate(before.graph.get());
  EXPECT_TRUE(before.are_run_by(runnable, random()));
  cudaGraphExecUpdateResultInfo outcome{};
  cuda(cudaGraphExecUpdate(runnable.get(), after.graph.get(), &outcome));
  EXPECT_TRUE(after.are_run_by(runnable, random()));
}

#if CUDART_VERSION >= 13000
TEST_P(Workspace, CallsCanBeTheBodyOfAConditionalNode) {
  const auto stream = new_stream();
  recorded_calls recorded(random(), stream.get());
  const auto parent = empty_graph();
  cudaGraphNodeParams condition = {};
  condition.type = cudaGraphNodeTypeConditional;
  condition.conditional.type = cudaGraphCondTypeIf;
  condition.conditional.size = 1;
  cuda(cudaGraphConditionalHandleCreate(&condition.conditional.handle, parent.get(), 1,
                                        cudaGraphCondAssignDefault));
  cudaGraphNode_t node = nullptr;
  cuda(cudaGraphAddNode(&node, parent.get(), nullptr, nullptr, 0, &condition));
  cudaGraph_t body = condition.conditional.phGraph_out[0];
  cuda(cudaStreamBeginCaptureToGraph(stream.get(), body, nullptr, nullptr, 0, cudaStreamCaptureModeGlobal));
  recorded.launch(stream.get());
  cuda(cudaStreamEndCapture(stream.get(), &body));
  EXPECT_TRUE(recorded.are_run_by(instantiate(parent.get()), random()));
}
#endif

}  // namespace
}  // namespace warpfold::test
