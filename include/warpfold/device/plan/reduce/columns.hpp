// The plan for reduce/columns.cuh: many long columns.
#pragma once

#include <cstdint>
#include <optional>

#include "warpfold/device/plan/partials.hpp"
#include "warpfold/device/plan/reduce/problem.hpp"

namespace warpfold::detail {

inline constexpr int column_threads = 256;
inline constexpr int min_column_chunk = 32;
inline constexpr int max_column_chunk = 256;

// Smaller elements would leave too few bytes in flight. Larger elements or states would spill.
constexpr bool fits_column_kernel(int element_bytes, int state_bytes) {
  return element_bytes >= 2 && element_bytes <= 16 && state_bytes <= 32;
}

// A block takes `columns` neighbouring columns, and `chunks` successive chunks of each.
struct column_work {
  divider<int> columns;
  divider<int> column_blocks;
  int chunks;
  int chunk_length;
  std::int64_t splits;  // The blocks of a column.
};

inline column_work divide_columns(const reduce_problem& problem, const target_gpu& gpu) {
  constexpr int cache_line = 128;
  const std::int64_t outputs = problem.outputs();
  const std::int64_t length = problem.length();
  const int state_bytes = problem.kernels.state_bytes;
  const bool is_aligned =
      problem.arrays[operand::input].is_aligned(problem.shape.reduced[0].stride.input, cache_line);

  // Long chunks make the fewest partials, but a small array needs short ones to fill the GPU.
  const std::int64_t wanted_threads = gpu.multiprocessors * gpu.tuning.column_blocks_per_sm * column_threads;
  auto chunk_length = static_cast<int>(clamp<std::int64_t>(floor_power(outputs * length / wanted_threads),
                                                           min_column_chunk, max_column_chunk));

  // Two blocks read a cache line that straddles their edge, so misaligned rows get wider blocks. Short
  // columns do too, because they leave threads over.
  const std::int64_t column_chunks = ceil_power(ceil_div<std::int64_t>(length, chunk_length));
  const auto max_columns = clamp<std::int64_t>(gpu.tuning.columns_per_block * (is_aligned ? 1 : 2),
                                               column_threads / column_chunks, column_threads);
  const std::int64_t even_columns = ceil_div(outputs, ceil_div(outputs, max_columns));
  const auto columns =
      static_cast<int>(lesser(round_up<std::int64_t>(even_columns, is_aligned ? warp_size : 8), outputs));
  const int chunks = floor_power(column_threads / columns);
  const auto splits = [&] { return ceil_div<std::int64_t>(length, chunks * chunk_length); };

  // The partials should be a small fraction of the traffic, unless they are few.
  const auto are_costly = [&] {
    return chunks * chunk_length * problem.element_bytes() <
               gpu.tuning.column_bytes_per_partial_byte * state_bytes &&
           splits() * outputs * state_bytes > gpu.tuning.negligible_partial_bytes;
  };
  while (chunk_length < max_column_chunk && splits() > 1 && are_costly()) chunk_length *= 2;
  return {divider<int>(columns), block_divider(ceil_div<std::int64_t>(outputs, columns)), chunks,
          chunk_length, splits()};
}

inline std::optional<column_work> plan_columns(const reduce_problem& problem, const target_gpu& gpu,
                                               kernel_plan& plan) {
  const layout& shape = problem.shape;
  if (shape.reduced.size() > 1 || shape.kept.empty() || !problem.is_contiguous(shape.kept.back()) ||
      shape.kept.back().extent < gpu.tuning.min_columns || problem.length() < gpu.tuning.min_column_length ||
      problem.outputs() > INT32_MAX) {
    return std::nullopt;
  }
  const column_work work = divide_columns(problem, gpu);
  if (!problem.has_room_for(work.splits)) return std::nullopt;
  plan.grid = {work.column_blocks.value() * work.splits, work.columns.value() * work.chunks};
  return work;
}

}  // namespace warpfold::detail
