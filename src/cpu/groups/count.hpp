// The counting loop that `bincount`, `histogram` and the sort share.
#pragma once

#include <algorithm>
#include <cstdint>
#include <numeric>
#include <span>

#include "cpu/groups/labels.hpp"
#include "cpu/runtime/batches.hpp"

namespace warpfold::detail::cpu {

// Adds 1 to `*counter_of(label, i)` for each position from `first` to `end`. `i` is its place in a block.
template <class CounterOf>
void increment_counters(const label_reader& labels, std::int64_t first, std::int64_t end,
                        const CounterOf& counter_of) {
  labels.for_each_block(first, end,
                        [&](const std::int64_t* block, std::int64_t /*first*/, std::int64_t length) {
                          for_each_batch(0, length, [=](auto items) {
                            prefetch(address_of(block + items.first), tuning::label_prefetch_bytes);
                            items.each([](std::int64_t* counter) { ++*counter; },
                                       items.map([&](std::int64_t i) { return counter_of(block[i], i); }));
                          });
                        });
}

// Sets `counts[k]` to the number of those positions for which `key_of(label)` is k.
template <class KeyOf>
void count_keys(const label_reader& labels, std::int64_t first, std::int64_t end, const KeyOf& key_of,
                std::span<std::int64_t> counts) {
  if (counts.size() > tuning::max_copied_counters) {
    std::ranges::fill(counts, 0);
    return increment_counters(labels, first, end, [=](std::int64_t label, std::int64_t /*i*/) {
      return counts.data() + key_of(label);
    });
  }
  // Equal keys in a row would each wait for the increment before, so few keys have several counters each.
  constexpr std::int64_t copies = tuning::counter_copies;
  std::int64_t table[tuning::max_copied_counters * copies];
  std::fill_n(table, counts.size() * copies, 0);
  increment_counters(labels, first, end, [key_of, start = &table[0]](std::int64_t label, std::int64_t i) {
    return start + key_of(label) * copies + (i & (copies - 1));
  });
  for (std::size_t key = 0; key < counts.size(); ++key)
    counts[key] = std::reduce(table + key * copies, table + (key + 1) * copies);
}

}  // namespace warpfold::detail::cpu
