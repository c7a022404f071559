// What a rung is given, and every rung in C++.
#pragma once

#include <cstddef>
#include <cstdint>

#ifdef __HIP__
using cudaStream_t = struct ihipStream_t*;
#else
using cudaStream_t = struct CUstream_st*;
#endif

namespace ladder {

// A rung on a GPU puts its work on `stream`, and need not wait. One on the CPU uses the first three members.
struct job {
  const float* values;       // Aligned to 16 bytes.
  std::int64_t count;        // At least 1.
  float* result;             // One value for a sum, `count` for a scan. It may hold anything beforehand.
  float* scratch = nullptr;  // `scratch_bytes(count)` of anything.
  int multiprocessors = 0;
  cudaStream_t stream = nullptr;
  const std::int64_t* offsets =
      nullptr;  // For a segmented scan: where each segment starts, and then `count`.
  std::int64_t segments = 0;
};

// Enough for the block totals of every pass of any rung.
constexpr std::size_t scratch_bytes(std::int64_t count) {
  return static_cast<std::size_t>(count / 64) * sizeof(float) + (1 << 20);
}

void sum_plain_add(const job& work);  // Wrong, on purpose.
void sum_atomic(const job& work);
void sum_modulo(const job& work);
void sum_strided(const job& work);
void sum_sequential(const job& work);
void sum_first_add(const job& work);
void sum_shuffle(const job& work);
void sum_grid_stride(const job& work);
void sum_block_atomic(const job& work);
void sum_cooperative(const job& work);
void sum_warpfold(const job& work);
void sum_exact(const job& work);
void sum_cub(const job& work);
void sum_thrust(const job& work);  // Waits. Its `result` is in the CPU's memory.
void sum_rust_atomic(const job& work);

// Exclusive prefix sums. `result` may be `values`.
void scan_sweeps(const job& work);
void scan_warpfold(const job& work);
void scan_cub(const job& work);
void scan_segmented(const job& work);

void cpu_sequential(const job& work);
void cpu_kahan(const job& work);
void cpu_simd(const job& work);
void cpu_threads(const job& work);
void cpu_exact(const job& work);

// CUB_VERSION, as the rungs were compiled.
int cub_version();

}  // namespace ladder
