// The library's own device memory, for calls that bring no workspace.
//
// The first streams to call each keep a small block. The stream's order makes it safe to use again, so a call
// that fits needs no allocation, event or memset. Any other call allocates and frees in its stream's order.
// Nothing tells us when a stream is destroyed, so the number of kept blocks is capped.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <utility>

#include "warpfold/device/runtime/workspace.hpp"

namespace warpfold::detail {

// Stream-ordered allocation needs memory pools, which some virtual GPUs lack.
inline void require_memory_pools() {
  static device_cache answers;
  if (answers.get([] { return device_attribute(cudaDevAttrMemoryPoolsSupported) + 1; }) == 1) {
    fail(status::out_of_memory,
         "this GPU has no memory pools, so warpfold cannot allocate on it; pass outputs and a workspace");
  }
}

// One stream's block.
struct stream_scratch {
  static constexpr std::int64_t region_bytes[workspace_regions] = {256 << 10, 64 << 10, 64 << 10};

  // It is held while a call enqueues its launches, so that threads which share the stream do not interleave
  // them.
  std::mutex in_use;
  void* memory = nullptr;  // Allocated by the first call.
  bool is_released = false;
  std::uint16_t epoch = 0;  // That of the last call. It is short so that tests can make it wrap.

  static bool fits(const workspace_layout& needs) {
    for (int region = 0; region < workspace_regions; ++region) {
      if (needs.bytes(static_cast<workspace_region>(region)) > region_bytes[region]) return false;
    }
    return !needs.is_left_dirty();
  }
};

// One device's memory. No lock on the table is held during a call to CUDA, so a stalled stream delays no
// other.
class scratch_pool {
 public:
  // That of the current device. It is never destroyed, because at exit the runtime may be gone already.
  static scratch_pool& current() {
    static std::mutex mutex;
    static auto* const pools = new std::map<int, scratch_pool>;
    const int device = current_device();
    const std::scoped_lock lock(mutex);
    return (*pools)[device];
  }

  // The stream's block, or null if other streams have them all.
  std::shared_ptr<stream_scratch> find(cudaStream_t stream) {
    unsigned long long id = 0;  // Unlike a handle, it is never reused.
    check_cuda(cudaStreamGetId(stream, &id), "identifying the stream");
    const std::scoped_lock lock(table_mutex_);
    if (const auto found = table_.find(id); found != table_.end()) return found->second;
    return table_.size() < max_streams ? table_[id] = std::make_shared<stream_scratch>() : nullptr;
  }

  // Under capture, the memory belongs to the graph.
  void* allocate(std::int64_t bytes, cudaStream_t stream, bool capturing) {
    require_memory_pools();
    const relaxed_capture relaxed;
    void* memory = nullptr;
    check_cuda(capturing ? cudaMallocAsync(&memory, bytes, stream)
                         : cudaMallocFromPoolAsync(&memory, bytes, pool(), stream),
               "allocating scratch");
    return memory;
  }

  // Waits for the device, and returns all the memory to it.
  void release() {
    std::unique_lock table_lock(table_mutex_);
    const auto blocks = std::exchange(table_, {});
    table_lock.unlock();
    for (const auto& [id, block] : blocks) {
      const std::scoped_lock lock(block->in_use);
      block->is_released = true;
    }
    check_cuda(cudaDeviceSynchronize(), "waiting for the device");
    for (const auto& [id, block] : blocks) check_cuda(cudaFree(block->memory), "freeing scratch");
    if (cudaMemPool_t created = pool_.load()) check_cuda(cudaMemPoolTrimTo(created, 0), "freeing scratch");
  }

 private:
  static constexpr std::size_t max_streams =
      40;  // At 384 KiB each, they stay within the 16 MiB of the limit.

  // A pool of our own can keep its memory between calls without changing the program's default pool.
  cudaMemPool_t pool() {
    const std::scoped_lock lock(pool_mutex_);
    if (pool_ != nullptr) return pool_;
    cudaMemPoolProps properties{};
    properties.allocType = cudaMemAllocationTypePinned;
    properties.location.type = cudaMemLocationTypeDevice;
    properties.location.id = current_device();
    cudaMemPool_t created = nullptr;
    std::uint64_t keep_bytes = UINT64_MAX;
    int may_chain_streams = 0;
    constexpr std::string_view doing = "creating the scratch pool";
    check_cuda(cudaMemPoolCreate(&created, &properties), doing);
    check_cuda(cudaMemPoolSetAttribute(created, cudaMemPoolAttrReleaseThreshold, &keep_bytes), doing);
    check_cuda(
        cudaMemPoolSetAttribute(created, cudaMemPoolReuseAllowInternalDependencies, &may_chain_streams),
        doing);
    return pool_ = created;
  }

  std::mutex table_mutex_;
  std::map<unsigned long long, std::shared_ptr<stream_scratch>> table_;
  std::mutex pool_mutex_;
  std::atomic<cudaMemPool_t> pool_ = nullptr;
};

}  // namespace warpfold::detail
