// What every planner returns: the kind of kernel, its grid and its workspace. This folder is plain C++, so
// plans are made and tested without a GPU.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "warpfold/core/divider.hpp"
#include "warpfold/core/error.hpp"
#include "warpfold/core/layout.hpp"
#include "warpfold/core/warp_size.hpp"
#include "warpfold/device/plan/tuning.hpp"
#include "warpfold/device/plan/workspace_layout.hpp"

namespace warpfold::detail {

enum class kernel_kind : std::uint8_t {
  reduce_rows,
  reduce_columns,
  reduce_packed_columns,
  reduce_column_extremes,
  reduce_values,
  reduce_vectors,
  reduce_tiles,
  reduce_transposed,
  reduce_segment_tiles,
  reduce_segment_columns,
  sum_segment_vectors,
  scan_rows,
  scan_rows_single_wave,
  scan_strided,
  scan_staged,
  scan_by_offsets,
  scan_by_keys,
  select,
  exact_table,
  exact_interval,
  exact_groups,
  count_labels,
  sort_labels,
  held_rows,
  plain_rows,
  streamed_rows,
  matmul_tiny_tiles,
  matmul_few_rows,
  matmul_small_tiles,
  matmul_large_tiles,
};

constexpr std::string_view kernel_name(kernel_kind kind) {
  switch (kind) {
    case kernel_kind::reduce_rows: return "reduce_rows";
    case kernel_kind::reduce_columns: return "reduce_columns";
    case kernel_kind::reduce_packed_columns: return "reduce_packed_columns";
    case kernel_kind::reduce_column_extremes: return "reduce_column_extremes";
    case kernel_kind::reduce_values: return "reduce_values";
    case kernel_kind::reduce_vectors: return "reduce_vectors";
    case kernel_kind::reduce_tiles: return "reduce_tiles";
    case kernel_kind::reduce_transposed: return "reduce_transposed";
    case kernel_kind::reduce_segment_tiles: return "reduce_segment_tiles";
    case kernel_kind::reduce_segment_columns: return "reduce_segment_columns";
    case kernel_kind::sum_segment_vectors: return "sum_segment_vectors";
    case kernel_kind::scan_rows: return "scan_rows";
    case kernel_kind::scan_rows_single_wave: return "scan_rows_single_wave";
    case kernel_kind::scan_strided: return "scan_strided";
    case kernel_kind::scan_staged: return "scan_staged";
    case kernel_kind::scan_by_offsets: return "scan_by_offsets";
    case kernel_kind::scan_by_keys: return "scan_by_keys";
    case kernel_kind::select: return "select";
    case kernel_kind::exact_table: return "exact_table";
    case kernel_kind::exact_interval: return "exact_interval";
    case kernel_kind::exact_groups: return "exact_groups";
    case kernel_kind::count_labels: return "count_labels";
    case kernel_kind::sort_labels: return "sort_labels";
    case kernel_kind::held_rows: return "held_rows";
    case kernel_kind::plain_rows: return "plain_rows";
    case kernel_kind::streamed_rows: return "streamed_rows";
    case kernel_kind::matmul_tiny_tiles: return "matmul_tiny_tiles";
    case kernel_kind::matmul_few_rows: return "matmul_few_rows";
    case kernel_kind::matmul_small_tiles: return "matmul_small_tiles";
    case kernel_kind::matmul_large_tiles: return "matmul_large_tiles";
  }
  return "unknown";
}

// The kinds that are compiled for a call, with one bit for each. A planner chooses only among them.
using kernel_set = std::uint32_t;

template <kernel_kind... Kinds>
inline constexpr kernel_set kernels_of = ((kernel_set{1} << static_cast<int>(Kinds)) | ... | 0);

constexpr bool contains(kernel_set kinds, kernel_kind kind) {
  return (kinds >> static_cast<int>(kind) & 1) != 0;
}

inline void require_compiled(kernel_set kinds, kernel_kind kind) {
  if (!contains(kinds, kind))
    fail(status::internal_error, "the plan needs ", kernel_name(kind), ", which is not compiled");
}

// The dynamic shared memory that a kernel gets without opting in to more. The last KiB of the 48 is left for
// its static arrays.
inline constexpr int max_shared_bytes = 47 << 10;

// The same with the opt-in, on every supported GPU. The static arrays get 3 KiB of the 64.
inline constexpr int max_opt_in_shared_bytes = 61 << 10;

struct grid_shape {
  std::int64_t blocks = 0;
  int threads = 0;
  int shared_bytes = 0;  // Dynamic.
  int cluster_blocks = 1;
};

inline void require_launchable(const grid_shape& grid) {
  if (grid.blocks <= INT32_MAX) return;
  fail(status::invalid_argument, "input needs ", grid.blocks,
       " blocks, more than a GPU can launch; split the call");
}

// For kernels that give each thread one item.
inline grid_shape thread_for_each(std::int64_t items, int threads = 256) {
  return {ceil_div<std::int64_t>(items, threads), threads};
}

// Divides a block's index by one factor of the grid. A factor that does not fit makes a grid that the launch
// refuses.
inline divider<int> block_divider(std::int64_t count) {
  return divider<int>(static_cast<int>(lesser<std::int64_t>(count, INT32_MAX)));
}

struct kernel_plan {
  kernel_kind kind = {};
  grid_shape grid;  // Of the kernel that reads the input. Small ones may run before and after it.
  workspace_layout workspace;
};

// Such as "reduce_rows, 64 blocks of 256 threads, 0 bytes of shared memory, 1023 bytes of workspace; kept (),
// reduced (1048576:1)".
inline std::string to_string(const kernel_plan& plan, const layout& shape) {
  const int cluster = plan.grid.cluster_blocks;
  return std::string(kernel_name(plan.kind)) + ", " + std::to_string(plan.grid.blocks) + " blocks of " +
         std::to_string(plan.grid.threads) + " threads" +
         (cluster > 1 ? " in clusters of " + std::to_string(cluster) : "") + ", " +
         std::to_string(plan.grid.shared_bytes) + " bytes of shared memory, " +
         std::to_string(plan.workspace.caller_bytes()) + " bytes of workspace; " + to_string(shape);
}

}  // namespace warpfold::detail
