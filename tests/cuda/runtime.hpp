// The CUDA runtime, as a program that uses the library would hold it.
#pragma once

#include <cuda_runtime_api.h>

#include <algorithm>
#include <chrono>
#include <future>
#include <latch>
#include <memory>
#include <stdexcept>
#include <type_traits>
#include <variant>
#include <vector>

#include "support/any_call.hpp"
#include "support/fixture.hpp"

namespace warpfold::test {

inline void cuda(cudaError_t code, call_site site = call_site::here()) {
  if (code == cudaSuccess) return;
  throw std::runtime_error(std::string(site.file) + ":" + std::to_string(site.line) + ": " +
                           cudaGetErrorString(code));
}

template <class Handle>
using owned = std::shared_ptr<std::remove_pointer_t<Handle>>;

inline owned<cudaStream_t> new_stream() {
  cudaStream_t stream = nullptr;
  cuda(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  return {stream, cudaStreamDestroy};
}

inline owned<void*> device_memory(std::size_t bytes) {
  void* data = nullptr;
  cuda(cudaMalloc(&data, bytes));
  return {data, cudaFree};
}

// Captures in the strictest mode, in which a wait or a cudaMalloc in any thread is an error.
template <class Work>
owned<cudaGraph_t> record(cudaStream_t stream, const Work& work) {
  cuda(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  EXPECT_NO_THROW(work());
  cudaGraph_t graph = nullptr;
  cuda(cudaStreamEndCapture(stream, &graph));
  return {graph, cudaGraphDestroy};
}

inline owned<cudaGraphExec_t> instantiate(cudaGraph_t graph) {
  cudaGraphExec_t runnable = nullptr;
  cuda(cudaGraphInstantiate(&runnable, graph, 0));
  return {runnable, cudaGraphExecDestroy};
}

template <class Work>
owned<cudaGraphExec_t> capture(cudaStream_t stream, const Work& work) {
  return instantiate(record(stream, work).get());
}

// Blocks the stream until `work` has returned, or until it is plain that it will not. Then waits for it.
template <class Work>
bool returns_at_once(cudaStream_t stream, const Work& work) {
  struct gate {
    std::promise<void> returned;
    bool timed_out = false;
  } blocker;
  const auto block = [](void* data) {
    gate& self = *static_cast<gate*>(data);
    self.timed_out =
        self.returned.get_future().wait_for(std::chrono::seconds(5)) == std::future_status::timeout;
  };
  cuda(cudaLaunchHostFunc(stream, block, &blocker));
  EXPECT_NO_THROW(work());
  blocker.returned.set_value();
  cuda(cudaStreamSynchronize(stream));
  return !blocker.timed_out;
}

// One shape of each kind, large enough that blocks must share partial results through scratch.
inline std::vector<geometry> shapes_with_scratch() {
  return {{.input = dense({400'003})},
          {.input = dense({3, 130'001}), .axes = {1}},
          {.input = dense({12'001, 33}), .axes = {0}},
          {.input = dense({31, 4, 56, 56}), .axes = {0, 2, 3}},
          {.input = dense({601, 701}).stored_as({1, 0})},
          segmented({5, 0, 300'001, 77, 40'000}),
          segmented({5, 0, 50'001, 77}, {6})};
}

// The calls that `Draw` gives, loaded on the GPU and ready to launch. Only their values may vary between
// draws. Each of the `copies` has outputs of its own.
template <std::vector<any_call> (*Draw)(random_source&)>
class loaded_calls {
 public:
  explicit loaded_calls(random_source& random, int copies = 1) : copies_(copies) { reload(random); }

  void launch(cudaStream_t stream, int copy = 0) const { launch_with({.stream = stream}, copy); }
  void launch_with(const launch_options& where, int copy = 0) const {
    for (const stage& each : stages_) each.launch_with(where, copy);
  }

  // The most that any of the calls needs.
  [[nodiscard]] std::size_t workspace_bytes() const {
    std::size_t bytes = 0;
    for (const stage& each : stages_) {
      call_plan plan{};
      each.launch_with({.dry_run = &plan});
      bytes = std::max(bytes, plan.workspace_bytes);
    }
    return bytes;
  }

  // Waits for the device and judges every result.
  testing::AssertionResult are_right() {
    cuda(cudaDeviceSynchronize());
    for (std::size_t i = 0; i < calls_.size(); ++i) {
      const auto results = stages_[i].collect();
      for (int copy = 1; copy < copies_; ++copy) {
        if (stages_[i].collect(copy) != results)
          return testing::AssertionFailure()
                 << "launch " << copy << " of call " << i << " differs from the first";
      }
      testing::AssertionResult verdict =
          std::visit([&](const auto& work) { return test::are_right(work, results); }, calls_[i]);
      if (!verdict) return verdict;
    }
    return testing::AssertionSuccess();
  }

  // Captures the calls in a graph, and checks each of `replays` launches of it on new values.
  void expect_replays_right(int replays, random_source& random, workspace_view workspace = {}) {
    const auto stream = new_stream();
    const auto graph =
        capture(stream.get(), [&] { launch_with({.stream = stream.get(), .workspace = workspace}); });
    for (int replay = 0; replay < replays; ++replay) {
      reload(random);
      cuda(cudaGraphLaunch(graph.get(), stream.get()));
      EXPECT_TRUE(are_right()) << "in replay " << replay;
    }
  }

  // New values in the same memory, and poison in the outputs.
  void reload(random_source& random) {
    calls_ = Draw(random);
    while (stages_.size() < calls_.size()) stages_.emplace_back(device_id::cuda(), nullptr, copies_);
    for (std::size_t i = 0; i < calls_.size(); ++i)
      std::visit([&](const auto& work) { stages_[i].load(work); }, calls_[i]);
  }

 private:
  int copies_;
  std::vector<any_call> calls_;
  std::vector<stage> stages_;
};

inline std::vector<any_call> sums_with_scratch(random_source& random) {
  std::vector<any_call> sums;
  for (const geometry& shape : shapes_with_scratch())
    sums.emplace_back(random_call(float32_sum, shape, random));
  return sums;
}

using loaded_sums = loaded_calls<sums_with_scratch>;

// Each thread launches its own calls many times, on the stream that `stream_of(thread)` gives it. Every
// launch has poisoned outputs of its own, and all are checked.
template <class Loaded, class StreamOf>
void race(random_source& random, const StreamOf& stream_of) {
  constexpr int count = 8;
  constexpr int repeats = 30;
  std::vector<Loaded> calls;
  calls.reserve(count);
  for (int i = 0; i < count; ++i) calls.emplace_back(random, repeats);
  std::latch start(count);
  std::array<std::future<void>, count> threads;
  for (int i = 0; i < count; ++i) {
    threads[i] = std::async(std::launch::async, [&, i] {
      start.arrive_and_wait();
      for (int repeat = 0; repeat < repeats; ++repeat) calls[i].launch(stream_of(i), repeat);
      cuda(cudaStreamSynchronize(stream_of(i)));
    });
  }
  for (std::future<void>& thread : threads) thread.get();
  for (Loaded& each : calls) EXPECT_TRUE(each.are_right());
}

}  // namespace warpfold::test
