#include "cpu/scan/restarts.hpp"

#include <algorithm>
#include <ranges>

#include "cpu/scan/true_places.hpp"

namespace warpfold::detail::cpu {
namespace {

using std::int64_t;

// The number of the first offset above `index`, which is under the length.
int64_t offset_after(const segment_offsets& offsets, int64_t index) {
  return *std::ranges::partition_point(std::views::iota(int64_t{0}, offsets.count),
                                       [&](int64_t number) { return offsets[number] <= index; });
}

}  // namespace

int find_key_changes(const target& simd, const key_array& keys, int64_t first, int count,
                     short_index* found) {
  int changes = 0;
  for (int done = 0; done < count; done += max_compared_keys) {
    const int length = std::min(max_compared_keys, count - done);
    std::uint8_t differs[max_compared_keys];
    simd.compare_keys(keys, first + done, length, differs);
    changes += list_true_places(differs, 1, length, done + 1, found + changes);
  }
  return changes;
}

int64_t last_restart(const scan_plan& plan, int64_t first, int64_t last) {
  if (plan.segments) {
    last = (*plan.segments)[offset_after(*plan.segments, last) - 1];
  } else if (plan.keys.exists()) {
    for (const std::uint64_t key = plan.keys[last]; last > first && plan.keys[last - 1] == key;) --last;
  } else {
    return 0;
  }
  return last > first ? last : 0;
}

restart_cursor::restart_cursor(const scan_plan& plan, const target& simd, int64_t first)
    : plan_(plan), simd_(simd), next_offset_(plan.segments ? offset_after(*plan.segments, first) : 0) {}

int restart_cursor::find(int64_t first, int count, short_index* found) {
  if (plan_.keys.exists()) {
    const int64_t keys_left = plan_.shape.reduced[0].extent - 1 - first;
    return find_key_changes(simd_, plan_.keys, first, static_cast<int>(std::min<int64_t>(count, keys_left)),
                            found);
  }
  if (!plan_.segments) return 0;
  const segment_offsets& offsets = *plan_.segments;
  int restarts = 0;
  for (int64_t before = 0; next_offset_ <= offsets.count; ++next_offset_) {
    const int64_t i = offsets[next_offset_] - first;
    if (i > count) break;
    found[restarts] = static_cast<short_index>(i);
    restarts += i != before ? 1 : 0;  // An empty segment adds no entry.
    before = i;
  }
  return restarts;
}

}  // namespace warpfold::detail::cpu
