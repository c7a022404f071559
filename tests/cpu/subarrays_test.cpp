#include "cpu/copy/subarrays.hpp"

#include <gtest/gtest.h>

#include <vector>

namespace warpfold::detail::cpu {
namespace {

TEST(Subarrays, EveryRangeIsCopiedInOrderByFewSubarrays) {
  const axis axes[] = {{3, {1, 0, 0, 0, 0}}, {4, {-100, 0, 0, 0, 0}}, {5, {7, 0, 0, 0, 0}}};
  for (std::int64_t first = 0; first < 60; ++first) {
    for (std::int64_t count = 0; first + count <= 60; ++count) {
      std::vector<std::int64_t> expected;
      for (std::int64_t i = first; i < first + count; ++i)
        expected.push_back(i / 20 - i / 5 % 4 * 100 + i % 5 * 7);

      std::vector<std::int64_t> copied(count, -1);
      int subarrays = 0;
      subarray slab;
      for_each_subarray({axes, first, count}, &offset_set::input, 1, slab, [&] {
        ++subarrays;
        copy_plan plan(slab);
        plan.rest.push_back(plan.outer);
        plan.rest.push_back(plan.inner);
        for_each_offset({plan.rest.begin(), plan.rest.end()}, slab.from, slab.to,
                        [&](std::int64_t from, std::int64_t to) { copied.at(to) = from; });
      });
      ASSERT_EQ(copied, expected) << count << " from " << first;
      ASSERT_LE(subarrays, 5);
    }
  }
}

TEST(Subarrays, ACopyWalksTheAxisThatIsFastestInTheArray) {
  const copy_plan plan(subarray{.axes = {{4, 1, 5000}, {100, 200, 50}, {50, 4, 1}}});
  EXPECT_EQ(plan.outer.from, 1);
  EXPECT_EQ(plan.inner.from, 4);
}

TEST(Subarrays, PackedAxesBecomeOneRow) {
  const copy_plan plan(subarray{.axes = {{4, 15, 15}, {3, 5, 5}, {5, 1, 1}}});
  EXPECT_EQ(plan.inner.extent, 60);
  EXPECT_EQ(plan.outer.extent, 1);
}

}  // namespace
}  // namespace warpfold::detail::cpu
