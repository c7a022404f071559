// The CUDA runtime, as a program that uses the library would hold it.
#pragma once

#include <cuda_runtime_api.h>

#include <memory>
#include <stdexcept>
#include <type_traits>
#include <vector>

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
owned<cudaGraphExec_t> capture(cudaStream_t stream, const Work& work) {
  cuda(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  EXPECT_NO_THROW(work());
  cudaGraph_t graph = nullptr;
  cuda(cudaStreamEndCapture(stream, &graph));
  const owned<cudaGraph_t> recorded(graph, cudaGraphDestroy);
  cudaGraphExec_t runnable = nullptr;
  cuda(cudaGraphInstantiate(&runnable, graph, 0));
  return {runnable, cudaGraphExecDestroy};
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

// A float32 sum of each of those shapes, loaded on the GPU and ready to launch.
class loaded_sums {
 public:
  explicit loaded_sums(random_source& random) {
    for (const geometry& shape : shapes_with_scratch()) {
      calls_.push_back(random_call(float32_sum, shape, random));
      stages_.emplace_back(device_id::cuda()).load(calls_.back());
    }
  }

  void launch(cudaStream_t stream) const {
    for (const stage& each : stages_) each.launch(stream);
  }

  // Waits for the device and judges every result.
  testing::AssertionResult are_right() {
    cuda(cudaDeviceSynchronize());
    for (std::size_t i = 0; i < calls_.size(); ++i) {
      testing::AssertionResult verdict = test::are_right(calls_[i], stages_[i].collect(), stages_[i]);
      if (!verdict) return verdict;
    }
    return testing::AssertionSuccess();
  }

  // New values in the same memory, and poison in the outputs.
  void reload(random_source& random) {
    const std::vector<geometry> shapes = shapes_with_scratch();
    for (std::size_t i = 0; i < calls_.size(); ++i) {
      calls_[i] = random_call(float32_sum, shapes[i], random);
      stages_[i].load(calls_[i]);
    }
  }

 private:
  std::vector<call> calls_;
  std::vector<stage> stages_;
};

}  // namespace warpfold::test
