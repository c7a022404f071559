// Counts need no sort. Each thread counts its labels in a table of its own, and the tables are then added.
#include <algorithm>

#include "cpu/backend.hpp"
#include "cpu/groups/labels.hpp"
#include "cpu/runtime/float_environment.hpp"
#include "cpu/runtime/thread_budget.hpp"

namespace warpfold::detail::cpu {
namespace {

void count_in_output(const count_plan& plan, const label_reader& labels) {
  auto* const counts = static_cast<std::int64_t*>(plan.counts.data);
  const std::int64_t stride = plan.counts.stride;
  const std::int64_t groups = plan.labels.group_count;
  for (std::int64_t i = 0; i < groups; ++i) counts[i * stride] = 0;
  labels.for_each_block(0, plan.labels.length(),
                        [=](const std::int64_t* block, std::int64_t /*first*/, std::int64_t length) {
                          for (std::int64_t i = 0; i < length; ++i) {
                            if (block[i] >= 0 && block[i] < groups) ++counts[block[i] * stride];
                          }
                        });
}

}  // namespace

void count(const count_plan& plan) {
  const default_float_environment environment;
  const label_reader labels(plan.labels, active_target());
  const std::int64_t length = plan.labels.length();
  const group_range groups{0, plan.labels.group_count};
  // Equal labels in a row would each wait for the increment before, so few groups have several counters each.
  const std::int64_t copies = groups.count <= tuning::max_copied_counters ? tuning::counter_copies : 1;
  const std::int64_t pitch = round_up<std::int64_t>((groups.count + 1) * copies, cache_line_bytes / 8);
  // A table must not cost more to clear and add than its labels to count.
  const int threads = static_cast<int>(std::min<std::int64_t>(useful_threads(length, 4), length / pitch));
  if (threads == 0 || (threads == 1 && copies == 1)) return count_in_output(plan, labels);

  auto* const tables =
      reinterpret_cast<std::int64_t*>(thread_scratch(threads * pitch * 8, scratch_use::sorting));
  const std::int64_t chunk = ceil_div<std::int64_t>(length, threads);
  parallel_for(threads, threads, [&](std::int64_t task, int /*thread*/) {
    std::int64_t* const table = tables + task * pitch;
    std::fill_n(table, pitch, 0);
    labels.for_each_block(task * chunk, std::min((task + 1) * chunk, length),
                          [=](const std::int64_t* block, std::int64_t /*first*/, std::int64_t size) {
                            for (std::int64_t i = 0; i < size; ++i)
                              ++table[groups.place_of(block[i]) * copies + (i & (copies - 1))];
                          });
  });
  const std::int64_t each = ceil_div<std::int64_t>(groups.count, threads);
  parallel_for(threads, useful_threads(threads * pitch, 8), [&](std::int64_t task, int /*thread*/) {
    for (std::int64_t group = task * each; group < std::min((task + 1) * each, groups.count); ++group) {
      std::int64_t total = 0;
      for (int table = 0; table < threads; ++table) {
        for (std::int64_t copy = 0; copy < copies; ++copy)
          total += tables[table * pitch + group * copies + copy];
      }
      plan.counts.set(group, total);
    }
  });
}

}  // namespace warpfold::detail::cpu
