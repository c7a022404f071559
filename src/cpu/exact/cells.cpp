// The steps on exact accumulators that take one cell at a time.
#include "cpu/exact/cells.hpp"

#include <algorithm>
#include <span>

#include "cpu/backend.hpp"
#include "cpu/copy/subarrays.hpp"
#include "cpu/runtime/float_environment.hpp"
#include "cpu/runtime/thread_budget.hpp"
#include "warpfold/exact/weighted_mean.hpp"

namespace warpfold::detail::cpu {
namespace {

// Shares the cells among threads, as calls of `visit(first, end)`. A cell costs as much as `values` values
// do.
template <class Visit>
void for_each_range(std::int64_t cells, std::int64_t values, const Visit& visit) {
  const int threads = useful_threads(cells * values, sizeof(double));
  const std::int64_t each = ceil_div<std::int64_t>(cells, threads);
  parallel_for(threads, threads, [&](std::int64_t task, int /*thread*/) {
    visit(task * each, std::min((task + 1) * each, cells));
  });
}

// Calls `visit(cell, words)` for each cell. A thread's words start as zeros.
template <class Visit>
void for_each_cell(std::int64_t cells, const Visit& visit) {
  for_each_range(cells, tuning::exact_values_per_rounding, [&](std::int64_t first, std::int64_t end) {
    exact_words words{};
    for (std::int64_t cell = first; cell < end; ++cell) visit(cell, words.data());
  });
}

}  // namespace

void round_into(const std::int64_t* words, const exact::format& format, const destination& results,
                std::int64_t index, double correction) {
  std::uint64_t bits = results.empty.word;
  if (!results.has_empty || words[exact::word::count] != 0) {
    bits = format.is_weighted ? exact::round_weighted_mean(words, format, results.type)
                              : exact::round_words(words, format, {results.op, results.type, correction});
  }
  exact::store_bits(results.type, results.output, index, bits);
}

// Pages that are zero already are only read. Those of a fresh allocation then take no memory until they are
// used.
void exact_reset(const exact_state& sum) {
  constexpr std::int64_t page_words = 512;
  for (std::int64_t first = 0, count = sum.word_count(); first < count; first += page_words) {
    const std::span page(sum.words + first, std::min(page_words, count - first));
    std::int64_t any = sum.is_single() ? 1 : 0;
    for (const std::int64_t word : page) any |= word;
    if (any != 0) std::ranges::fill(page, 0);
  }
}

void exact_merge(const exact_state& sum, const exact_state& other) {
  if (sum.is_single()) return exact::merge(sum.words, other.words, sum.format());
  const exact::field to = sum.field().narrowed(other.field());
  const exact::field from = other.field().narrowed(sum.field());
  for_each_cell(to.cells, [&](std::int64_t cell, std::int64_t* words) {
    from.load(other.first_cell() + cell, words);
    to.add(sum.first_cell() + cell, words);
  });
}

void add_to_each_cell(const reduction_plan& plan) {
  const axis_span axes = plan.shape.kept.empty() ? axis_span(unit_axis) : axis_span(plan.shape.kept);
  const exact::field field = plan.field;
  const offset_set stride = axes.back().stride;
  visit_dtype(plan.input_type, [&]<class T>(std::type_identity<T>) {
    if constexpr (is_float(dtype_of<T>)) {
      for_each_range(field.cells, exact::header_words, [&](std::int64_t cell, std::int64_t end) {
        while (cell < end) {
          const std::int64_t run = std::min(end - cell, axes.back().extent - cell % axes.back().extent);
          offset_set at = index_range{axes, cell, 1}.start();
          for (std::int64_t i = 0; i < run; ++i, at = at + stride) {
            field.add_value(static_cast<std::int64_t*>(plan.results.output) + at.output,
                            static_cast<const T*>(plan.input)[at.input],
                            plan.mask == nullptr || plan.mask[at.mask] != 0, plan.skip_nan);
          }
          cell += run;
        }
      });
    }
  });
}

void exact_round(const exact_state& sum, const layout& cells, const destination& results, double correction) {
  const default_float_environment environment;
  const exact::format format = sum.format();
  const exact::field used = sum.field().narrowed(sum.field());
  const axis_span axes = cells.kept.empty() ? axis_span(unit_axis) : axis_span(cells.kept);
  for_each_cell(used.cells, [&](std::int64_t cell, std::int64_t* words) {
    const offset_set at = index_range{axes, cell, 1}.start();
    used.load(sum.first_cell() + at.input, words);
    round_into(words, format, results, at.output, correction);
  });
}

}  // namespace warpfold::detail::cpu
