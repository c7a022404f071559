// The memory and launch instructions that CUDA C++ has no cheap spelling for.
#pragma once

#include <cstdint>
#include <type_traits>

#include "warpfold/core/config.hpp"

namespace warpfold::detail::ptx {

// NOLINTBEGIN(misc-const-correctness, readability-non-const-parameter): written by the assembly.

// Every kernel calls this before it reads or writes global memory, because it may have started while the
// stream's previous kernel was still running. It waits for that kernel, and then lets the next one start
// early.
WARPFOLD_DEVICE void follow_previous_kernel() {
#if __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.wait;" ::: "memory");
  asm volatile("griddepcontrol.launch_dependents;");
#endif
}

// These loads are volatile so that a batch of them stays ahead of the arithmetic, and in flight together.
WARPFOLD_DEVICE void load_16_bytes(std::uint32_t* words, const void* global) {
  asm volatile("ld.global.v4.u32 {%0, %1, %2, %3}, [%4];"
               : "=r"(words[0]), "=r"(words[1]), "=r"(words[2]), "=r"(words[3])
               : "l"(global));
}

WARPFOLD_DEVICE std::uint32_t load_word(const void* global) {
  std::uint32_t word;
  asm volatile("ld.global.u32 %0, [%1];" : "=r"(word) : "l"(global));
  return word;
}

// An unsigned integer of 1 or 2 bytes.
template <class Element>
WARPFOLD_DEVICE Element load_narrow(const void* global) {
  std::uint32_t bits;
  if constexpr (sizeof(Element) == 1) {
    asm volatile("ld.global.u8 %0, [%1];" : "=r"(bits) : "l"(global));
  } else {
    asm volatile("ld.global.u16 %0, [%1];" : "=r"(bits) : "l"(global));
  }
  return static_cast<Element>(bits);
}

// An unsigned integer of 2, 4 or 8 bytes, or 0 if it is not wanted. There is no branch, and no later
// instruction to clear the high bits.
template <class Element>
WARPFOLD_DEVICE auto load_if(bool is_wanted, const void* global) {
  const int wanted = is_wanted ? 1 : 0;
  std::conditional_t<sizeof(Element) == 8, std::uint64_t, std::uint32_t> bits = 0;
  if constexpr (sizeof(Element) == 2) {
    asm volatile("{.reg .pred p; setp.ne.s32 p, %2, 0; @p ld.global.u16 %0, [%1];}"
                 : "+r"(bits)
                 : "l"(global), "r"(wanted));
  } else if constexpr (sizeof(Element) == 4) {
    asm volatile("{.reg .pred p; setp.ne.s32 p, %2, 0; @p ld.global.u32 %0, [%1];}"
                 : "+r"(bits)
                 : "l"(global), "r"(wanted));
  } else {
    asm volatile("{.reg .pred p; setp.ne.s32 p, %2, 0; @p ld.global.u64 %0, [%1];}"
                 : "+l"(bits)
                 : "l"(global), "r"(wanted));
  }
  return bits;
}

// Atomic loads and stores of words that other blocks use at the same time. They order no other access.
WARPFOLD_DEVICE std::uint64_t load_relaxed(const std::uint64_t* global) {
  std::uint64_t word;
  asm volatile("ld.relaxed.gpu.global.u64 %0, [%1];" : "=l"(word) : "l"(global) : "memory");
  return word;
}

WARPFOLD_DEVICE void store_relaxed(std::uint64_t* global, std::uint64_t word) {
  asm volatile("st.relaxed.gpu.global.u64 [%0], %1;" ::"l"(global), "l"(word) : "memory");
}

// An atomic addition that returns the old value. A thread that adds later sees all that was written before
// it.
WARPFOLD_DEVICE std::int64_t add_in_order(std::int64_t* global, std::int64_t amount) {
  std::int64_t before;
  asm volatile("atom.acq_rel.gpu.global.add.u64 %0, [%1], %2;"
               : "=l"(before)
               : "l"(global), "l"(amount)
               : "memory");
  return before;
}

// Starts bringing an aligned multiple of 16 bytes into L2, where the GPU has an instruction for that.
WARPFOLD_DEVICE void prefetch([[maybe_unused]] const void* global, [[maybe_unused]] int bytes) {
#if __CUDA_ARCH__ >= 900
  asm volatile("cp.async.bulk.prefetch.L2.global [%0], %1;" ::"l"(global), "r"(bytes));
#endif
}

// Starts bringing the sector at an address into L1.
WARPFOLD_DEVICE void prefetch_line(const void* global) {
  asm volatile("prefetch.global.L1 [%0];" ::"l"(global));
}

// Hides a value's origin from the compiler, which then keeps it in a register instead of computing it again
// at every use.
WARPFOLD_DEVICE int keep(int value) {
  asm volatile("" : "+r"(value));
  return value;
}

WARPFOLD_DEVICE std::uint16_t keep(std::uint16_t value) {
  asm volatile("" : "+h"(value));
  return value;
}

template <class T>
WARPFOLD_DEVICE T* keep(T* global) {
  asm volatile("" : "+l"(global));
  __builtin_assume(__isGlobal(global));
  return global;
}

// Stops the compiler from turning the enclosing branch into one selection for each value that the branch
// changes.
WARPFOLD_DEVICE void keep_branch() { asm volatile(""); }

// `global` moved on by `count` steps of `bytes`, in one instruction where the compiler would take four.
template <class T>
WARPFOLD_DEVICE T* advance(T* global, int count, int bytes) {
  T* moved;
  asm("mad.wide.s32 %0, %1, %2, %3;" : "=l"(moved) : "r"(count), "r"(bytes), "l"(global));
  __builtin_assume(__isGlobal(moved));
  return moved;
}

// Starts an asynchronous copy of 4, 8 or 16 aligned bytes to shared memory.
template <int Bytes>
WARPFOLD_DEVICE void start_copy(void* shared, const void* global) {
#if __CUDA_ARCH__ >= 800
  const auto address = static_cast<std::uint32_t>(__cvta_generic_to_shared(shared));
  if constexpr (Bytes == 16) {
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(address), "l"(global) : "memory");
  } else {
    asm volatile("cp.async.ca.shared.global [%0], [%1], %2;" ::"r"(address), "l"(global), "n"(Bytes)
                 : "memory");
  }
#else
  struct alignas(Bytes) unit {
    std::uint32_t words[Bytes / 4];
  };
  *static_cast<unit*>(shared) = *static_cast<const unit*>(global);
#endif
}

