// The shapes and the segment lengths that the suites sweep.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

namespace bench {

// From 2 to 2^26: every small length, both sides of the powers of two, and points between them.
std::vector<std::int64_t> swept_lengths(bool quick);

struct segmentation {
  std::string name;
  std::vector<std::int32_t> offsets;
};

// Calls `use` with each distribution of lengths, over about `count` values.
void for_each_segmentation(std::int32_t count, const std::function<void(const segmentation&)>& use);

}  // namespace bench
