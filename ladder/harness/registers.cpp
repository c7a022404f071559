// Finding a call's kernels by capturing it in a graph, which works for a library's as for our own.
#include <vector>

#include "ladder/harness/driver.hpp"
#include "ladder/harness/gpu.hpp"

namespace ladder {
namespace {

// A runtime describes only its own kernels, and the library has another. The driver knows all.
std::optional<int> registers_of(const CUDA_KERNEL_NODE_PARAMS_v2& launch) {
  constexpr CUfunction_attribute attribute = CU_FUNC_ATTRIBUTE_NUM_REGS;
  int count = 0;
  const CUresult status =
      launch.func != nullptr
          ? call_driver<decltype(cuFuncGetAttribute)>("cuFuncGetAttribute", &count, attribute, launch.func)
          : call_driver<decltype(cuKernelGetAttribute)>("cuKernelGetAttribute", &count, attribute,
                                                        launch.kern, 0);
  return status == CUDA_SUCCESS ? std::optional(count) : std::nullopt;
}

}  // namespace

std::optional<int> registers_of(cudaStream_t stream, const std::function<void()>& call) {
  cudaGraph_t captured = nullptr;
  check(cudaStreamBeginCapture(stream, cudaStreamCaptureModeThreadLocal));
  call();
  check(cudaStreamEndCapture(stream, &captured));
  const gpu_owner<CUgraph_st> graph(captured, cudaGraphDestroy);

  std::size_t count = 0;
  check(cudaGraphGetNodes(graph.get(), nullptr, &count));
  std::vector<cudaGraphNode_t> nodes(count);
  check(cudaGraphGetNodes(graph.get(), nodes.data(), &count));

  std::optional<int> registers;
  unsigned most_blocks = 0;
  for (const auto& node : nodes) {
    CUDA_KERNEL_NODE_PARAMS_v2 launch{};
    const bool is_kernel = call_driver<decltype(cuGraphKernelNodeGetParams)>("cuGraphKernelNodeGetParams_v2",
                                                                             node, &launch) == CUDA_SUCCESS;
    if (!is_kernel || launch.gridDimX <= most_blocks) continue;
    most_blocks = launch.gridDimX;
    registers = registers_of(launch);
  }
  return registers;
}

}  // namespace ladder
