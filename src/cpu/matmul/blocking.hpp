// How a matrix product is cut into blocks. None of this changes a result.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>

#include "cpu/kernels.hpp"
#include "cpu/matmul/step.hpp"
#include "cpu/runtime/thread_budget.hpp"
#include "warpfold/core/matmul.hpp"

namespace warpfold::detail::cpu {

// A thread takes a block of outputs, and walks along the inner axis by `depth` at a time.
struct matmul_blocking {
  std::int64_t rows;     // A multiple of a panel's.
  std::int64_t columns;  // A multiple of a strip's.
  std::int64_t depth;    // A power of two.
  int threads;
  bool reuses_b;  // Whether enough rows meet each value of b to repay packing it.

  // The rows of a that are packed at once: whole panels, and whole cache lines if a is transposed.
  [[nodiscard]] std::int64_t band_rows() const { return lesser<std::int64_t>(rows, 8 * matmul_panel_rows); }

  // These describe a thread's scratch, and count elements. The padding keeps rows and strips from competing
  // for a few sets of the cache.
  static constexpr std::int64_t padding = 32;
  [[nodiscard]] std::int64_t pitch() const { return columns + padding; }
  [[nodiscard]] std::int64_t a_pitch() const { return depth + padding; }
  [[nodiscard]] std::int64_t strip_pitch(std::int64_t strip) const { return depth * strip + padding; }
  [[nodiscard]] std::int64_t packed_values(std::int64_t strip) const {
    return std::max(
        {columns / strip * strip_pitch(strip), band_rows() * a_pitch(), matmul_panel_rows * pitch()});
  }
  // Three buffers of that size, the unfinished chains, and the levels of the stack.
  [[nodiscard]] std::int64_t scratch_values(std::int64_t strip, std::int64_t inner) const {
    const auto last_run = static_cast<std::uint64_t>(greater<std::int64_t>(inner - 1, 0) / matmul_run_length);
    return 3 * packed_values(strip) + (1 + static_cast<int>(std::bit_width(last_run))) * rows * pitch();
  }
};

// The size of equal parts of `extent`, as a multiple of `unit` and of at most about `most`.
inline std::int64_t even_part(std::int64_t extent, std::int64_t most, std::int64_t unit) {
  return round_up(ceil_div(extent, ceil_div(extent, most)), unit);
}

// The fewer the rows, the more of the time goes to reading b, and the more a block follows b's order in
// memory.
inline tuning::matmul_block_shape block_shape_for(const matmul_call& call) {
  const bool b_has_contiguous_rows = call.columns.stride.b == 1;
  if (call.rows.extent <= tuning::max_few_matmul_rows)
    return b_has_contiguous_rows ? tuning::widest_matmul_block : tuning::deep_matmul_block;
  return b_has_contiguous_rows && call.rows.extent <= tuning::max_wide_matmul_rows ? tuning::wide_matmul_block
                                                                                   : tuning::matmul_block;
}

inline matmul_blocking choose_blocking(const matmul_call& call, std::int64_t strip) {
  const std::int64_t rows = call.rows.extent;
  const std::int64_t columns = call.columns.extent;
  const std::int64_t batch = index_count(call.batch);
  const int bytes = call.real_bytes();

  const auto [most_bytes, depth] = block_shape_for(call);
  // The work is counted in floating point, where it cannot overflow.
  const double work = static_cast<double>(batch * columns) * static_cast<double>(call.inner.extent + 1) *
                      static_cast<double>(ceil_div(rows, tuning::matmul_rows_per_read));
  matmul_blocking blocks = {.rows = even_part(rows, tuning::matmul_block_rows, matmul_panel_rows),
                            .columns = even_part(columns, greater(most_bytes / bytes, strip), strip),
                            .depth = lesser(depth, ceil_power(call.inner.extent)),
                            .threads = useful_threads(static_cast<std::int64_t>(lesser(work, 0x1p60)), bytes),
                            .reuses_b = rows > tuning::max_few_matmul_rows};

  // Blocks shrink until every thread has a few, and its scratch is within the limit.
  const auto scratch_bytes = [&] { return blocks.scratch_values(strip, call.inner.extent) * bytes; };
  const auto tasks = [&] { return batch * ceil_div(rows, blocks.rows) * ceil_div(columns, blocks.columns); };
  const auto is_balanced = [&] { return tasks() % blocks.threads == 0 || tasks() >= 4 * blocks.threads; };
  while (!is_balanced() || scratch_bytes() * blocks.threads > scratch_budget_for(call.input_bytes())) {
    if (blocks.columns > strip && 2 * blocks.columns >= blocks.rows) {
      blocks.columns = round_up(blocks.columns / 2, strip);
    } else if (blocks.rows > 4 * matmul_panel_rows) {
      blocks.rows = round_up<std::int64_t>(blocks.rows / 2, matmul_panel_rows);
    } else {
      break;
    }
  }
  blocks.threads = affordable_threads(static_cast<int>(lesser<std::int64_t>(blocks.threads, tasks())),
                                      scratch_bytes(), call.input_bytes());
  return blocks;
}

}  // namespace warpfold::detail::cpu
