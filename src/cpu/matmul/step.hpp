// What the driver of a matrix product asks of a kernel.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

namespace warpfold::detail::cpu {

// The rows whose chains a kernel holds in registers, for one strip of columns at a time.
inline constexpr int matmul_panel_rows = 6;

// Advances the chains of a panel of rows by `depth` products, all within one run. Every array has the type of
// the arithmetic, and pitches count elements.
struct matmul_step {
  const void* a;  // Each row is contiguous.
  std::int64_t a_pitch;
  const void* b;  // Each row of a strip is contiguous.
  std::int64_t b_pitch;
  std::int64_t strip_pitch;
  std::int64_t strips;
  std::int64_t depth;

  // The remaining arrays are row-major matrices with this pitch.
  std::int64_t pitch;
  const void* chains;                // What the chains continue from. Null means 0.
  const std::byte* const* subtrees;  // These are added in turn to the finished chains.
  int subtree_count;
  void* sums;
  bool is_last;  // Then zeros become positive, and NaNs canonical.
};

struct matmul_kernels {
  std::int64_t strip_columns;
  std::array<void (*)(const matmul_step&), matmul_panel_rows> for_rows;  // Element i takes i + 1 rows.
};

}  // namespace warpfold::detail::cpu
