// Stable compaction in one pass. A task lists the places that it keeps, learns from the task before it where
// its results start, and stores them.
#include <algorithm>
#include <array>
#include <cstring>
#include <span>
#include <utility>

#include "cpu/backend.hpp"
#include "cpu/copy/subarrays.hpp"
#include "cpu/runtime/ordered_section.hpp"
#include "cpu/runtime/scratch.hpp"
#include "cpu/runtime/thread_budget.hpp"
#include "cpu/scan/restarts.hpp"
#include "cpu/scan/true_places.hpp"

namespace warpfold::detail::cpu {
namespace {

using std::int64_t;

// The places that one task keeps, and the index in the output of the first.
struct kept_places {
  int64_t first;  // The places are relative to this index.
  std::span<const short_index> places;
  int64_t destination;
};

// `find(first, count, places)` lists the places to keep and returns how many. `emit` gets those that fit in
// the output, after `before` earlier results. Returns the number of results, whether they fit or not.
template <class Find, class Emit>
int64_t compact(int64_t length, const selection_target& to, int64_t before, const Find& find,
                const Emit& emit) {
  constexpr int64_t step = tuning::compaction_length;
  constexpr int64_t thread_bytes = step * sizeof(short_index);
  const int threads = affordable_threads(useful_threads(length, 4), thread_bytes, length);
  std::byte* scratch = thread_scratch(threads * thread_bytes);
  int64_t total = before;
  ordered_section ordered;
  parallel_for(ceil_div(length, step), threads, [&](int64_t task, int thread) {
    auto* places = reinterpret_cast<short_index*>(scratch + thread * thread_bytes);
    const int64_t first = task * step;
    const int count = find(first, static_cast<int>(std::min(step, length - first)), places);
    int64_t destination = 0;
    ordered.run(task, [&] { destination = std::exchange(total, total + count); });
    const int64_t fitting = std::min<int64_t>(count, to.capacity - destination);
    if (fitting > 0) emit(kept_places{first, {places, places + fitting}, destination});
  });
  return total;
}

// Calls `visit(at, begin, end)` for each run of `range` along the innermost axis. `begin` and `end` count
// from the range's start, and `at` has the offsets of `begin`.
template <class Visit>
void for_each_row(const index_range& range, const Visit& visit) {
  const axis_span outer = range.axes.size() > 1 ? range.axes.first(range.axes.size() - 1) : unit_axis;
  const axis& inner = range.axes.back();
  int64_t row = range.first / inner.extent;
  int64_t column = range.first % inner.extent;
  for (int64_t done = 0; done < range.count;) {
    offset_set at = index_range{outer, row, 1}.start();
    for (int64_t i = row % outer.back().extent; i < outer.back().extent && done < range.count; ++i, ++row) {
      const int64_t end = std::min(done + inner.extent - column, range.count);
      visit(at + inner.stride * column, static_cast<int>(done), static_cast<int>(end));
      at = at + outer.back().stride;
      done = end;
      column = 0;
    }
  }
}

int find_true(const select_plan& plan, int64_t first, int count, short_index* places) {
  const int64_t stride = plan.shape.reduced.back().stride.mask;
  int found = 0;
  for_each_row({plan.shape.reduced, first, count}, [&](const offset_set& at, int begin, int end) {
    found += list_true_places(plan.mask + at.mask, stride, end - begin, begin, places + found);
  });
  return found;
}

// Places go a group at a time while a whole group lies in the row. One with no gap is a single copy.
template <int Bytes>
void copy_kept(const select_plan& plan, const kept_places& kept) {
  constexpr int group = 32;
  const int64_t from_step = plan.shape.reduced.back().stride.input * Bytes;
  const int64_t to_step = plan.target.stride * Bytes;
  const bool contiguous = from_step == Bytes && to_step == Bytes;
  const index_range range{plan.shape.reduced, kept.first, kept.places.back() + 1};
  std::span<const short_index> left = kept.places;
  for_each_row(range, [&](const offset_set& at, int begin, int end) {
    const auto* row = static_cast<const std::byte*>(plan.input) + at.input * Bytes;
    auto* to = static_cast<std::byte*>(plan.target.output) +
               (kept.destination + std::ssize(kept.places) - std::ssize(left)) * to_step;
    std::span<const short_index> places = left;  // Stores cannot alias a local copy.
    for (; contiguous && places.size() >= group && places[group - 1] < end;
         places = places.subspan(group), to += int64_t{group} * Bytes) {
      const auto source = [&](int i) { return row + (int64_t{places[i]} - begin) * Bytes; };
      if (places[group - 1] - places[0] == group - 1) {
        std::memcpy(to, source(0), std::size_t{group} * Bytes);
      } else {
        for (int64_t i = 0; i < group; ++i) std::memcpy(to + i * Bytes, source(i), Bytes);
      }
    }
    for (; !places.empty() && places[0] < end; places = places.subspan(1), to += to_step)
      std::memcpy(to, row + (places[0] - begin) * from_step, Bytes);
    left = places;
  });
}

template <class Offset>
void store_offsets(const selection_target& to, const kept_places kept) {
  const int64_t stride = to.stride;
  Offset* offsets = static_cast<Offset*>(to.output) + kept.destination * stride;
  for (int64_t i = 0; i < std::ssize(kept.places); ++i)
    offsets[i * stride] = static_cast<Offset>(kept.first + kept.places[i]);
}

}  // namespace

void select(const select_plan& plan) {
  constexpr std::array copies = {copy_kept<1>, copy_kept<2>, copy_kept<4>, copy_kept<8>};
  const auto copy = copies[log2_of(plan.target.element_bytes)];
  *plan.target.count = compact(
      index_count(plan.shape.reduced), plan.target, 0,
      [&](int64_t first, int count, short_index* places) { return find_true(plan, first, count, places); },
      [&](const kept_places& kept) { copy(plan, kept); });
}

// The offsets are 0, each change of key, and the length unless that is 0.
void run_offsets(const run_offsets_plan& plan, const target& simd) {
  const selection_target& to = plan.target;
  const auto emit = [&](const kept_places& kept) {
    (to.element_bytes == 8 ? store_offsets<int64_t> : store_offsets<std::int32_t>)(to, kept);
  };
  const auto find = [&](int64_t first, int count, short_index* places) {
    return find_key_changes(simd, plan.keys, first, count, places);
  };
  const int64_t runs = plan.length == 0 ? 0 : compact(plan.length - 1, to, 1, find, emit);
  constexpr short_index start[] = {0};
  if (to.capacity > 0) emit({0, start, 0});
  if (to.capacity > runs) emit({plan.length, start, runs});
  *to.count = runs;
}

}  // namespace warpfold::detail::cpu
