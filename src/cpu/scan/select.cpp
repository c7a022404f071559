// Stable compaction in one pass. A task lists the places that it keeps, learns from the task before it where
// its results start, and stores them.
#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <span>
#include <utility>

#include "cpu/backend.hpp"
#include "cpu/copy/subarrays.hpp"
#include "cpu/runtime/ordered_section.hpp"
#include "cpu/runtime/scratch.hpp"
#include "cpu/runtime/thread_budget.hpp"
#include "cpu/scan/restarts.hpp"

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

// A bit for each of 64 bytes, set unless the byte is 0.
std::uint64_t true_bits(const std::uint8_t* bytes) {
  constexpr std::uint64_t low_bits = 0x7f7f7f7f7f7f7f7f;
  std::uint64_t bits = 0;
  for (int i = 0; i < 64; i += 8) {
    std::uint64_t word = 0;
    std::memcpy(&word, bytes + i, sizeof(word));
    const std::uint64_t top_bits = (((word & low_bits) + low_bits) | word) & ~low_bits;
    bits |= top_bits * 0x0002040810204081 >> 56 << i;  // The product gathers them in its top byte.
  }
  return bits;
}

int find_true(const select_plan& plan, int64_t first, int count, short_index* places) {
  const int64_t stride = plan.shape.reduced.back().stride.mask;
  const bool by_words = stride == 1 && std::endian::native == std::endian::little;
  int found = 0;
  for_each_row({plan.shape.reduced, first, count}, [&](const offset_set& at, int begin, int end) {
    const std::uint8_t* mask = plan.mask + at.mask;
    int i = begin;
    for (; by_words && i + 64 <= end; i += 64) {
      for (std::uint64_t bits = true_bits(mask + (i - begin)); bits != 0; bits &= bits - 1)
        places[found++] = static_cast<short_index>(i + std::countr_zero(bits));
    }
    for (; i < end; ++i) {
      places[found] = static_cast<short_index>(i);
      found += mask[(i - begin) * stride] != 0 ? 1 : 0;
    }
  });
  return found;
}

template <int Bytes>
void copy_kept(const select_plan& plan, const kept_places& kept) {
  const auto* input = static_cast<const std::byte*>(plan.input);
  auto* output = static_cast<std::byte*>(plan.target.output);
  const int64_t from_stride = plan.shape.reduced.back().stride.input;
  const int64_t to_stride = plan.target.stride;
  int64_t to = kept.destination * to_stride;
  auto place = kept.places.begin();
  const auto places_end = kept.places.end();
  const index_range range{plan.shape.reduced, kept.first, kept.places.back() + 1};
  for_each_row(range, [&](const offset_set& at, int begin, int end) {
    for (; place != places_end && *place < end; ++place, to += to_stride)
      std::memcpy(output + to * Bytes, input + (at.input + (*place - begin) * from_stride) * Bytes, Bytes);
  });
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
void run_offsets(const run_offsets_plan& plan) {
  const selection_target& to = plan.target;
  const dtype type = to.element_bytes == 8 ? dtype::int64 : dtype::int32;
  const auto store = [&](int64_t index, int64_t offset) {
    store_as(type, to.output, index * to.stride, offset);
  };
  const auto find = [&](int64_t first, int count, short_index* places) {
    return find_key_changes(plan.keys, first, count, places);
  };
  const auto emit = [&](const kept_places& kept) {
    for (int64_t index = kept.destination; const short_index place : kept.places)
      store(index++, kept.first + place);
  };
  const int64_t runs = plan.length == 0 ? 0 : compact(plan.length - 1, to, 1, find, emit);
  if (to.capacity > 0) store(0, 0);
  if (to.capacity > runs) store(runs, plan.length);
  *to.count = runs;
}

}  // namespace warpfold::detail::cpu
