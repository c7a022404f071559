#include "warpfold/core/view.hpp"

#include <gtest/gtest.h>

#include <array>

#include "support/refusal.hpp"
#include "warpfold/core/options.hpp"

namespace warpfold::test {
namespace {

constexpr std::array<int, 24> memory{};

view<const int> block() { return {memory.data(), {2, 3, 4}}; }

std::string summary(const view<const int>& array) {
  return to_string(array.shape()) + " by " + to_string(array.strides()) + " from " +
         std::to_string(array.data() - memory.data());
}

TEST(View, Rearrangements) {
  EXPECT_EQ(summary(block()), "(2, 3, 4) by (12, 4, 1) from 0");
  EXPECT_EQ(summary(block().slice(-1, 1, 4, 2)), "(2, 3, 2) by (12, 4, 2) from 1");
  EXPECT_EQ(summary(block().slice(1, 3, 3)), "(2, 0, 4) by (12, 4, 1) from 0");
  EXPECT_EQ(summary(block().flip(1)), "(2, 3, 4) by (12, -4, 1) from 8");
  EXPECT_EQ(summary(block().permute({2, 0, 1})), "(4, 2, 3) by (1, 12, 4) from 0");
  EXPECT_EQ(summary(block().slice(1, 2, 3).broadcast_to({5, 2, 7, 4})),
            "(5, 2, 7, 4) by (0, 12, 0, 1) from 8");
}

TEST(View, BadRearrangements) {
  EXPECT_TRUE(throws([] { return block().slice(0, 0, 3); }, WF_INVALID_ARGUMENT, {"slice 0:3:1", "<= 2"}));
  EXPECT_TRUE(
      throws([] { return block().slice(0, 0, 2, -1); }, WF_INVALID_ARGUMENT, {"positive step", "flip"}));
  EXPECT_TRUE(throws([] { return block().flip(3); }, WF_INVALID_AXIS, {"axis 3"}));
  EXPECT_TRUE(throws([] { return block().permute({0, 1, 1}); }, WF_INVALID_AXIS, {"once"}));
  EXPECT_TRUE(throws([] { return block().permute({0, 1, 2, 0}); }, WF_INVALID_AXIS, {"once"}));
  EXPECT_TRUE(throws([] { return block().broadcast_to({2, 6, 4}); }, WF_INVALID_ARGUMENT, {"broadcast"}));
  EXPECT_TRUE(
      throws([] { return view(memory.data(), {2, 3}, extents{1}); }, WF_INVALID_ARGUMENT, {"strides"}));
}

TEST(View, ResultShapes) {
  EXPECT_EQ(to_string(result_shape({2, 3, 4})), "()");
  EXPECT_EQ(to_string(result_shape({2, 3, 4}, {.axes = {}})), "(2, 3, 4)");
  EXPECT_EQ(to_string(result_shape({2, 3, 4}, {.axes = {-1, 0}}, true)), "(1, 3, 1)");
  EXPECT_EQ(to_string(result_shape({2, 3, 4}, {.offsets = memory})), "(23, 3, 4)");
}

}  // namespace
}  // namespace warpfold::test
