// Running a call in a workspace of the caller's.
#pragma once

#include "cuda/runtime.hpp"

namespace warpfold::test {

// Device memory that is full of poison, with guard bytes at both ends. It starts at an odd address.
class guarded_workspace {
 public:
  explicit guarded_workspace(std::size_t bytes) : bytes_(bytes), memory_(device_memory(bytes + 2 * guard)) {
    cuda(cudaMemset(memory_.get(), poison, bytes + 2 * guard));
    cuda(cudaDeviceSynchronize());
  }

  [[nodiscard]] workspace_view view() const { return {start() + guard, bytes_}; }

  [[nodiscard]] bool has_its_guards() const {
    std::vector<std::uint8_t> guards(2 * guard);
    cuda(cudaMemcpy(guards.data(), start(), guard, cudaMemcpyDeviceToHost));
    cuda(cudaMemcpy(&guards[guard], start() + guard + bytes_, guard, cudaMemcpyDeviceToHost));
    return guards == std::vector(2 * guard, poison);
  }

 private:
  static constexpr std::size_t guard = 1025;
  [[nodiscard]] char* start() const { return static_cast<char*>(memory_.get()); }

  std::size_t bytes_;
  owned<void*> memory_;
};

inline call_plan dry_run_of(const stage& loaded) {
  call_plan plan{};
  loaded.launch_with({.dry_run = &plan});
  return plan;
}

// Whether the call's dry run writes nothing, and the call is right within the `bytes` that it asks for.
inline testing::AssertionResult fits_its_workspace(const any_call& any, stage& on, std::size_t& bytes) {
  const auto fits = [&](const auto& work) {
    on.load(work);
    const auto untouched = on.collect();
    const call_plan plan = dry_run_of(on);
    if (on.collect() != untouched) return failure(work, "the dry run wrote to the output");
    bytes = plan.workspace_bytes;
    const guarded_workspace memory(bytes);
    on.launch_with({.workspace = memory.view()});
    const auto results = on.collect();
    testing::AssertionResult verdict =
        memory.has_its_guards() ? are_right(work, results) : failure(work, "it wrote outside its workspace");
    return verdict << "\n  " << plan.text;
  };
  return std::visit(fits, any);
}

}  // namespace warpfold::test
