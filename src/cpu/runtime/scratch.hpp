#pragma once

#include <cstddef>
#include <cstdint>

namespace warpfold::detail::cpu {

// A sort's arrays outlast the reductions that read them, so each use has a block of its own.
enum class scratch_use : std::uint8_t { tiles, groups };

// At least `bytes` of the calling thread's own memory, aligned to a cache line and valid until its next call
// for that use. The memory stays with the thread, so that only a call larger than all before it allocates.
std::byte* thread_scratch(std::int64_t bytes, scratch_use use = scratch_use::tiles);
void release_thread_scratch();

}  // namespace warpfold::detail::cpu
