#include "ladder/harness/task.hpp"

#include <algorithm>
#include <random>

namespace ladder {

std::vector<std::int64_t> offsets_of(task work, std::int64_t count) {
  constexpr std::int64_t row_length = 1000;  // As in python/7_triton_rows.py.
  constexpr std::int64_t longest_segment = 2000;
  std::minstd_rand random;
  std::vector<std::int64_t> offsets = {0};
  while (offsets.back() < count) {
    std::int64_t length = count;
    if (work == task::row_sums) length = row_length;
    if (work == task::segmented_scan) length = 1 + static_cast<std::int64_t>(random()) % longest_segment;
    offsets.push_back(std::min(offsets.back() + length, count));
  }
  return offsets;
}

}  // namespace ladder
