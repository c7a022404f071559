#pragma once

#include <cstddef>
#include <cstdint>

namespace warpfold::detail::cpu {

// At least `bytes` of the calling thread's own memory, aligned to a cache line and valid until its next call.
// The memory stays with the thread, so that only a call larger than all before it allocates.
std::byte* thread_scratch(std::int64_t bytes);
void release_thread_scratch();

}  // namespace warpfold::detail::cpu
