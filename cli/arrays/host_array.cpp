#include "arrays/host_array.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <cstdint>
#include <new>

#include "io/failure.hpp"

namespace warpfold::cli {

std::size_t packed_bytes(dtype type, const extents& shape) {
  std::int64_t bytes = size_of(type);
  for (const std::int64_t extent : shape) {
    if (__builtin_mul_overflow(bytes, std::max<std::int64_t>(extent, 1), &bytes)) {
      fail("the size of {} in shape {} overflows 64 bits", name(type), to_string(shape));
    }
  }
  return std::ranges::count(shape, 0) > 0 ? 0 : bytes;
}

std::shared_ptr<std::byte[]> allocate_bytes(std::size_t count) {
  std::shared_ptr<std::byte[]> bytes(new (std::nothrow) std::byte[count]);
  if (!bytes) fail("the CPU has no memory left for {} bytes", count);
  // Copies of chunks are short-lived, and faulting them in page by page takes longer than filling them.
  constexpr std::size_t huge_page = 2 << 20;
  void* start = bytes.get();
  if (std::align(huge_page, huge_page, start, count) != nullptr)
    madvise(start, count / huge_page * huge_page, MADV_HUGEPAGE);
  return bytes;
}

}  // namespace warpfold::cli
