#include "cpu/copy/blocks.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <cstring>
#include <functional>
#include <random>
#include <vector>

#include "cpu/runtime/targets.hpp"

namespace warpfold::detail::cpu {
namespace {

struct random_copy {
  subarray whole;
  std::int64_t array_length = 1;
  std::int64_t buffer_length = 1;
};

// The array holds the axes in any order. Some are followed by a gap, reversed or broadcast, and the buffer
// may have gaps too.
random_copy draw_copy(std::minstd_rand& random) {
  constexpr std::int64_t extents[] = {2, 3, 4, 5, 7, 8, 9, 15, 16, 17, 31, 33, 65, 257, 300};
  random_copy copy;
  std::vector<copy_axis> axes(3 + random() % 3);
  for (copy_axis& each : axes) {
    const std::int64_t extent = extents[random() % std::size(extents)];
    each = {copy.buffer_length * extent <= 20000 ? extent : 2, 0, copy.buffer_length};
    copy.buffer_length = copy.buffer_length * each.extent + (random() % 8 == 0 ? 1 : 0);
  }
  std::ranges::shuffle(axes, random);
  for (copy_axis& each : axes) {
    const auto kind = random() % 16;
    if (kind == 0) continue;
    each.from = kind == 1 ? -copy.array_length : copy.array_length;
    if (kind == 1) copy.whole.from += (each.extent - 1) * copy.array_length;
    copy.array_length = copy.array_length * each.extent + (kind == 2 ? 3 : 0);
  }
  std::ranges::sort(axes, std::greater{}, &copy_axis::to);
  copy.whole.axes = axes;
  return copy;
}

TEST(Blocks, CopyEveryElementAndWriteNothingElse) {
  std::minstd_rand random(1);
  std::vector<std::byte> noise(1 << 22);
  for (std::byte& each : noise) each = static_cast<std::byte>(random() >> 8);
  int copied = 0;
  for (int trial = 0; trial < 2000; ++trial) {
    const auto [whole, array_length, buffer_length] = draw_copy(random);
    const int size = 1 << trial % 4;
    // With no room to spare, a sanitizer finds any read past the array.
    const std::vector<std::byte> array(noise.begin(), noise.begin() + array_length * size);
    std::vector<std::byte> expected(buffer_length * size);
    for_each_offset({whole.axes.begin(), whole.axes.end()}, whole.from, whole.to,
                    [&](std::int64_t from, std::int64_t to) {
                      std::memcpy(&expected[to * size], &array[from * size], size);
                    });
    for (const char* cap : {"portable", "avx2", "avx512"}) {
      std::vector<std::byte> buffer(expected.size());
      if (!copy_in_blocks(best_target(cap), whole, size, array.data(), buffer.data())) continue;
      ++copied;
      ASSERT_TRUE(buffer == expected) << "trial " << trial << " on " << cap;
    }
  }
  EXPECT_GT(copied, 3000);
}

}  // namespace
}  // namespace warpfold::detail::cpu
