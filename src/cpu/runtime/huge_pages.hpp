#pragma once

#if __has_include(<sys/mman.h>)
#include <sys/mman.h>
#endif

#include <cstddef>
#include <cstdint>

namespace warpfold::detail::cpu {

// For the whole huge pages within this memory. It is only advice, and changes no contents.
inline void ask_for_huge_pages([[maybe_unused]] void* memory, [[maybe_unused]] std::int64_t bytes) {
#ifdef MADV_HUGEPAGE
  constexpr std::int64_t huge_page = 2 << 20;
  const auto skipped = static_cast<std::int64_t>(-reinterpret_cast<std::uintptr_t>(memory) & (huge_page - 1));
  if (bytes - skipped >= huge_page)
    madvise(static_cast<std::byte*>(memory) + skipped, (bytes - skipped) & -huge_page, MADV_HUGEPAGE);
#endif
}

}  // namespace warpfold::detail::cpu
