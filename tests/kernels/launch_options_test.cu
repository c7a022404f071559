// The stream or launch_options that the device:: functions take.
#include <future>

#include "per_thread_stream.hpp"
#include "support.cuh"

namespace kernel_test {
namespace {

namespace wf = warpfold;
using example::check;

class LaunchOptions : public OnGpu {
 protected:
  static constexpr std::int64_t count = 1 << 20;
  static constexpr wf::ops::sum<std::int64_t> add = {};
};

// As the stream classes of other libraries are.
struct stream_wrapper {
  operator cudaStream_t() const { return nullptr; }  // NOLINT(google-explicit-constructor)
};

TEST_F(LaunchOptions, EverySpellingOfAStreamIsTaken) {
  const device_array<int> in(std::vector(count, 3));
  const device_array<std::int64_t> out(std::vector<std::int64_t>(7));
  wf::device::reduce(in.data(), count, out.data(), add);
  wf::device::reduce(in.data(), count, out.data() + 1, add, 0);
  wf::device::reduce(in.data(), count, out.data() + 2, add, nullptr);
  wf::device::reduce(in.data(), count, out.data() + 3, add, {});
  wf::device::reduce(in.data(), count, out.data() + 4, add, cudaStreamLegacy);
  wf::device::reduce(in.data(), count, out.data() + 5, add, stream_wrapper{});
  wf::device::reduce(in.data(), count, out.data() + 6, add, {.stream = cudaStreamLegacy});
  EXPECT_EQ(out.to_host(), std::vector(7, 3 * count));
}

TEST_F(LaunchOptions, AWorkspaceKeepsMemoryNodesOutOfAGraph) {
  const device_array<int> in(std::vector(count, 3));
  const device_array<std::int64_t> out(1);
  cudaStream_t stream = nullptr;
  check(cudaStreamCreate(&stream));
  check(cudaStreamBeginCapture(stream, cudaStreamCaptureModeRelaxed));

  wf::call_plan plan;
  wf::device::reduce(in.data(), count, out.data(), add, {.dry_run = &plan});
  const device_array<char> memory(plan.workspace_bytes);
  wf::device::reduce(in.data(), count, out.data(), add,
                     {.stream = stream, .workspace = {memory.data(), plan.workspace_bytes}});

  // CUDA refuses to clone a graph that has memory nodes.
  cudaGraph_t graph = nullptr;
  cudaGraph_t clone = nullptr;
  cudaGraphExec_t runnable = nullptr;
  check(cudaStreamEndCapture(stream, &graph));
  check(cudaGraphClone(&clone, graph));
  check(cudaGraphInstantiate(&runnable, clone, 0));
  check(cudaGraphLaunch(runnable, stream));
  EXPECT_EQ(out.to_host()[0], 3 * count);
  EXPECT_TRUE(std::string_view(plan.text).starts_with("reduce_rows, "));
  EXPECT_THROW(wf::device::reduce(in.data(), count, out.data(), add, {.workspace = {memory.data(), 1}}),
               wf::error);
  EXPECT_THROW(wf::device::reduce(in.data(), count, out.data(), add, {.workspace = {in.data(), count}}),
               wf::error);
  cudaGraphExecDestroy(runnable);
  cudaGraphDestroy(clone);
  cudaGraphDestroy(graph);
  cudaStreamDestroy(stream);
}

// This file and per_thread_stream.cu instantiate the same templates, and the linker keeps one copy of each.
TEST_F(LaunchOptions, EachFileGetsItsOwnDefaultStream) {
  const device_array<int> in(std::vector(count, 3));
  const device_array<std::int64_t> out(std::vector<std::int64_t>{0});
  cudaGraph_t graph = nullptr;
  std::size_t nodes = 0;
  check(cudaStreamBeginCapture(cudaStreamPerThread, cudaStreamCaptureModeRelaxed));
  sum_on_per_thread_default(in.data(), count, out.data());
  check(cudaStreamEndCapture(cudaStreamPerThread, &graph));
  check(cudaGraphGetNodes(graph, nullptr, &nodes));
  EXPECT_GT(nodes, 0);
  cudaGraphDestroy(graph);

  // The legacy stream may not be used while a stream that it waits for is being captured.
  check(cudaStreamBeginCapture(cudaStreamPerThread, cudaStreamCaptureModeRelaxed));
  EXPECT_THROW(wf::device::reduce(in.data(), count, out.data(), add), wf::error);
  if (cudaStreamEndCapture(cudaStreamPerThread, &graph) == cudaSuccess) cudaGraphDestroy(graph);
  cudaGetLastError();
}

TEST_F(LaunchOptions, ThreadsOnBothKindsOfDefaultStreamShareNoScratch) {
  constexpr int repeats = 200;
  const auto sum_many_times = [](int value) {
    const device_array<int> in(std::vector(count, value));
    const device_array<std::int64_t> out(repeats);
    for (int i = 0; i < repeats; ++i) {
      if (value == 1) {
        wf::device::reduce(in.data(), count, out.data() + i, add);
      } else {
        sum_on_per_thread_default(in.data(), count, out.data() + i);
      }
    }
    return out.to_host() == std::vector(repeats, value * count);
  };
  std::vector<std::future<bool>> threads;
  for (int value = 1; value <= 8; ++value)
    threads.push_back(std::async(std::launch::async, sum_many_times, value));
  for (std::future<bool>& thread : threads) EXPECT_TRUE(thread.get());
}

}  // namespace
}  // namespace kernel_test
