#include "cpu/runtime/scratch.hpp"

#include <cstdlib>
#include <new>

#include "cpu/runtime/huge_pages.hpp"

namespace warpfold::detail::cpu {
namespace {

constexpr std::uintptr_t cache_line = 64;

// This has no destructor, so it stays valid if another thread-local's destructor calls the library after
// `releaser` has run.
struct block {
  std::byte* memory;
  std::int64_t bytes;
};
constinit thread_local block blocks[2]{};

void release(block& held) {
  std::free(held.memory);
  held = {};
}

struct releaser {
  ~releaser() { release_thread_scratch(); }
};

}  // namespace

void release_thread_scratch() {
  for (block& held : blocks) release(held);
}

std::byte* thread_scratch(std::int64_t bytes, scratch_use use) {
  block& held = blocks[static_cast<int>(use)];
  if (bytes > held.bytes) {
    release(held);
    // Kernels compute on whatever follows a row before they discard the result, so it must be initialised.
    void* memory = std::calloc(static_cast<std::size_t>(bytes) + cache_line, 1);
    if (memory == nullptr) throw std::bad_alloc();
    held = {static_cast<std::byte*>(memory), bytes};
    // A sort writes to many pages at once, and would miss the TLB at most of them.
    if (use == scratch_use::groups) ask_for_huge_pages(memory, bytes);
    // This comes after the allocation, since the C library aborts if it lacks the memory to register a
    // destructor.
    thread_local const releaser at_thread_exit;
  }
  return held.memory + (-reinterpret_cast<std::uintptr_t>(held.memory) & (cache_line - 1));
}

}  // namespace warpfold::detail::cpu
