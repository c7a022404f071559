// The step between a planner and a launcher: report the plan in a dry run, or find its workspace and launch.
#pragma once

#include <cstdint>
#include <memory>
#include <mutex>

#include "warpfold/core/launch_options.hpp"
#include "warpfold/device/plan/kernel_plan.hpp"
#include "warpfold/device/runtime/scratch_pool.hpp"

namespace warpfold::detail {

struct launch_context {
  cudaStream_t stream;  // Never null. See explicit_stream.
  workspace_view workspace = {};
  call_plan* dry_run = nullptr;
};

inline target_gpu current_gpu(const tuning_table& tuning = default_tuning) {
  return {multiprocessor_count(), tuning};
}

// A null stream means the legacy stream or the thread's own, depending on the flags of the file that names
// it. The linker keeps one copy of an inline function for all files, so a public function replaces null with
// an explicit handle at once. This namespace gives those functions different symbols in the two kinds of
// file.
#ifdef CUDA_API_PER_THREAD_DEFAULT_STREAM
#define WARPFOLD_STREAM_NAMESPACE per_thread_default_stream
#define WARPFOLD_DEFAULT_STREAM cudaStreamPerThread
#else
#define WARPFOLD_STREAM_NAMESPACE legacy_default_stream
#define WARPFOLD_DEFAULT_STREAM cudaStreamLegacy
#endif

inline namespace WARPFOLD_STREAM_NAMESPACE {

inline cudaStream_t explicit_stream(void* stream) {
  return stream != nullptr ? static_cast<cudaStream_t>(stream) : WARPFOLD_DEFAULT_STREAM;
}

inline launch_context context_of(const launch_options& options) {
  return {explicit_stream(options.stream), options.workspace, options.dry_run};
}

}  // namespace WARPFOLD_STREAM_NAMESPACE

#undef WARPFOLD_DEFAULT_STREAM

// The workspace of the kernels that are put on the stream while this object lives. It is the caller's, the
// stream's own block, or an allocation for this call alone.
class workspace_lease {
 public:
  workspace_lease(const workspace_layout& needs, const launch_context& context) {
    bound_.stream = context.stream;
    if (needs.total_bytes() == 0) return;
    if (context.workspace.data != nullptr) {
      use_callers(needs, context.workspace);
      return;
    }
    const bool capturing = is_capturing(context.stream);
    scratch_pool& pool = scratch_pool::current();
    if (!capturing && stream_scratch::fits(needs) && use_streams_own(needs, pool)) return;
    allocation_ = allocate(pool, needs, capturing);
  }

  [[nodiscard]] const bound_workspace& memory() const { return bound_; }

 private:
  struct free_on_stream {
    cudaStream_t stream;

    void operator()(void* memory) const {
      const relaxed_capture relaxed;
      cudaFreeAsync(memory, stream);
    }
  };
  using allocation = std::unique_ptr<void, free_on_stream>;

  allocation allocate(scratch_pool& pool, const workspace_layout& needs, bool capturing) {
    allocation memory(pool.allocate(needs.total_bytes(), bound_.stream, capturing), {bound_.stream});
    bound_ = bind_and_clear(needs, memory.get(), bound_.stream);
    return memory;
  }

  void use_callers(const workspace_layout& needs, workspace_view given) {
    if (given.bytes < static_cast<std::size_t>(needs.caller_bytes())) {
      fail(status::invalid_argument, "workspace has ", given.bytes, " bytes, but this call needs ",
           needs.caller_bytes(), "; a dry run gives that size");
    }
    void* const aligned =
        std::align(workspace_layout::alignment, needs.total_bytes(), given.data, given.bytes);
    bound_ = bind_and_clear(needs, aligned, bound_.stream);
  }

  bool use_streams_own(const workspace_layout& needs, scratch_pool& pool) {
    block_ = pool.find(bound_.stream);
    if (block_ == nullptr) return false;
    lock_ = std::unique_lock(block_->in_use);
    if (block_->is_released) return false;
    constexpr const auto& bytes = stream_scratch::region_bytes;
    if (block_->memory == nullptr) {
      workspace_layout whole;
      for (int region = 0; region < workspace_regions; ++region)
        whole.reserve(static_cast<workspace_region>(region), bytes[region]);
      block_->memory = allocate(pool, whole, false).release();
    }
    auto* const zeroed = static_cast<std::byte*>(block_->memory);
    std::byte* const tagged = zeroed + bytes[0];
    if (needs.bytes(workspace_region::tagged) > 0) {
      if (block_->epoch == UINT16_MAX) {
        check_cuda(cudaMemsetAsync(tagged, 0, bytes[1], bound_.stream), "clearing scratch");
        block_->epoch = 0;
      }
      ++block_->epoch;
    }
    bound_ = {bound_.stream, {zeroed, tagged, tagged + bytes[1]}, block_->epoch};
    return true;
  }

  bound_workspace bound_;
  std::shared_ptr<stream_scratch> block_;
  std::unique_lock<std::mutex> lock_;
  allocation allocation_{nullptr, free_on_stream{}};
};

// `launcher(workspace)` enqueues the plan's kernels.
template <class Launcher>
void run_plan(const kernel_plan& plan, const layout& shape, const launch_context& context,
              const Launcher& launcher) {
  require_launchable(plan.grid);
  if (context.dry_run != nullptr)
    return write_plan(*context.dry_run, to_string(plan, shape), plan.workspace.caller_bytes());
  const workspace_lease lease(plan.workspace, context);
  launcher(lease.memory());
}

}  // namespace warpfold::detail