// The same if it is wanted. A condition round the call would have the compiler find the start of shared
// memory again for each copy.
template <int Bytes>
WARPFOLD_DEVICE void start_copy(void* shared, const void* global, bool is_wanted) {
#if __CUDA_ARCH__ >= 800
  const auto address = static_cast<std::uint32_t>(__cvta_generic_to_shared(shared));
  const int wanted = is_wanted ? 1 : 0;
  if constexpr (Bytes == 16) {
    asm volatile(
        "{.reg .pred p; setp.ne.s32 p, %2, 0; @p cp.async.cg.shared.global [%0], [%1], 16;}" ::"r"(address),
        "l"(global), "r"(wanted)
        : "memory");
  } else {
    asm volatile(
        "{.reg .pred p; setp.ne.s32 p, %2, 0; @p cp.async.ca.shared.global [%0], [%1], %3;}" ::"r"(address),
        "l"(global), "r"(wanted), "n"(Bytes)
        : "memory");
  }
#else
  if (is_wanted) start_copy<Bytes>(shared, global);
#endif
}

// Waits for this thread's copies.
WARPFOLD_DEVICE void finish_copies() {
#if __CUDA_ARCH__ >= 800
  asm volatile("cp.async.wait_all;" ::: "memory");
#endif
}

// A store that stays one instruction. nvcc would split a plain assignment, to share code with scalar stores
// in another branch.
template <class Vector>
WARPFOLD_DEVICE void store_vector(Vector* global, const Vector& value) {
#ifdef __NVCC__
  __stwb(global, value);
#else
  *global = value;
#endif
}

// NOLINTEND(misc-const-correctness, readability-non-const-parameter)

}  // namespace warpfold::detail::ptx
