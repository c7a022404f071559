// `group`, `bincount` and `histogram` on small arrays whose answers are known.
#include "groups/fixture.hpp"

namespace warpfold::test {
namespace {

class BinRules : public direct_test {
 protected:
  // The reference must give the same counts.
  void expect_counts(const array& values, const array& edges, const number_list& counts,
                     call_site site = call_site::here()) {
    const bin_call work = {.input = values, .edges = edges, .output = dense({std::ssize(counts)})};
    expect(gives(work, counts, on_device()), site);
    expect(runs_right(work, on_device()), site);
  }
};

INSTANTIATE_TEST_SUITE_P(, BinRules, testing::Values(device_id::cpu(), device_id::cuda()), device_suffix);

TEST_P(BinRules, GroupIsAStableSortWithLeftOutPositionsLast) {
  using lists = std::vector<std::vector<uint64_t>>;
  const array labels = shaped({2, 4}, {9, 2, -1, 0, 2, 4, 0, -7}, dtype::int8);
  for (const dtype type : {dtype::int32, dtype::int64}) {
    EXPECT_EQ(on_device().run(dense_group_call({labels, 4}, type)),
              (lists{{3, 6, 1, 4, 0, 2, 5, 7}, {0, 2, 2, 4, 4}, {2, 0, 2, 0}}));
    EXPECT_EQ(on_device().run(dense_group_call({labels, 0}, type)),
              (lists{{0, 1, 2, 3, 4, 5, 6, 7}, {0}, {}}));
    EXPECT_EQ(on_device().run(dense_group_call({int64s({}), 2}, type)), (lists{{}, {0, 0, 0}, {0, 0}}));
  }
}

TEST_P(BinRules, OneGroupServesManyReductions) {
  const output_view order = poisoned(dtype::int32, {4});
  const output_view offsets = poisoned(dtype::int64, {3});
  group(put(int64s({1, 0, 5, 1})), order, offsets);
  const output_view result = poisoned(dtype::float32, {2});
  sum(put(float32s({1, 2, 4, 8})), result, {.groups = groups_view{order, offsets}});
  EXPECT_EQ(read(result), (number_list{2, 9}));
  max(put(float32s({7, 6, 9, 5})), result, {.groups = groups_view{order, offsets}});
  EXPECT_EQ(read(result), (number_list{6, 7}));
}

TEST_P(BinRules, TheGroupCountIsTheGreatestLabelPlusOne) {
  EXPECT_EQ(group_count(put(array_of(dtype::uint8, {3, 255, 0}))), 256);
  EXPECT_EQ(group_count(put(shaped({2, 1}, {0x1p40, -1}, dtype::int64))), (int64_t{1} << 40) + 1);
  EXPECT_EQ(group_count(put(array_of_bits(dtype::boolean, {0, 200}))), 2);
  EXPECT_EQ(group_count(put(int64s({-3, -2}))), 0);
  EXPECT_EQ(group_count(put(int64s({}))), 0);
}

TEST_P(BinRules, BincountCountsOrSumsWeights) {
  bin_call work = {.input = int64s({2, 0, 2, -1, 2, 3}), .output = dense({3})};
  expect(gives(work, {1, 0, 3}, on_device()));
  work.weights = float32s({1e30, 5, 1, 7, -1e30, 9});
  expect(gives(work, {5, 0, 0}, on_device()));
  work.exact = true;
  expect(gives(work, {5, 0, 1}, on_device()));
  work.weights = shaped({}, {-2}, dtype::int8);
  expect(gives(work, {-2, 0, -6}, on_device()));
}

TEST_P(BinRules, BinsAreHalfOpenAndTheLastIsClosed) {
  expect_counts(float32s({-0.0, 0, 1, 1.5, 2, 4, 4, -1e-45, 4.000001, nan, inf, -inf}),
                float32s({0, 1, 2, 4}), {2, 2, 3});
  expect_counts(float32s({}), float32s({0, 1}), {0});
  expect_counts(shaped({}, {1}), float32s({0, 1}), {1});
}

TEST_P(BinRules, OfEqualEdgesTheLastTakesTheValue) {
  expect_counts(int64s({0, 1, 1, 2, 2, 2}), int64s({0, 0, 1, 1, 2, 2}), {0, 1, 0, 2, 3});
  expect_counts(float32s({1, 1, 2}), float32s({1, 1, 1}), {0, 2});
}

TEST_P(BinRules, EdgesMayBeInfiniteOrSpanMoreThanTheLargestFloat) {
  expect_counts(float32s({-inf, -1, 0, inf, inf, nan}), float32s({-inf, 0, inf}), {2, 3});
  expect_counts(float64s({-1e308, -1e-320, 0, 1.7e308, inf}), float64s({-1.7e308, 0, 1.7e308}), {2, 2});
}

TEST_P(BinRules, IntegersAreComparedAsIntegersAndAllElseAsFloat64) {
  const number_list values = {0x1p62L, 0x1p62L + 1, 0x1p62L + 1, 0x1p62L + 3};
  const number_list edges = {0x1p62L, 0x1p62L + 1, 0x1p62L + 2};
  expect_counts(int64s(values), int64s(edges), {1, 2});
  expect_counts(int64s(values), float64s(edges), {0, 4});
  expect_counts(array_of(dtype::uint64, values), array_of(dtype::uint64, edges), {1, 2});
  expect_counts(array_of(dtype::uint64, values), int64s(edges), {0, 4});
  expect_counts(int64s({-0x1p63L, -1, 0, 0x1p63L - 1}), int64s({-0x1p63L, 0, 0x1p63L - 1}), {2, 2});
  expect_counts(array_of(dtype::uint8, {0, 200, 255}), array_of(dtype::int16, {-5, 200, 300}), {1, 2});
  // The nearest float32 is above 0.1, and below 0.7.
  expect_counts(float32s({0.1, 0.7}), float64s({0, 0.1, 0.7, 1}), {0, 2, 0});
}

TEST_P(BinRules, AHistogramSumsWeightsAsAGroupDoes) {
  const bin_call work = {.input = shaped({2, 3}, {0.5, 7, 1.5, nan, 0, 2}),
                         .edges = int64s({0, 1, 2}),
                         .output = dense({2}),
                         .weights = shaped({2, 1}, {1, 10})};
  expect(gives(work, {11, 11}, on_device()));
}

}  // namespace
}  // namespace warpfold::test
