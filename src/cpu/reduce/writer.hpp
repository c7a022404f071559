// Finishes final states and stores the results, whatever the output's type and strides.
#pragma once

#include <cstddef>
#include <cstdint>

#include "cpu/copy/scatter.hpp"
#include "cpu/copy/subarrays.hpp"
#include "cpu/kernels.hpp"

namespace warpfold::detail::cpu {

// Outputs whose states lie in column packs. Each row starts a new pack.
struct output_window {
  offset_set origin;
  index_range rows;
  index_range columns;
  std::int64_t count;                        // The number of values that each output reduced.
  const std::int64_t* counts = nullptr;      // If set, it replaces `count` with one for each lane.
  const std::int64_t* row_counts = nullptr;  // Or this does, with one for each row.
  // If set, the rows are not consecutive, and this has the distance of each from `rows.first`. They then have
  // one axis and `row_counts`.
  const std::int64_t* row_steps = nullptr;

  [[nodiscard]] std::int64_t step_to(std::int64_t row) const {
    return row_steps != nullptr ? row_steps[row] : row;
  }
  [[nodiscard]] std::int64_t count_in(std::int64_t row) const {
    return row_counts != nullptr ? row_counts[row] : count;
  }
};

class writer {
 public:
  writer(const reduction_plan& plan, const target& simd, const reduction_kernels& kernels,
         const kernel_options& options);

  // The buffer that `write` needs for up to `packs` packs, in whole cache lines.
  [[nodiscard]] std::int64_t buffer_bytes(std::int64_t packs) const { return 3 * part_bytes(packs); }

  void write(const std::byte* columns, output_window outputs, std::byte* buffer) const;

 private:
  // The buffer has a part for each of two results, and one in which to convert them.
  [[nodiscard]] std::int64_t part_bytes(std::int64_t packs) const {
    const std::int64_t results = greater<std::int64_t>(packs * kernels_.lanes, conversion_step);
    return round_up(results * size_of(finished_type_), widest_vector_bytes);
  }
  [[nodiscard]] std::int64_t finish_in_place(const std::byte* columns, const output_window& outputs) const;
  void store_empty(const std::byte* columns, const output_window& outputs) const;

  const reduction_kernels& kernels_;
  kernel_options options_;
  destination to_;
  dtype finished_type_;
  bool clamps_;
  scatterer output_;
};

}  // namespace warpfold::detail::cpu
