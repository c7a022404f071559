// The planner: as few axes as keep the order of the values.
#include <gtest/gtest.h>

#include <array>
#include <vector>

#include "plan/reduction_plan.hpp"
#include "plan/scan_plan.hpp"

namespace warpfold::detail {
namespace {

// The extent and input stride of each axis.
using axes = std::vector<std::pair<std::int64_t, std::int64_t>>;

axes summary(const per_axis<axis>& list) {
  axes all;
  for (const axis& each : list) all.emplace_back(each.extent, each.stride.input);
  return all;
}

class Plan : public testing::Test {
 protected:
  input_view floats(const extents& shape) { return {input_.data(), dtype::float32, shape}; }
  input_view integers(const extents& shape) { return {input_.data(), dtype::int32, shape}; }

  reduction_plan plan(reduction op, const input_view& input, const reduce_options& options = {}) {
    const output_view output(output_.data(), result_dtype(op, input.dtype()),
                             result_shape(input.shape(), options));
    return plan_reduction(op, {&input, 1}, {&output, 1}, options);
  }

  scan_plan plan(const input_view& input, const scan_options& options) {
    return plan_scan(scan_op::sum, input, {output_.data(), dtype::float64, input.shape()}, options);
  }

  std::array<float, 120> input_{};
  std::array<double, 120> output_{};
};

TEST_F(Plan, ADenseArrayIsOneAxis) {
  const layout shape = plan(reduction::sum, floats({2, 1, 3, 4})).shape;
  EXPECT_EQ(summary(shape.reduced), (axes{{24, 1}}));
  EXPECT_EQ(summary(shape.kept), axes{});
}

TEST_F(Plan, NeighboursMergeOnlyWithTheirOwnKind) {
  const layout shape = plan(reduction::sum, floats({2, 3, 4, 5}), {.axes = {3, 0, 2}}).shape;
  EXPECT_EQ(summary(shape.reduced), (axes{{2, 60}, {20, 1}}));
  EXPECT_EQ(summary(shape.kept), (axes{{3, 20}}));
}

TEST_F(Plan, AGapPreventsAMerge) {
  EXPECT_EQ(summary(plan(reduction::sum, floats({3, 5}).slice(1, 0, 4)).shape.reduced),
            (axes{{3, 5}, {4, 1}}));
}

TEST_F(Plan, ABroadcastMaskPreventsAMerge) {
  const std::array<bool, 4> mask{};
  const layout shape = plan(reduction::sum, floats({3, 4}), {.where = mask}).shape;
  ASSERT_EQ(summary(shape.reduced), (axes{{3, 4}, {4, 1}}));
  EXPECT_EQ(shape.reduced[0].stride.mask, 0);
  EXPECT_EQ(shape.reduced[1].stride.mask, 1);
}

TEST_F(Plan, FloatSumsAndIndicesKeepLogicalOrder) {
  const axes logical = {{4, 1}, {3, 4}};
  EXPECT_EQ(summary(plan(reduction::sum, floats({3, 4}).permute({1, 0})).shape.reduced), logical);
  EXPECT_EQ(summary(plan(reduction::argmax, integers({3, 4}).permute({1, 0})).shape.reduced), logical);
  EXPECT_EQ(summary(plan(reduction::norm, integers({3, 4}).permute({1, 0})).shape.reduced), logical);
  EXPECT_EQ(summary(plan(reduction::sum, floats({5}).flip(0)).shape.reduced), (axes{{5, -1}}));
}

// A float64 holds every sum of up to 2^21 values of 32 bits.
TEST_F(Plan, AMeanOfIntegersKeepsLogicalOrderOnlyIfItsSumMayRound) {
  for (const std::int64_t rows : {1 << 19, (1 << 19) + 1}) {
    const reduction_plan mean = plan(reduction::mean, integers({rows, 4}).permute({1, 0}));
    EXPECT_EQ(mean.sums_are_integers, rows == 1 << 19);
    EXPECT_EQ(summary(mean.shape.reduced),
              mean.sums_are_integers ? (axes{{4 * rows, 1}}) : (axes{{4, 1}, {rows, 4}}));
  }
}

TEST_F(Plan, TakesTheLongestArray) {
  const input_view longest = integers({1}).broadcast_to({(std::int64_t{1} << 62) + 1}, "input");
  EXPECT_FALSE(plan(reduction::mean, longest).sums_are_integers);
}

TEST_F(Plan, OrderFreeOperationsRunInMemoryOrder) {
  for (const reduction_plan& each : {plan(reduction::max, floats({3, 4}).permute({1, 0}).flip(0)),
                                     plan(reduction::sum, integers({3, 4}).permute({1, 0}).flip(1))}) {
    EXPECT_EQ(summary(each.shape.reduced), (axes{{12, 1}}));
    EXPECT_EQ(each.input, input_.data());
  }
}

TEST_F(Plan, KeptAxesRunForwardsAndTakeTheOutputWithThem) {
  const reduction_plan flipped = plan(reduction::argmax, floats({3, 4}).flip(1), {.axes = {0}});
  ASSERT_EQ(summary(flipped.shape.kept), (axes{{4, 1}}));
  EXPECT_EQ(flipped.input, input_.data());
  EXPECT_EQ(flipped.shape.kept[0].stride.output, -1);
  EXPECT_EQ(flipped.results.output, &output_[3]);
}

TEST_F(Plan, ThereIsAlwaysAReducedAxis) {
  EXPECT_EQ(summary(plan(reduction::sum, floats({3, 4}), {.axes = {}}).shape.reduced), (axes{{1, 1}}));
  EXPECT_EQ(summary(plan(reduction::sum, floats({3, 0, 4})).shape.reduced), (axes{{0, 0}}));
}

TEST_F(Plan, SegmentsKeepTheirAxisAndStepTheOutputByIt) {
  const std::array<std::int32_t, 3> offsets = {0, 2, 5};
  const reduction_plan cut = plan(reduction::max, floats({5, 2, 3}).flip(0), {.offsets = offsets});
  ASSERT_EQ(summary(cut.shape.reduced), (axes{{5, -6}}));
  EXPECT_EQ(cut.shape.reduced[0].stride.output, 6);
  EXPECT_EQ(summary(cut.shape.kept), (axes{{6, 1}}));
  ASSERT_TRUE(cut.segments);
  EXPECT_EQ(cut.segments->count, 2);
  EXPECT_EQ((*cut.segments)[2], 5);
}

TEST_F(Plan, IntegersHaveNoNanToSkip) {
  EXPECT_FALSE(plan(reduction::sum, integers({3}), {.skip_nan = true}).leaves_values_out());
  EXPECT_TRUE(plan(reduction::sum, floats({3}), {.skip_nan = true}).leaves_values_out());
}

TEST_F(Plan, AScanMergesTheAxesOnEachSideOfItsOwn) {
  const layout shape = plan(floats({2, 3, 2, 5, 2}), {.axis = 2}).shape;
  EXPECT_EQ(summary(shape.reduced), (axes{{2, 10}}));
  EXPECT_EQ(summary(shape.kept), (axes{{6, 20}, {10, 1}}));
}

TEST_F(Plan, AReverseScanRunsForwardsFromTheFarEnd) {
  const std::array<std::int32_t, 3> offsets = {0, 2, 5};
  const scan_plan turned = plan(floats({5, 3}), {.offsets = offsets, .reverse = true});
  ASSERT_EQ(summary(turned.shape.reduced), (axes{{5, -3}}));
  EXPECT_EQ(turned.input, &input_[12]);
  EXPECT_EQ(turned.results.output, &output_[12]);
  ASSERT_TRUE(turned.segments);
  EXPECT_EQ((*turned.segments)[1], 3);
}

TEST_F(Plan, ExtremesDownNarrowColumnsAreScannedAsWords) {
  const auto words = [&](scan_op op, std::int64_t width, int first_byte, int axis) {
    const input_view input(reinterpret_cast<const char*>(input_.data()) + first_byte, dtype::int8,
                           {5, width});
    return as_scan_of_words(plan_scan(op, input, {output_.data(), dtype::int8, {5, width}}, {.axis = axis}));
  };
  const layout shape = words(scan_op::max, 12, 0, 0).value_or(scan_plan{}).shape;
  EXPECT_EQ(summary(shape.reduced), (axes{{5, 3}}));
  EXPECT_EQ(summary(shape.kept), (axes{{3, 1}}));

  EXPECT_FALSE(words(scan_op::sum, 12, 0, 0));
  EXPECT_FALSE(words(scan_op::max, 13, 0, 0));
  EXPECT_FALSE(words(scan_op::max, 12, 2, 0));
  EXPECT_FALSE(words(scan_op::max, 12, 0, 1));
}

}  // namespace
}  // namespace warpfold::detail
