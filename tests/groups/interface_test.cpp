// Groups through warpfold.h, and the parts of warpfold.hpp that work out shapes and types.
#include <cstddef>

#include "groups/fixture.hpp"
#include "support/refusal.hpp"

namespace warpfold::test {
namespace {

class GroupInterface : public direct_test {
 protected:
  // It points into `array`'s copy here.
  const wf_array* in_c(const input_view& array) {
    return &arrays_.emplace_back(detail::to_c(views_.emplace_back(array)));
  }

  template <class Options>
  static Options defaults() {
    Options options{};
    options.size = sizeof(options);
    return options;
  }

  // The sums of 1, 2, 4 and 8, in a result of this shape.
  number_list sums(const wf_reduce_options& options, const extents& shape) {
    const output_view result = poisoned(dtype::float32, shape);
    EXPECT_EQ(submit(options, result), WF_OK) << wf_last_error();
    return read(result);
  }
  wf_status submit(const wf_reduce_options& options, const output_view& result) {
    return wf_reduce(WF_SUM, in_c(put(float32s({1, 2, 4, 8}))), 1, in_c(result), 1, &options);
  }

  const wf_array* labels() { return in_c(put(int64s({1, 0, 5, 1}))); }

 private:
  std::deque<input_view> views_;
  std::deque<wf_array> arrays_;
};

INSTANTIATE_TEST_SUITE_P(, GroupInterface, testing::Values(device_id::cpu(), device_id::cuda()),
                         device_suffix);

TEST_P(GroupInterface, ACountOfZeroMeansTheOutputsExtent) {
  auto options = defaults<wf_reduce_options>();
  options.by = labels();
  EXPECT_EQ(sums(options, {3}), (number_list{2, 9, 0}));
  options.weights = in_c(put(shaped({}, {3})));
  const std::int8_t seven = 7;
  options.empty = in_c(input_view(&seven, dtype::int8, extents()));
  EXPECT_EQ(sums(options, {6}), (number_list{6, 27, 7, 7, 7, 12}));
}

TEST_P(GroupInterface, TheOptionsOfTheLastReleaseEndBeforeTheLabels) {
  auto options = defaults<wf_reduce_options>();
  options.size = offsetof(wf_reduce_options, by);
  // They are refused if they are read.
  options.by = options.begins = options.weights = options.empty = labels();
  options.group_count = -1;
  EXPECT_EQ(sums(options, {}), number_list{15});
}

TEST_P(GroupInterface, GroupNeedsNeitherCountsNorOptions) {
  const wf_groups groups = {in_c(poisoned(dtype::int32, {4})), in_c(poisoned(dtype::int32, {3}))};
  ASSERT_EQ(wf_group(labels(), groups.order, groups.offsets, nullptr, nullptr), WF_OK) << wf_last_error();
  auto options = defaults<wf_reduce_options>();
  options.groups = &groups;
  EXPECT_EQ(sums(options, {2}), (number_list{2, 9}));
}

TEST_P(GroupInterface, BinsNeedNoOptions) {
  const output_view counts = poisoned(dtype::int64, {2});
  ASSERT_EQ(wf_bincount(labels(), in_c(counts), nullptr), WF_OK) << wf_last_error();
  EXPECT_EQ(read(counts), (number_list{1, 2}));
  ASSERT_EQ(wf_histogram(labels(), in_c(put(float32s({0, 2, 5}))), in_c(counts), nullptr), WF_OK)
      << wf_last_error();
  EXPECT_EQ(read(counts), (number_list{3, 1}));
}

TEST_P(GroupInterface, NullPointersAndBadOptionsAreRefusedByName) {
  const output_view result = poisoned(dtype::float32, {2});
  const wf_array* const counts = in_c(poisoned(dtype::int64, {2}));
  const auto expect_named = [&](wf_status got, std::string_view role, call_site site = call_site::here()) {
    expect(is_refusal(got, WF_INVALID_ARGUMENT, {role}), site);
  };
  int64_t count = 0;
  expect_named(wf_group(nullptr, labels(), counts, nullptr, nullptr), "labels");
  expect_named(wf_group(labels(), nullptr, counts, nullptr, nullptr), "order");
  expect_named(wf_group(labels(), labels(), nullptr, nullptr, nullptr), "offsets");
  expect_named(wf_group_count(nullptr, &count, nullptr), "labels");
  expect_named(wf_group_count(labels(), nullptr, nullptr), "count");
  expect_named(wf_bincount(labels(), nullptr, nullptr), "output");
  expect_named(wf_histogram(nullptr, labels(), counts, nullptr), "input");
  expect_named(wf_histogram(labels(), nullptr, counts, nullptr), "edges");
  expect_named(wf_check_edges(nullptr, nullptr), "edges");
  expect_named(wf_check_windows(labels(), nullptr, 9, nullptr), "ends");

  const wf_group_options unsized{};
  expect_named(wf_group(labels(), labels(), counts, nullptr, &unsized), "options.size");
  auto bin = defaults<wf_bin_options>();
  bin.flags = WF_SKIP_NAN;
  expect_named(wf_bincount(labels(), counts, &bin), "flags");

  auto options = defaults<wf_reduce_options>();
  const wf_groups half = {labels(), nullptr};
  options.groups = &half;
  expect_named(submit(options, result), "groups.offsets");
  options.groups = nullptr;
  options.by = options.empty = labels();
  expect_named(submit(options, result), "empty must be one element");
}

TEST_P(GroupInterface, CommonTypes) {
  for (const dtype first : all_dtypes) {
    for (const dtype second : all_dtypes) {
      wf_dtype common = 0;
      const wf_status got =
          wf_common_dtype(static_cast<wf_dtype>(first), static_cast<wf_dtype>(second), &common);
      if (first == second || is_float(first) || is_float(second)) {
        EXPECT_EQ(common, static_cast<wf_dtype>(type_of_pair(first, second)))
            << name(first) << ", " << name(second);
      } else {
        EXPECT_TRUE(is_refusal(got, WF_UNSUPPORTED_TYPE, {name(first), name(second)}));
      }
    }
  }
}

TEST_P(GroupInterface, ResultShapes) {
  const input_view by = poisoned(dtype::int32, {3, 5});
  const input_view four = poisoned(dtype::int32, {4});
  EXPECT_EQ(result_shape({3, 5, 2}, {.by = by, .group_count = 9}), (extents{9, 2}));
  EXPECT_EQ(result_shape({2, 3, 7, 5}, {.axes = {3, 1}, .by = by, .group_count = 9}, true),
            (extents{2, 9, 7, 1}));
  EXPECT_EQ(result_shape({2, 7}, {.axes = {1}, .offsets = four}), (extents{2, 3}));
  EXPECT_EQ(result_shape({2, 7}, {.begins = four, .ends = four}), (extents{4, 7}));
  EXPECT_EQ(broadcast_shape({3, 1}, {2, 1, 0}), (extents{2, 3, 0}));
}

TEST_P(GroupInterface, TheFormsThatReturnAValue) {
  const view x(static_cast<const float*>(put(float32s({1, 3})).data()), {2}, device());
  const view y(static_cast<const double*>(put(float64s({1, 0x1p-40})).data()), {2}, device());
  EXPECT_EQ(dot(x, y), 1 + 0x3p-40);
  EXPECT_EQ(sum.as<double>(x, {.weights = y}), 1 + 0x3p-40);
  EXPECT_EQ(mean(x, {.weights = x}), 2.5);
  EXPECT_EQ(minmax(x.slice(0, 0, 0), {.empty = 4}), std::pair(4.0F, 4.0F));
}

}  // namespace
}  // namespace warpfold::test
