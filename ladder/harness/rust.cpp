// Launching the PTX that the build made of the rung in Rust.
#include <string>

#include "ladder/harness/driver.hpp"
#include "ladder/harness/runner.hpp"
#include "ladder/harness/sources.hpp"
#include "ladder/runtime.hpp"

namespace ladder {
namespace {

void check_driver(CUresult status) {
  if (status != CUDA_SUCCESS)
    throw unavailable("the driver refused rustc's PTX, with CUDA error " + std::to_string(status));
}

// The runtime has made its context current by now. The module lasts as long as that context.
CUfunction load_kernel() {
  const std::string ptx(source_of("rust_atomic.ptx"));
  CUmodule loaded = nullptr;
  CUfunction kernel = nullptr;
  check_driver(call_driver<decltype(cuModuleLoadData)>("cuModuleLoadData", &loaded, ptx.c_str()));
  check_driver(
      call_driver<decltype(cuModuleGetFunction)>("cuModuleGetFunction", &kernel, loaded, "rust_atomic"));
  return kernel;
}

}  // namespace

void sum_rust_atomic(const job& work) {
  static auto* const kernel = load_kernel();
  constexpr unsigned block_size = 256;
  const auto blocks = static_cast<unsigned>((work.count + block_size - 1) / block_size);
  job copy = work;
  void* arguments[] = {static_cast<void*>(&copy.values), &copy.count, static_cast<void*>(&copy.result)};
  check(cudaMemsetAsync(work.result, 0, sizeof(float), work.stream));
  check_driver(call_driver<decltype(cuLaunchKernel)>("cuLaunchKernel", kernel, blocks, 1U, 1U, block_size, 1U,
                                                     1U, 0U, work.stream, arguments, nullptr));
}

}  // namespace ladder
