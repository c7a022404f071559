// What a rung computes.
#pragma once

#include <cstdint>
#include <vector>

namespace ladder {

// A segmented scan is exclusive.
enum class task { sum, row_sums, exclusive_scan, inclusive_scan, segmented_scan };

constexpr bool is_scan(task work) { return work != task::sum && work != task::row_sums; }

// Where the sum starts again among `count` values: 0, any later rows or segments, and then `count`.
std::vector<std::int64_t> offsets_of(task work, std::int64_t count);

}  // namespace ladder
