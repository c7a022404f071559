// Messages between the blocks of a cluster. A block's mailbox is an mbarrier in its shared memory, which
// counts the bytes that arrive. Unlike the cluster's own barrier, it needs no fence over global memory.
#pragma once

#include <cstdint>

#include "warpfold/core/bits.hpp"

// CUDA 12.0 has clusters, but not these stores.
#if __CUDACC_VER_MAJOR__ == 12 && __CUDACC_VER_MINOR__ == 0
#define WARPFOLD_HAS_CLUSTER_STORES 0
#else
#define WARPFOLD_HAS_CLUSTER_STORES 1
#endif

namespace warpfold::detail::ptx {

#if __CUDA_ARCH__ >= 900 && WARPFOLD_HAS_CLUSTER_STORES
// NOLINTBEGIN(misc-const-correctness): written by the assembly.

WARPFOLD_DEVICE std::uint32_t shared_address(const void* shared) {
  return static_cast<std::uint32_t>(__cvta_generic_to_shared(shared));
}

// One thread of the block calls this.
WARPFOLD_DEVICE void open_mailbox(std::uint64_t* mailbox) {
  asm volatile("mbarrier.init.shared.b64 [%0], 1;" ::"r"(shared_address(mailbox)) : "memory");
  asm volatile("fence.mbarrier_init.release.cluster;" ::: "memory");
}

// Every thread calls both of these in turn. After them, every block's mailboxes are open.
WARPFOLD_DEVICE void arrive_in_cluster() { asm volatile("barrier.cluster.arrive.relaxed;" ::: "memory"); }
WARPFOLD_DEVICE void wait_for_cluster() { asm volatile("barrier.cluster.wait;" ::: "memory"); }

// One thread of the block says how many bytes the mailbox's next round has. Some may have arrived already.
WARPFOLD_DEVICE void expect_bytes(std::uint64_t* mailbox, int bytes) {
  asm volatile("mbarrier.arrive.expect_tx.shared.b64 _, [%0], %1;" ::"r"(shared_address(mailbox)), "r"(bytes)
               : "memory");
}

// `slot` and `mailbox` are this block's, and stand for the same places in block `rank`.
template <class T>
WARPFOLD_DEVICE void send(int rank, T* slot, std::uint64_t* mailbox, T value) {
  const auto in_block = [&](const void* own) {
    std::uint32_t other;
    asm("mapa.shared::cluster.u32 %0, %1, %2;" : "=r"(other) : "r"(shared_address(own)), "r"(rank));
    return other;
  };
  if constexpr (sizeof(T) == 4) {
    asm volatile(
        "st.async.shared::cluster.mbarrier::complete_tx::bytes.b32 [%0], %1, [%2];" ::"r"(in_block(slot)),
        "r"(bit_cast<std::uint32_t>(value)), "r"(in_block(mailbox))
        : "memory");
  } else {
    asm volatile(
        "st.async.shared::cluster.mbarrier::complete_tx::bytes.b64 [%0], %1, [%2];" ::"r"(in_block(slot)),
        "l"(bit_cast<std::uint64_t>(value)), "r"(in_block(mailbox))
        : "memory");
  }
}

// Waits for all the bytes of a round. Rounds count from 0, and no thread may be two behind.
WARPFOLD_DEVICE void wait_for_bytes(std::uint64_t* mailbox, unsigned round) {
  for (int is_done = 0; is_done == 0;) {
    asm volatile("{ .reg .pred p; mbarrier.try_wait.parity.shared.b64 p, [%1], %2; selp.s32 %0, 1, 0, p; }"
                 : "=r"(is_done)
                 : "r"(shared_address(mailbox)), "r"(round % 2)
                 : "memory");
  }
}

// NOLINTEND(misc-const-correctness)
#else

// No such kernel is launched in clusters.
WARPFOLD_DEVICE void open_mailbox(std::uint64_t* /*mailbox*/) {}
WARPFOLD_DEVICE void arrive_in_cluster() {}
WARPFOLD_DEVICE void wait_for_cluster() {}
WARPFOLD_DEVICE void expect_bytes(std::uint64_t* /*mailbox*/, int /*bytes*/) {}
template <class T>
WARPFOLD_DEVICE void send(int /*rank*/, T* /*slot*/, std::uint64_t* /*mailbox*/, T /*value*/) {}
WARPFOLD_DEVICE void wait_for_bytes(std::uint64_t* /*mailbox*/, unsigned /*round*/) {}

#endif

}  // namespace warpfold::detail::ptx
