#include "cpu/groups/groups.hpp"

#include <algorithm>

#include "cpu/backend.hpp"
#include "cpu/groups/sort.hpp"
#include "cpu/runtime/huge_pages.hpp"
#include "cpu/runtime/thread_budget.hpp"

namespace warpfold::detail::cpu {
namespace {

// Calls `visit(first, end)` for parts of `count` items, on as many threads as `values` values repay.
template <class Visit>
void in_parallel(std::int64_t count, std::int64_t values, const Visit& visit) {
  const int threads = useful_threads(values, 4);
  const std::int64_t each = ceil_div<std::int64_t>(count, threads);
  parallel_for(threads, threads, [&](std::int64_t task, int /*thread*/) {
    visit(std::min(task * each, count), std::min((task + 1) * each, count));
  });
}

}  // namespace

void prepare_group_output(const reduction_plan& plan) {
  if (!plan.labels && !plan.order.exists()) return;
  const auto& [kept, reduced] = plan.shape;
  const std::int64_t width = index_count(kept);
  const bool rows_are_contiguous = width == 1 || (kept.size() == 1 && kept[0].stride.output == 1);
  if (!rows_are_contiguous || reduced.back().stride.output != width) return;
  const std::int64_t groups = plan.labels ? plan.labels->group_count : plan.segments.value().count;
  const std::int64_t bytes = groups * width * size_of(plan.results.type);
  if (bytes >= tuning::fresh_output_bytes) ask_for_huge_pages(plan.results.output, bytes);
}

void reduce_by_labels(const reduction_plan& plan, const target& simd, reduce_function* reduce_sorted) {
  const label_plan& labels = plan.labels.value();
  // Single values move with their labels, which spares reading them later at scattered positions.
  const bool needs_positions = index_count(plan.shape.kept) > 1 || gives_indices(plan.results.op);
  const payload words =
      (needs_positions ? std::nullopt : payload::operands_of(plan, simd)).value_or(payload(labels));
  label_sort sort(labels, words, simd);
  // No range after the first may run out of memory, since results have been written by then.
  if (sort.capacity() < labels.group_count)
    thread_scratch(
        most_scratch_for(index_count(plan.shape.kept) * labels.length() * size_of(plan.input_type)));

  reduction_plan sorted = plan;
  sorted.labels.reset();
  words.substitute(sort.words(), sorted);
  const offset_set step = plan.shape.reduced.back().stride * size_of(plan.results.type);
  for (std::int64_t first = 0; first < labels.group_count; first += sort.capacity()) {
    const std::int64_t count = std::min(sort.capacity(), labels.group_count - first);
    sort.run(first, count);
    sorted.segments = segment_offsets{.data = sort.offsets(), .count = count, .wide = true};
    sorted.results.output = static_cast<std::byte*>(plan.results.output) + first * step.output;
    sorted.results.second_output =
        static_cast<std::byte*>(plan.results.second_output) + first * step.second_output;
    reduce_sorted(sorted, simd);
  }
}

void indices_to_positions(const reduction_plan& plan) {
  const segment_offsets& offsets = plan.segments.value();
  const destination& results = plan.results;
  const std::int64_t none = results.has_empty ? static_cast<std::int64_t>(results.empty.word) : -1;
  const std::int64_t step = plan.shape.reduced.back().stride.output;
  per_axis<copy_axis> kept;
  for (const axis& each : plan.shape.kept) kept.push_back({each.extent, 0, each.stride.output});
  in_parallel(offsets.count, offsets.count * index_count(plan.shape.kept),
              [&](std::int64_t first, std::int64_t end) {
                for (std::int64_t group = first; group < end; ++group) {
                  for_each_offset({kept.begin(), kept.end()}, offsets[group], group * step,
                                  [&](std::int64_t start, std::int64_t at) {
                                    std::int64_t& index = static_cast<std::int64_t*>(results.output)[at];
                                    index = index < 0 ? none : plan.order[start + index];
                                  });
                }
              });
}

void group(const group_plan& plan) {
  const label_plan& labels = plan.labels;
  const payload positions(labels);
  label_sort sort(labels, positions, active_target());
  std::int64_t kept = 0;
  plan.offsets.set(0, 0);
  for (std::int64_t first = 0; first < labels.group_count; first += sort.capacity()) {
    const std::int64_t count = std::min(sort.capacity(), labels.group_count - first);
    sort.run(first, count);
    const std::int64_t* offsets = sort.offsets();
    in_parallel(count, count, [&](std::int64_t begin, std::int64_t end) {
      for (std::int64_t i = begin; i < end; ++i) {
        plan.offsets.set(first + i + 1, kept + offsets[i + 1]);
        if (plan.counts.exists()) plan.counts.set(first + i, offsets[i + 1] - offsets[i]);
      }
    });
    in_parallel(offsets[count], offsets[count], [&](std::int64_t begin, std::int64_t end) {
      const index_array from = positions.as_order(sort.words());
      const index_output to = plan.order;
      for (std::int64_t i = begin, shift = kept; i < end; ++i) to.set(shift + i, from[i]);
    });
    kept += offsets[count];
  }
  if (kept == labels.length()) return;
  label_reader(labels, active_target())
      .for_each_block(0, labels.length(),
                      [&](const std::int64_t* block, std::int64_t first, std::int64_t count) {
                        for (std::int64_t i = 0; i < count; ++i) {
                          if (block[i] < 0 || block[i] >= labels.group_count)
                            plan.order.set(kept++, first + i);
                        }
                      });
}

}  // namespace warpfold::detail::cpu
