// Each bad argument gets its status, a message that names the cause, and no write.
#include <functional>

#include "groups/fixture.hpp"
#include "support/refusal.hpp"

namespace warpfold::test {
namespace {

class BadGroups : public direct_test {
 protected:
  using word_list = std::initializer_list<std::string_view>;

  // An output that no refused call may change.
  output_view output(dtype type, const extents& shape) {
    return outputs_.emplace_back(poisoned(type, shape));
  }

  input_view four_values() { return put(float32s({1, 2, 4, 8})); }
  input_view four_labels() { return put(int64s({1, 0, 1, 0})); }
  input_view indices(const number_list& values) { return put(int64s(values)); }

  void expect_refused(const std::function<void()>& call, wf_status code, word_list words,
                      call_site site = call_site::here()) {
    expect(throws(call, code, words), site);
    for (const output_view& each : outputs_) {
      const bool is_untouched =
          fetch(each).bytes() == array(each.dtype(), dense(each.shape()), poison).bytes();
      expect(testing::AssertionResult(is_untouched) << "the refused call wrote", site);
    }
  }

  // The sum of four values into two.
  void expect_sum_refused(const reduce_options& options, wf_status code, word_list words,
                          call_site site = call_site::here()) {
    expect_refused([&] { sum(four_values(), output(dtype::float32, {2}), options); }, code, words, site);
  }

