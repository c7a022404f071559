// The files of this folder are compiled once for each instruction set, each time into a namespace of its own.
// No compiler flag names the set: only what stands between WARPFOLD_TARGET_BEGIN and _END may use it. So an
// inline function that the rest of the library shares stays safe, whichever copy the linker keeps.
#pragma once

#include <cstdint>

#include "cpu/kernels.hpp"

#ifdef HWY_BASELINE_TARGETS
#include <hwy/highway.h>
#define WARPFOLD_HIGHWAY 1
#define WARPFOLD_TARGET_BEGIN HWY_BEFORE_NAMESPACE();
#define WARPFOLD_TARGET_END HWY_AFTER_NAMESPACE();
#else
#define WARPFOLD_HIGHWAY 0
#define WARPFOLD_TARGET_BEGIN
#define WARPFOLD_TARGET_END
#endif

// Precedes a loop that the compiler is to turn into vector instructions. Unrolling it first would hide it
// from the vectoriser.
#ifdef __clang__
#define WARPFOLD_LANE_LOOP _Pragma("clang loop vectorize(assume_safety) interleave(disable) unroll(disable)")
#else
#define WARPFOLD_LANE_LOOP _Pragma("GCC ivdep") _Pragma("GCC unroll 1")
#endif

namespace warpfold::detail::cpu::WARPFOLD_TARGET {

#if WARPFOLD_HIGHWAY
namespace hn = hwy::HWY_NAMESPACE;
inline constexpr int vector_bytes = HWY_MAX_BYTES;
#else
inline constexpr int vector_bytes = 16;
#endif
static_assert(vector_bytes <= widest_vector_bytes);

// Addresses to prefetch are integers, since they may lie outside any array.
WARPFOLD_INLINE std::uintptr_t address_of(const void* pointer) {
  return reinterpret_cast<std::uintptr_t>(pointer);
}

WARPFOLD_INLINE void prefetch(std::uintptr_t base, std::int64_t bytes) {
  __builtin_prefetch(reinterpret_cast<const void*>(base + bytes));  // NOLINT(performance-no-int-to-ptr)
}

const reduction_kernels& find_kernels(const reduction_plan& plan);
scan_function* find_scan(reduction op, dtype type, direction orientation);
copy_function* find_loader(dtype from, dtype to);
copy_function* find_transposer(dtype type);
copy_function* find_storer(dtype from, dtype to);
exact_function* find_exact(dtype value_type);

}  // namespace warpfold::detail::cpu::WARPFOLD_TARGET
