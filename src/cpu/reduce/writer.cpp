#include "cpu/reduce/writer.hpp"

#include <concepts>
#include <limits>
#include <type_traits>

namespace warpfold::detail::cpu {
namespace {

// The min or max of no values is the identity of the kernel's wider type. Clamped, it is that of the
// result's.
void clamp_to(dtype type, std::int64_t* results, std::int64_t count) {
  visit_dtype(type, [&]<class T>(std::type_identity<T>) {
    if constexpr (std::integral<T> && sizeof(T) < sizeof(std::int64_t)) {
      using limits = std::numeric_limits<T>;
      for (std::int64_t i = 0; i < count; ++i)
        results[i] = clamp<std::int64_t>(results[i], limits::min(), limits::max());
    }
  });
}

}  // namespace

writer::writer(const reduction_plan& plan, const target& simd, const reduction_kernels& kernels,
               const kernel_options& options)
    : kernels_(kernels),
      options_(options),
      to_(plan.results),
      finished_type_(kernels.finished_type.value_or(is_float(to_.type) ? dtype::float64 : dtype::int64)),
      clamps_(plan.leaves_values_out() && facts(to_.op).result == result_kind::element &&
              !is_float(to_.type) && size_of(to_.type) < 8),
      output_(simd, finished_type_, to_.type) {}

void writer::write(const std::byte* columns, output_window outputs, std::byte* buffer) const {
  const std::int64_t done = finish_in_place(columns, outputs);
  columns += done * kernels_.pack_bytes;
  outputs.columns.first += done * kernels_.lanes;
  outputs.columns.count -= done * kernels_.lanes;
  if (outputs.columns.count == 0) return;

  const std::int64_t packs_per_row = kernels_.packs_for(outputs.columns.count);
  const std::int64_t packs = outputs.rows.count * packs_per_row;
  const std::int64_t pitch = packs_per_row * kernels_.lanes;
  const std::int64_t row_bytes = pitch * size_of(finished_type_);
  const std::int64_t part = part_bytes(packs);
  if (outputs.row_counts == nullptr) {
    kernels_.finish(options_, columns, packs, {buffer, buffer + part, outputs.count, outputs.counts});
  } else {
    for (std::int64_t row = 0; row < outputs.rows.count; ++row) {
      std::byte* const to = buffer + row * row_bytes;
      kernels_.finish(options_, columns + row * packs_per_row * kernels_.pack_bytes, packs_per_row,
                      {to, to + part, outputs.row_counts[row], nullptr});
    }
  }
  const auto store = [&](std::byte* results, void* output, array_choice array) {
    if (clamps_) clamp_to(to_.type, reinterpret_cast<std::int64_t*>(results), outputs.rows.count * pitch);
    const auto store_rows = [&](const std::byte* from, const index_range& rows) {
      output_.store({from, pitch, buffer + 2 * part}, outputs.origin, rows, outputs.columns, output, array);
    };
    if (outputs.row_steps == nullptr) return store_rows(results, outputs.rows);
    for (std::int64_t row = 0; row < outputs.rows.count; ++row)
      store_rows(results + row * row_bytes,
                 {outputs.rows.axes, outputs.rows.first + outputs.row_steps[row], 1});
  };
  store(buffer, to_.output, &offset_set::output);
  if (to_.second_output != nullptr) store(buffer + part, to_.second_output, &offset_set::second_output);
  if (to_.has_empty) store_empty(columns, outputs);
}

// Replaces the results of the outputs that have no values.
void writer::store_empty(const std::byte* columns, const output_window& outputs) const {
  const bool is_masked = kernels_.kept_counts != nullptr;
  for (std::int64_t row = 0; row < outputs.rows.count; ++row) {
    if (!is_masked && outputs.counts == nullptr && outputs.count_in(row) > 0) continue;
    std::int64_t pack = row * kernels_.packs_for(outputs.columns.count);
    const offset_set start =
        outputs.origin + index_range{outputs.rows.axes, outputs.rows.first + outputs.step_to(row), 1}.start();
    for (std::int64_t first = 0; first < outputs.columns.count; first += kernels_.lanes, ++pack) {
      const std::int64_t* counts =
          outputs.counts != nullptr ? outputs.counts + pack * kernels_.lanes : nullptr;
      if (is_masked) counts = kernels_.kept_counts(columns + pack * kernels_.pack_bytes);
      for (std::int64_t i = 0; i < lesser<std::int64_t>(kernels_.lanes, outputs.columns.count - first); ++i) {
        if (counts != nullptr && counts[i] != 0) continue;
        const offset_set at =
            start + index_range{outputs.columns.axes, outputs.columns.first + first + i, 1}.start();
        to_.store(at, to_.empty);
        if (to_.second_output != nullptr) store_as(to_.type, to_.second_output, at.second_output, to_.empty);
      }
    }
  }
}

// Whole packs of results that need no conversion go straight to contiguous rows of the output. Returns how
// many of each row did. Of several rows, that is all or none.
std::int64_t writer::finish_in_place(const std::byte* columns, const output_window& outputs) const {
  if (output_.converts() || to_.has_empty || outputs.counts != nullptr ||
      outputs.columns.count < kernels_.lanes || !outputs.columns.is_contiguous(&offset_set::output) ||
      (to_.second_output != nullptr && !outputs.columns.is_contiguous(&offset_set::second_output)))
    return 0;
  const std::int64_t packs = kernels_.packs_for(outputs.columns.count + 1) - 1;
  if (outputs.rows.count != 1 &&
      (packs * kernels_.lanes != outputs.columns.count || !outputs.rows.is_straight()))
    return 0;
  const offset_set start = outputs.origin + outputs.rows.start() + outputs.columns.start();
  const offset_set step = outputs.rows.axes.back().stride;
  const auto place = [bytes = size_of(to_.type)](void* output, std::int64_t offset) {
    return static_cast<std::byte*>(output) + offset * bytes;
  };
  for (std::int64_t row = 0; row < outputs.rows.count; ++row) {
    const offset_set at = start + step * outputs.step_to(row);
    kernels_.finish(options_, columns + row * packs * kernels_.pack_bytes, packs,
                    {place(to_.output, at.output), place(to_.second_output, at.second_output),
                     outputs.count_in(row), nullptr});
  }
  return packs;
}

}  // namespace warpfold::detail::cpu
