// Labels, windows and `empty` on small arrays whose answers are known.
#include "groups/fixture.hpp"
#include "support/random_groups.hpp"

namespace warpfold::test {
namespace {

WARPFOLD_SUITE(LabelRules);
WARPFOLD_SUITE(WindowRules);
WARPFOLD_SUITE(EmptyRules);

// The groups are {2, 16}, {}, {1, 4} and {}.
call by_label(reduction op) {
  return {.op = op, .input = float32s({1, 2, 4, 8, 16, 32}), .by = labelling{int64s({2, 0, 2, -1, 0, 4}), 4}};
}

TEST_P(LabelRules, EachReductionWithLabelsOrPreparedGroups) {
  const std::pair<reduction, number_list> cases[] = {{reduction::sum, {18, 0, 5, 0}},
                                                     {reduction::prod, {32, 1, 4, 1}},
                                                     {reduction::min, {2, inf, 1, inf}},
                                                     {reduction::max, {16, -inf, 4, -inf}},
                                                     {reduction::minmax, {2, inf, 1, inf, 16, -inf, 4, -inf}},
                                                     {reduction::argmin, {1, -1, 0, -1}},
                                                     {reduction::argmax, {4, -1, 2, -1}},
                                                     {reduction::mean, {9, nan, 2.5, nan}},
                                                     {reduction::var, {49, nan, 2.25, nan}},
                                                     {reduction::std, {7, nan, 1.5, nan}},
                                                     {reduction::sum_of_squares, {260, 0, 17, 0}},
                                                     {reduction::all, {1, 1, 1, 1}},
                                                     {reduction::any, {1, 0, 1, 0}},
                                                     {reduction::count_nonzero, {2, 0, 2, 0}}};
  for (const auto& [op, expected] : cases) {
    call work = by_label(op);
    expect_result(work, expected);
    work.by.reset();
    work.groups = {int64s({1, 4, 0, 2, 3, 5}), array_of(dtype::int32, {0, 2, 2, 4, 4})};
    expect_result(work, expected);
  }
}

// 2^24 + 1 is a tie that rounds down, so a 1 survives only if it first meets the other.
TEST_P(LabelRules, AGroupHasATreeOfItsOwnInWhichLeftOutValuesKeepTheirPlace) {
  call work = {.op = reduction::sum,
               .input = float32s({0x1p24, 5, nan, 1, 6, 1}),
               .skip_nan = true,
               .by = labelling{int64s({0, 1, 0, 0, 1, 0}), 2}};
  expect_result(work, {0x1p24 + 2, 11});
  work.by = {int64s({0, 1, -1, 0, 1, 0}), 2};
  expect_result(work, {0x1p24, 11});
  work.exact = true;
  expect_result(work, {0x1p24 + 2, 11});
}

TEST_P(LabelRules, NoLabelIsReadThroughItsLowBitsAlone) {
  const auto expect_sums = [&](dtype type, const number_list& labels, int64_t count) {
    number_list expected(count);
    expected[1] = 4;
    expect_result(
        {.op = reduction::sum, .input = float32s({1, 2, 4}), .by = labelling{array_of(type, labels), count}},
        expected);
  };
  expect_sums(dtype::int8, {-1, -128, 1}, 300);
  expect_sums(dtype::int16, {257, -32'767, 1}, 2);
  expect_sums(dtype::uint32, {0x1p31 + 1, 65'537, 1}, 300);
  expect_sums(dtype::int64, {0x1p32 + 1, 1 - 0x1p32, 1}, 70'000);
  expect_sums(dtype::uint64, {0x1p63L + 1, 0x1p64L - 1, 1}, 2);
}

TEST_P(LabelRules, AnyTrueByteIsLabelOne) {
  expect_result({.op = reduction::sum,
                 .input = float32s({1, 2, 4, 8}),
                 .by = labelling{array_of_bits(dtype::boolean, {0, 2, 255, 1}), 3}},
                {1, 14, 0});
}

TEST_P(LabelRules, TheGroupsTakeThePlaceOfTheFirstReducedAxis) {
  const array cube = shaped({2, 2, 2}, {1, 2, 4, 8, 16, 32, 64, 128});
  const labelling by = {shaped({2, 2}, {0, 1, 1, 1}, dtype::int32), 3};
  expect_result({.op = reduction::sum, .input = cube, .by = by}, {1, 2, 84, 168, 0, 0});
  expect_result({.op = reduction::sum, .input = cube, .axes = {1, 2}, .by = by}, {1, 14, 0, 16, 224, 0});
  expect_result({.op = reduction::sum, .input = cube, .axes = {-1, 0}, .output = dense({3, 2, 1}), .by = by},
                {1, 4, 50, 200, 0, 0});
  expect_result({.op = reduction::argmax, .input = cube, .axes = {0, 2}, .by = by}, {0, 0, 3, 3, -1, -1});
}

TEST_P(LabelRules, TheFirstTieOrNanWinsAndZerosKeepTheirSign) {
  call work = {.op = reduction::argmax,
               .input = float32s({3, 9, -0.0, 3, nan, nan, -0.0}),
               .by = labelling{int64s({1, 0, 2, 1, 0, 0, 2}), 4}};
  expect_result(work, {4, 0, 2, -1});
  work.op = reduction::sum;
  expect_result(work, {nan, 6, -0.0, 0});
}

TEST_P(LabelRules, NoLabelsOrNoGroups) {
  expect_result({.op = reduction::max, .input = shaped({0, 2}, {}), .by = labelling{int64s({}), 1}},
                {-inf, -inf});
  expect_result({.op = reduction::sum, .input = float32s({1, 2}), .by = labelling{int64s({0, 1}), 0}}, {});
}

TEST_P(WindowRules, TheyMayOverlapLeaveGapsAndBeEmpty) {
  call work = {.op = reduction::sum,
               .input = float32s({1, 2, 4, 8, 16, 32}),
               .windows = window_bounds{int64s({4, 0, 1, 6, 1}), array_of(dtype::int32, {6, 2, 3, 6, 3})}};
  expect_result(work, {48, 3, 6, 0, 6});
  work.op = reduction::argmax;
  expect_result(work, {1, 1, 1, -1, 1});
}

TEST_P(WindowRules, PaddingOnTheLeftChangesNoBit) {
  expect_result({.op = reduction::sum,
                 .input = float32s({0, 0x1p24, 0, 1, 1}),
                 .windows = window_bounds{int64s({1, 0}), int64s({5, 5})}},
                {0x1p24 + 2, 0x1p24});
}

TEST_P(WindowRules, TheyAndOffsetsCutAnyAxis) {
  const array matrix = shaped({2, 3}, {1, 2, 4, 8, 16, 32});
  expect_result({.op = reduction::sum, .input = matrix, .axes = {1}, .offsets = int64s({0, 1, 1, 3})},
                {1, 0, 6, 8, 0, 48});
  expect_result({.op = reduction::sum,
                 .input = matrix,
                 .axes = {-1},
                 .windows = window_bounds{int64s({1, 0}), int64s({3, 2})}},
                {6, 3, 48, 24});
}

TEST_P(EmptyRules, ItIsTheResultOfEveryOutputWithNoValues) {
  for (const reduction op : all_reductions) {
    call work = by_label(op);
    if (op == reduction::dot) work.partner = work.input;
    work.where = bools({0, 1, 0, 1, 1, 1});
    work.empty = op == reduction::all ? 0 : 1;
    const uint64_t bits = encode(work.result_type(), *work.empty);
    for (const std::vector<uint64_t>& output : on_device().run(work))
      EXPECT_EQ(std::vector(output.begin() + 1, output.end()), std::vector(3, bits)) << name(op);
    check(work);
  }
}

TEST_P(EmptyRules, AResultThatOnlyLooksEmptyStays) {
  const array rows = shaped({3, 2}, {nan, nan, -inf, nan, 0, 0});
  const auto over_rows = [&](reduction op, double correction = 0) {
    return call{.op = op, .input = rows, .axes = {1}, .skip_nan = true, .correction = correction, .empty = 7};
  };
  expect_result(over_rows(reduction::max), {7, -inf, 0});
  expect_result(over_rows(reduction::sum), {7, -inf, 0});
  expect_result(over_rows(reduction::count_nonzero), {7, 1, 0});
  expect_result(over_rows(reduction::var, 2), {7, nan, nan});
}

TEST_P(EmptyRules, ItAllowsAnEmptyAxis) {
  const array none = shaped({2, 0}, {});
  expect_result({.op = reduction::minmax, .input = none, .axes = {1}, .empty = nan}, {nan, nan, nan, nan});
  expect_result({.op = reduction::argmin, .input = none, .empty = -5}, {-5});
  expect_result({.op = reduction::mean, .input = none, .exact = true, .empty = -0.0}, {-0.0});
}

TEST_P(EmptyRules, ItIsRoundedOnceOrKeptWhole) {
  expect_result({.op = reduction::max, .input = array_of(dtype::float16, {}), .empty = 1 + 0x1p-11 + 0x1p-40},
                {1 + 0x1p-10});
  expect_result({.op = reduction::max, .input = array_of(dtype::uint64, {}), .empty = 0x1p64L - 3},
                {0x1p64L - 3});
  expect_result({.op = reduction::min, .input = int64s({}), .empty = 1 - 0x1p63L}, {1 - 0x1p63L});
}

}  // namespace
}  // namespace warpfold::test
