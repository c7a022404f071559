// Calls can be captured in a graph, and leave other captures alone.
#include <cstdlib>
#include <iostream>

#include "cuda/calls.hpp"
#include "support/refusal.hpp"

namespace warpfold::test {
namespace {

WARPFOLD_SUITE_ON(Graphs, device_id::cuda());

TEST_P(Graphs, EachReplayReadsTheValuesOfItsTime) { loaded_sums(random()).expect_replays_right(3, random()); }

TEST_P(Graphs, ArbitraryCallsReplay) {
  const auto stream = new_stream();
  for (int repeat = 0; repeat < 100; ++repeat) {
    const call work = arbitrary_call(random().bits(), 200'000);
    on_device().load(work);
    const auto graph = capture(stream.get(), [&] { on_device().launch(stream.get()); });
    for (int replay = 0; replay < 2; ++replay) cuda(cudaGraphLaunch(graph.get(), stream.get()));
    cuda(cudaStreamSynchronize(stream.get()));
    expect(are_right(work, on_device().collect()));
  }
}

TEST_P(Graphs, ScratchBelongsToTheGraphNotToTheStreamThatCapturedIt) {
  const auto home = new_stream();
  const auto away = new_stream();
  loaded_sums captured(random());
  loaded_sums direct(random());
  direct.launch(home.get());
  const auto graph = capture(home.get(), [&] { captured.launch(home.get()); });
  release_scratch(device());
  for (int repeat = 0; repeat < 50; ++repeat) {
    cuda(cudaGraphLaunch(graph.get(), away.get()));
    direct.launch(home.get());
  }
  EXPECT_TRUE(captured.are_right());
  EXPECT_TRUE(direct.are_right());
}

TEST_P(Graphs, AColdCallOnAnotherStreamLeavesACaptureValid) {
  const auto capturing = new_stream();
  const auto other = new_stream();
  loaded_sums captured(random());
  loaded_sums direct(random());
  release_scratch(device());
  const auto graph = capture(capturing.get(), [&] {
    direct.launch(other.get());
    captured.launch(capturing.get());
  });
  cuda(cudaGraphLaunch(graph.get(), capturing.get()));
  EXPECT_TRUE(captured.are_right());
  EXPECT_TRUE(direct.are_right());
}

// Such memory has no pages until the graph runs, so CUDA cannot say whose it is.
TEST_P(Graphs, MemoryThatTheGraphAllocatesIsOnTheGpu) {
  constexpr int64_t size = 100'000;
  const auto stream = new_stream();
  const auto result = device_memory(sizeof(int64_t));
  const output_view total(result.get(), dtype::int64, {}, device());
  const std::vector<std::int8_t> host(size);
  const auto graph = capture(stream.get(), [&] {
    const buffer values(device(), size, stream.get());
    cuda(cudaMemsetAsync(values.data(), 3, size, stream.get()));
    sum(input_view(values.data(), dtype::int8, {size}, device()), total, {.stream = stream.get()});
    EXPECT_TRUE(throws([&] { sum(view(host.data(), {size}, device()), total, {.stream = stream.get()}); },
                       WF_INVALID_ARGUMENT, {"input", "CPU's memory"}));
  });
  cuda(cudaGraphLaunch(graph.get(), stream.get()));
  EXPECT_EQ(sum.as<int64_t>(total, {.stream = stream.get()}), 3 * size);
}

// Each test runs in a new process, and nothing here may touch the library before the call under test.
class FirstCall : public testing::TestWithParam<device_id> {
 protected:
  void SetUp() override {
    int count = 0;
    if (cudaGetDeviceCount(&count) != cudaSuccess || count == 0) GTEST_SKIP() << "there is no GPU";
    GTEST_FLAG_SET(death_test_style, "threadsafe");
  }

  // A graph sets every byte to 1. The sum of the bytes is either captured after that, or called on another
  // stream during the capture. Exits with 0 if it is right.
  [[noreturn]] static void sum_during_capture(bool captured) {
    constexpr int64_t size = 5'000'001;
    const auto capturing = new_stream();
    const auto other = new_stream();
    const auto values = device_memory(size);
    const auto result = device_memory(sizeof(int64_t));
    cuda(cudaMemset(values.get(), 2, size));
    cuda(cudaDeviceSynchronize());
    const auto graph = capture(capturing.get(), [&] {
      cuda(cudaMemsetAsync(values.get(), 1, size, capturing.get()));
      sum(input_view(values.get(), dtype::int8, {size}, GetParam()),
          output_view(result.get(), dtype::int64, {}, GetParam()),
          {.stream = captured ? capturing.get() : other.get()});
    });
    cuda(cudaDeviceSynchronize());
    for (int replay = 0; replay < 2; ++replay) cuda(cudaGraphLaunch(graph.get(), capturing.get()));
    cuda(cudaDeviceSynchronize());
    int64_t total = 0;
    cuda(cudaMemcpy(&total, result.get(), sizeof(total), cudaMemcpyDeviceToHost));
    std::cerr << "the sum is " << total << '\n';
    std::_Exit(total == (captured ? size : 2 * size) ? 0 : 1);
  }
};

INSTANTIATE_TEST_SUITE_P(, FirstCall, testing::Values(device_id::cuda()), device_suffix);

TEST_P(FirstCall, CanBeCaptured) { EXPECT_EXIT(sum_during_capture(true), testing::ExitedWithCode(0), ""); }

TEST_P(FirstCall, LeavesAnotherStreamsCaptureValid) {
  EXPECT_EXIT(sum_during_capture(false), testing::ExitedWithCode(0), "");
}

// A reset withdraws each kernel's opt-in to more shared memory, which the exact variance of float64 needs.
TEST_P(FirstCall, AfterADeviceResetWorks) {
  const auto run_around_reset = [] {
    random_source random(1);
    bool are_right = true;
    for (int round = 0; round < 2; ++round) {
      cuda(cudaDeviceReset());
      loaded_exact_calls calls(random);
      calls.launch(nullptr);
      are_right = are_right && calls.are_right();
    }
    release_scratch(GetParam());
    std::_Exit(are_right ? 0 : 1);
  };
  EXPECT_EXIT(run_around_reset(), testing::ExitedWithCode(0), "");
}

}  // namespace
}  // namespace warpfold::test