 private:
  std::vector<output_view> outputs_;
};

INSTANTIATE_TEST_SUITE_P(, BadGroups, testing::Values(device_id::cpu(), device_id::cuda()), device_suffix);

TEST_P(BadGroups, LabelsThatAreFloats) {
  for (const dtype type : float_dtypes) {
    const input_view labels = put(array_of(type, {1, 0, 1, 0}));
    expect_sum_refused({.by = labels}, WF_UNSUPPORTED_TYPE, {"by is", name(type), "integers"});
    expect_refused([&] { group(labels, output(dtype::int64, {4}), output(dtype::int64, {3})); },
                   WF_UNSUPPORTED_TYPE, {"labels is", name(type)});
    expect_refused([&] { bincount(labels, output(dtype::int64, {2})); }, WF_UNSUPPORTED_TYPE,
                   {"labels is", name(type)});
    expect_refused([&] { return group_count(labels); }, WF_UNSUPPORTED_TYPE, {"labels is", name(type)});
  }
}

TEST_P(BadGroups, ACountOfZeroWithAnOutput) {
  expect_sum_refused({.by = four_labels(), .group_count = 0}, WF_INVALID_ARGUMENT, {"group_count is 0"});
}

TEST_P(BadGroups, LabelsOfAnotherShape) {
  expect_sum_refused({.by = indices({0, 1, 0})}, WF_INVALID_ARGUMENT, {"by has shape (3)", "(4)"});
  expect_sum_refused({.by = indices({0})}, WF_INVALID_ARGUMENT, {"by has shape (1)", "(4)"});
  expect_sum_refused({.by = poisoned(dtype::int64, {2, 2})}, WF_INVALID_ARGUMENT, {"by has 2 axes"});
  expect_sum_refused({.by = poisoned(dtype::int64, {})}, WF_INVALID_ARGUMENT, {"by has 0 axes"});
  expect_sum_refused({.axes = axis_list(), .by = four_labels()}, WF_INVALID_AXIS, {"need an axis"});
  expect_refused(
      [&] {
        sum(poisoned(dtype::float32, {2, 3}), output(dtype::float32, {2}),
            {.axes = {1, 0}, .by = poisoned(dtype::int64, {3, 2})});
      },
      WF_INVALID_ARGUMENT, {"by has shape (3, 2)", "(2, 3)"});
}

TEST_P(BadGroups, ArraysOnAnotherDevice) {
  if (device().kind == device_kind::cpu) GTEST_SKIP() << "this needs a second device";
  std::array<int64_t, 4> memory = {0, 1, 2, 3};
  const output_view host(memory.data(), dtype::int64, {4});
  const output_view two = host.slice(0, 0, 2);
  const auto invalid = WF_INVALID_ARGUMENT;
  expect_sum_refused({.by = host}, invalid, {"by is on cpu", "cuda:0"});
  expect_sum_refused({.by = four_labels(), .weights = host}, invalid, {"weights is on cpu"});
  expect_sum_refused({.groups = groups_view{host, indices({0, 1, 4})}}, invalid, {"groups.order is on cpu"});
  expect_sum_refused({.begins = indices({0, 0}), .ends = two}, invalid, {"ends is on cpu"});
  expect_refused([&] { group(four_labels(), output(dtype::int64, {4}), two); }, invalid,
                 {"offsets is on cpu"});
  expect_refused([&] { bincount(four_labels(), two); }, invalid, {"output is on cpu"});
  expect_refused([&] { histogram(four_values(), host, output(dtype::int64, {3})); }, invalid,
                 {"edges is on cpu"});
}

TEST_P(BadGroups, CountsThatAreNegativeOrTooLarge) {
  expect_sum_refused({.by = four_labels(), .group_count = -1}, WF_INVALID_ARGUMENT,
                     {"group_count is -1", "0 or more"});
  expect_sum_refused({.by = four_labels(), .group_count = INT64_MAX}, WF_INVALID_ARGUMENT,
                     {"output has shape (2)", "9223372036854775807"});
  expect_sum_refused({.group_count = 2}, WF_INVALID_ARGUMENT, {"group_count goes with"});
  expect_refused([&] { return result_shape({4}, {.by = four_labels()}); }, WF_INVALID_ARGUMENT,
                 {"needs group_count"});
  for (const number label : {0x1p63L - 1, 0x1p64L - 1}) {
    expect_refused([&] { return group_count(put(array_of(dtype::uint64, {0, label}))); }, WF_INVALID_ARGUMENT,
                   {"the greatest label is " + std::to_string(static_cast<uint64_t>(label))});
  }
  expect_refused([&] { const buffer memory(device(), sizeof(float) * group_count(indices({0x1p58}))); },
                 WF_OUT_OF_MEMORY, {"memory"});
}

TEST_P(BadGroups, TwoWaysToDivide) {
  const input_view offsets = indices({0, 1, 4});
  const input_view two = indices({0, 1});
  expect_sum_refused({.offsets = offsets, .by = four_labels()}, WF_INVALID_ARGUMENT,
                     {"by and offsets", "only one"});
  expect_sum_refused({.by = four_labels(), .groups = groups_view{four_labels(), offsets}},
                     WF_INVALID_ARGUMENT, {"by and groups"});
  expect_sum_refused({.offsets = offsets, .begins = two, .ends = two}, WF_INVALID_ARGUMENT,
                     {"offsets and begins"});
}

TEST_P(BadGroups, PreparedGroupsOfTheWrongForm) {
  const auto with = [](const input_view& order, const input_view& offsets) {
    return reduce_options{.groups = groups_view{order, offsets}};
  };
  const input_view offsets = indices({0, 1, 3});
  expect_sum_refused(with(indices({0, 1, 2}), offsets), WF_INVALID_ARGUMENT,
                     {"made for 3 labels", "4 positions"});
  expect_sum_refused(with(four_values(), offsets), WF_UNSUPPORTED_TYPE,
                     {"order", "float32", "int32 or int64"});
  expect_sum_refused(with(four_labels(), poisoned(dtype::int16, {3})), WF_UNSUPPORTED_TYPE,
                     {"offsets", "int16"});
  expect_sum_refused(with(four_labels(), indices({})), WF_INVALID_ARGUMENT,
                     {"offsets have shape (0)", "m + 1"});
  if (device().kind == device_kind::cuda) return;
  for (const number_list& bad : {number_list{1, 2, 4}, {0, 3, 2}, {0, 1, 5}, {0, -2, -1}})
    expect_sum_refused(with(indices({0, 1, 2, 3}), indices(bad)), WF_INVALID_ARGUMENT,
                       {"make them with group"});
  for (const number bad : {-1, 4})
    expect_sum_refused(with(indices({0, 1, bad, 3}), offsets), WF_INVALID_ARGUMENT,
                       {"order is out of range"});
}

TEST_P(BadGroups, WindowsOfTheWrongForm) {
  const input_view two = indices({0, 1});
  expect_sum_refused({.begins = two}, WF_INVALID_ARGUMENT, {"both begins and ends"});
  expect_sum_refused({.ends = two}, WF_INVALID_ARGUMENT, {"both begins and ends"});
  expect_sum_refused({.begins = two, .ends = four_labels()}, WF_INVALID_ARGUMENT,
                     {"begins have shape (2)", "ends (4)"});
  expect_sum_refused({.begins = two, .ends = put(float32s({1, 2}))}, WF_UNSUPPORTED_TYPE,
                     {"ends are float32"});
  expect_refused(
      [&] {
        sum(poisoned(dtype::float32, {2, 2}), output(dtype::float32, {2}),
            {.axes = {0, 1}, .begins = two, .ends = two});
      },
      WF_INVALID_AXIS, {"one axis"});
}

TEST_P(BadGroups, WindowsThatLeaveTheArrayOrEndBeforeTheyBegin) {
  EXPECT_NO_THROW(check_windows(indices({0, 4}), indices({4, 4}), 4));
  for (const auto& [begin, end] : {std::pair(-1, 2), {3, 2}, {0, 5}}) {
    const input_view begins =
        put(array_of(dtype::int32, {0, 1.0L * begin}, dense({2}).stepped(0, 3).flipped(0)));
    const input_view ends = indices({1, 1.0L * end});
    const std::string fault = "window 1 is from " + std::to_string(begin) + " to " + std::to_string(end);
    expect_refused([&] { check_windows(begins, ends, 4); }, WF_INVALID_ARGUMENT, {fault, "<= 4"});
    if (device().kind == device_kind::cpu)
      expect_sum_refused({.begins = begins, .ends = ends}, WF_INVALID_ARGUMENT, {fault});
  }
}

TEST_P(BadGroups, EdgesThatFallOrHoldNan) {
  EXPECT_NO_THROW(check_edges(put(float32s({-inf, 0, -0.0, inf, inf}))));
  const std::pair<array, std::string_view> cases[] = {
      {float32s({0, 2, 1}), "edges[2] is less"},
      {array_of(dtype::float16, {nan, 1, 2}, dense({3}).flipped(0)), "edges[0] is NaN"},
      {float64s({0, 1, nan}), "edges[2] is NaN"},
      {int64s({0, 0x1p62L + 1, 0x1p62L}), "edges[2] is less"}};
  for (const auto& each : cases) {
    const input_view edges = put(each.first);
    expect_refused([&] { check_edges(edges); }, WF_INVALID_ARGUMENT, {each.second, "never fall"});
    if (device().kind == device_kind::cuda) continue;
    expect_refused([&] { histogram(four_values(), edges, output(dtype::int64, {2})); }, WF_INVALID_ARGUMENT,
                   {each.second});
  }
}

TEST_P(BadGroups, BinsOfTheWrongForm) {
  const auto bins = [&](const input_view& edges, const output_view& counts, const bin_options& options = {}) {
    return [=, this] { histogram(four_values(), edges, counts, options); };
  };
  const input_view edges = indices({0, 1, 2});
  const output_view counts = output(dtype::int64, {2});
  expect_refused(bins(indices({0}), counts), WF_INVALID_ARGUMENT, {"edges number 1", "at least 2"});
  expect_refused(bins(poisoned(dtype::int64, {3, 1}), counts), WF_INVALID_ARGUMENT, {"edges", "one axis"});
  expect_refused(bins(edges, output(dtype::int64, {3})), WF_INVALID_ARGUMENT, {"output has 3", "give it 2"});
  expect_refused(bins(edges, output(dtype::int32, {2})), WF_UNSUPPORTED_TYPE, {"output is int32", "int64"});
  expect_refused(bins(edges, counts, {.weights = four_values()}), WF_UNSUPPORTED_TYPE,
                 {"output is int64", "float32"});
  expect_refused(bins(edges, counts, {.weights = edges}), WF_INVALID_ARGUMENT,
                 {"weights", "does not broadcast"});
}

TEST_P(BadGroups, OutputsOfGroupOfTheWrongForm) {
  const auto into = [&](const output_view& order, const output_view& offsets,
                        const group_options& options = {}) {
    return [=, this] { group(four_labels(), order, offsets, options); };
  };
  const output_view order = output(dtype::int64, {4});
  const output_view offsets = output(dtype::int64, {3});
  expect_refused(into(output(dtype::int64, {3}), offsets), WF_INVALID_ARGUMENT, {"order has 3", "give it 4"});
  expect_refused(into(output(dtype::uint32, {4}), offsets), WF_UNSUPPORTED_TYPE, {"order", "uint32"});
  expect_refused(into(order, output(dtype::int64, {0})), WF_INVALID_ARGUMENT, {"offsets are empty"});
  expect_refused(into(order, offsets, {.counts = output(dtype::int64, {3})}), WF_INVALID_ARGUMENT,
                 {"counts has 3", "give it 2"});
  expect_refused(into(order, order.slice(0, 1, 4)), WF_INVALID_ARGUMENT, {"offsets overlaps order"});
  expect_refused(into(order, offsets, {.counts = offsets.slice(0, 0, 2)}), WF_INVALID_ARGUMENT,
                 {"counts overlaps offsets"});
  expect_refused(
      [&] { group(indices({0}).broadcast_to({int64_t{1} << 31}), order, output(dtype::int32, {3})); },
      WF_UNSUPPORTED_TYPE, {"offsets is int32", "too narrow"});
}

TEST_P(BadGroups, OutputsThatOverlapAnOperand) {
  const output_view four = output(dtype::int64, {4});
  const output_view two = four.slice(0, 0, 2);
  const auto invalid = WF_INVALID_ARGUMENT;
  expect_refused([&] { sum(four_labels(), two, {.by = four}); }, invalid, {"output overlaps by"});
  expect_refused([&] { sum(four_labels(), two, {.by = four_labels(), .weights = four}); }, invalid,
                 {"output overlaps weights"});
  expect_refused([&] { group(four, four, output(dtype::int64, {3})); }, invalid, {"order overlaps labels"});
  expect_refused([&] { bincount(four, two); }, invalid, {"output overlaps labels"});
  expect_refused([&] { histogram(four_values(), four, four.slice(0, 0, 3)); }, invalid,
                 {"output overlaps edges"});
}

TEST_P(BadGroups, WeightsAndPairs) {
  const output_view one = output(dtype::float32, {});
  const output_view wide = output(dtype::float64, {});
  const input_view bytes = poisoned(dtype::int8, {4});
  expect_refused([&] { max(four_values(), one, {.weights = four_values()}); }, WF_INVALID_ARGUMENT,
                 {"weights are for sum and mean", "max"});
  expect_refused([&] { sum(four_values(), one, {.weights = poisoned(dtype::float32, {2, 4})}); },
                 WF_INVALID_ARGUMENT, {"weights", "does not broadcast to (4)"});
  expect_refused([&] { mean(four_values(), one, {.weights = bytes}); }, WF_UNSUPPORTED_TYPE,
                 {"output is float32", "float64"});
  expect_refused([&] { dot(four_labels(), bytes, wide); }, WF_UNSUPPORTED_TYPE,
                 {"int64 and int8", "no common type"});
  expect_refused([&] { dot(four_values(), four_labels(), wide, {.exact = true}); }, WF_UNSUPPORTED_TYPE,
                 {"exact dot of float32 with int64"});
  expect_refused([&] { mean(four_labels(), wide, {.exact = true, .weights = four_labels()}); },
                 WF_UNSUPPORTED_TYPE, {"exact mean of int64 with weights of int64"});
}

TEST_P(BadGroups, AnEmptyThatTheResultCannotHold) {
  for (const scalar value :
       {scalar(0.5), scalar(std::numeric_limits<double>::quiet_NaN()), scalar(-1), scalar(256)}) {
    expect_refused([&] { max(poisoned(dtype::uint8, {4}), output(dtype::uint8, {}), {.empty = value}); },
                   WF_INVALID_ARGUMENT, {"empty is", "uint8 cannot hold"});
  }
  expect_refused([&] { any(four_values(), output(dtype::boolean, {}), {.empty = 2}); }, WF_INVALID_ARGUMENT,
                 {"empty is 2", "bool cannot hold"});
}

}  // namespace
}  // namespace warpfold::test
