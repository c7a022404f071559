#include "cpu/runtime/targets.hpp"

#include <strings.h>

#include <atomic>
#include <cstdlib>

#ifdef WARPFOLD_X86_TARGETS
#include <hwy/targets.h>
#endif

namespace warpfold::detail::cpu {

namespace portable {
extern const target entry;
}
namespace neon {
extern const target entry;
}
namespace avx2 {
extern const target entry;
}
namespace avx512 {
extern const target entry;
}

namespace {

// The widest vectors that `cap` allows, in bits, or 0 for the portable kernels alone.
int allowed_bits(const char* cap) {
  if (cap == nullptr || *cap == '\0' || strcasecmp(cap, "avx512") == 0) return 512;
  if (strcasecmp(cap, "avx2") == 0) return 256;
  if (strcasecmp(cap, "neon") == 0) return 128;
  if (strcasecmp(cap, "sse4") == 0 || strcasecmp(cap, "portable") == 0) return 0;
  fail(status::invalid_argument, "WARPFOLD_SIMD is \"", cap,
       "\"; use portable, sse4, neon, avx2 or avx512, or unset it");
}

}  // namespace

const target& best_target(const char* cap) {
  [[maybe_unused]] const int bits = allowed_bits(cap);
#ifdef WARPFOLD_X86_TARGETS
  const auto supported = hwy::SupportedTargets();
  if (bits >= 512 && (supported & HWY_AVX3) != 0) return avx512::entry;
  if (bits >= 256 && (supported & HWY_AVX2) != 0) return avx2::entry;
#elif defined(WARPFOLD_ARM_TARGETS)
  if (bits >= 128) return neon::entry;  // Every 64-bit Arm processor has it.
#endif
  return portable::entry;
}

bool prefetches_poorly_in_order() {
#ifdef __x86_64__
  return __builtin_cpu_is("amd");
#else
  return false;
#endif
}

const target& active_target() {
  // Not a guarded static, whose lock a fork could leave held. Threads that race choose the same.
  static constinit std::atomic<const target*> chosen = nullptr;
  const target* known = chosen.load(std::memory_order_relaxed);
  if (known == nullptr)
    chosen.store(known = &best_target(std::getenv("WARPFOLD_SIMD")), std::memory_order_relaxed);
  return *known;
}

}  // namespace warpfold::detail::cpu
