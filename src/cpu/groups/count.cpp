// Counts need no sort. Each thread counts its labels in a table of its own, and the tables are then added.
#include "cpu/groups/count.hpp"

#include "cpu/backend.hpp"
#include "cpu/runtime/float_environment.hpp"
#include "cpu/runtime/thread_budget.hpp"

namespace warpfold::detail::cpu {
namespace {

void count_in_output(const count_plan& plan, const label_reader& labels) {
  auto* const counts = static_cast<std::int64_t*>(plan.counts.data);
  const std::int64_t stride = plan.counts.stride;
  const auto groups = static_cast<std::uint64_t>(plan.labels.group_count);
  for (std::int64_t i = 0; i < plan.labels.group_count; ++i) counts[i * stride] = 0;
  std::int64_t left_out = 0;
  increment_counters(labels, 0, plan.labels.length(),
                     [=, spare = &left_out](std::int64_t label, std::int64_t /*i*/) {
                       return static_cast<std::uint64_t>(label) < groups ? counts + label * stride : spare;
                     });
}

}  // namespace

void count(const count_plan& plan) {
  const default_float_environment environment;
  const label_reader labels(plan.labels, active_target());
  const std::int64_t length = plan.labels.length();
  const std::int64_t groups = plan.labels.group_count;
  const std::int64_t pitch = round_up<std::int64_t>(groups + 1, cache_line_bytes / 8);
  // A table must not cost more to clear and add than its labels to count.
  const int threads = static_cast<int>(std::min<std::int64_t>(useful_threads(length, 4), length / pitch));
  if (threads == 0 || (threads == 1 && groups >= tuning::max_copied_counters))
    return count_in_output(plan, labels);

  auto* const tables =
      reinterpret_cast<std::int64_t*>(thread_scratch(threads * pitch * 8, scratch_use::groups));
  const std::int64_t chunk = ceil_div<std::int64_t>(length, threads);
  parallel_for(threads, threads, [&](std::int64_t task, int /*thread*/) {
    count_keys(
        labels, task * chunk, std::min((task + 1) * chunk, length),
        [groups](std::int64_t label) { return std::min<std::uint64_t>(label, groups); },
        std::span(tables + task * pitch, groups + 1));
  });
  const std::int64_t each = ceil_div<std::int64_t>(groups, threads);
  parallel_for(threads, useful_threads(threads * pitch, 8), [&](std::int64_t task, int /*thread*/) {
    for (std::int64_t group = task * each; group < std::min((task + 1) * each, groups); ++group) {
      std::int64_t total = 0;
      for (int table = 0; table < threads; ++table) total += tables[table * pitch + group];
      plan.counts.set(group, total);
    }
  });
}

}  // namespace warpfold::detail::cpu
