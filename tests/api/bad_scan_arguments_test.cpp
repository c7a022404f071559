// Each bad argument to a scan or a compaction gets its status, a message that names the cause, and no write.
#include <functional>

#include "support/fixture.hpp"
#include "support/refusal.hpp"

namespace warpfold::test {
namespace {

using enum dtype;

// All arrays lie in one poisoned block of the device's memory.
class BadScanArguments : public device_test {
 protected:
  void SetUp() override {
    device_test::SetUp();
    if (!IsSkipped()) memory_ = static_cast<char*>(arena_.upload(poisoned_).data());
  }

  output_view at(int byte, dtype type, const extents& shape) {
    return {memory_ + byte, type, shape, device()};
  }

  // The arrays of valid calls.
  output_view input(const extents& shape = {6}) { return at(0, float32, shape); }
  output_view output(const extents& shape = {6}) { return at(256, float32, shape); }
  output_view mask() { return at(512, boolean, {6}); }
  output_view keys() { return at(512, int32, {6}); }
  output_view count() { return at(768, int64, {}); }
  output_view offsets(const std::vector<number>& values = {0, 2, 6}) {
    return offsets_.upload(array_of(int32, values));
  }

  void expect_refused(const std::function<void()>& call, wf_status code,
                      std::initializer_list<std::string_view> words, call_site site = call_site::here()) {
    expect(throws(call, code, words), site);
    array after = poisoned_;
    arena_.download(after);
    expect(testing::AssertionResult(after.bytes() == poisoned_.bytes()) << "the refused call wrote", site);
  }

  // Each of these makes its call later.
  static std::function<void()> summing(const input_view& in, const output_view& out,
                                       const scan_options& options = {}) {
    return [=] { cumulative_sum(in, out, options); };
  }
  static std::function<void()> selecting(const input_view& in, const input_view& flags,
                                         const output_view& out, const output_view& kept) {
    return [=] { select(in, flags, out, kept); };
  }
  static std::function<void()> finding_runs(const input_view& in, const output_view& out,
                                            const output_view& runs) {
    return [=] { run_offsets(in, out, runs); };
  }

 private:
  const array poisoned_{uint8, dense({1024}), poison};
  device_array arena_{device()};
  device_array offsets_{device()};
  char* memory_ = nullptr;
};

INSTANTIATE_TEST_SUITE_P(, BadScanArguments, testing::Values(device_id::cpu(), device_id::cuda()),
                         device_suffix);

TEST_P(BadScanArguments, NullPointers) {
  const output_view values = input();
  const wf_array some = detail::to_c(values);
  const auto expect_null = [](wf_status code, std::string_view role) {
    EXPECT_TRUE(is_refusal(code, WF_INVALID_ARGUMENT, {role, "null"}));
  };
  expect_null(wf_scan(WF_CUMULATIVE_SUM, nullptr, &some, nullptr), "input");
  expect_null(wf_scan(WF_CUMULATIVE_SUM, &some, nullptr, nullptr), "output");
  expect_null(wf_select(nullptr, &some, &some, &some, nullptr), "input");
  expect_null(wf_select(&some, nullptr, &some, &some, nullptr), "mask");
  expect_null(wf_select(&some, &some, nullptr, &some, nullptr), "output");
  expect_null(wf_select(&some, &some, &some, nullptr, nullptr), "count");
  expect_null(wf_run_offsets(nullptr, &some, &some, nullptr), "keys");
  expect_null(wf_run_offsets(&some, nullptr, &some, nullptr), "offsets");
  expect_null(wf_run_offsets(&some, &some, nullptr, nullptr), "count");
}

TEST_P(BadScanArguments, TheOperationAndTheOptionsOfC) {
  const output_view values = input();
  const wf_array both = detail::to_c(values);
  wf_scan_options options{};
  const auto submit = [&](wf_scan_op op) { return wf_scan(op, &both, &both, &options); };
  EXPECT_TRUE(is_refusal(submit(WF_CUMULATIVE_SUM), WF_INVALID_ARGUMENT, {"options.size"}));
  options.size = sizeof(options);
  for (const wf_scan_op op : {0, 5, -1})
    EXPECT_TRUE(is_refusal(submit(op), WF_INVALID_ARGUMENT, {"scan", "unknown"}));
  options.flags = WF_SKIP_NAN;
  EXPECT_TRUE(is_refusal(submit(WF_CUMULATIVE_SUM), WF_INVALID_ARGUMENT, {"options.flags"}));
  EXPECT_EQ(wf_scan(WF_CUMULATIVE_SUM, &both, &both, nullptr), WF_OK) << wf_last_error();
}

TEST_P(BadScanArguments, Axes) {
  const extents shape = {6, 2};
  expect_refused(summing(input(shape), output(shape)), WF_INVALID_AXIS, {"axis is missing"});
  expect_refused(summing(input({}), output({})), WF_INVALID_AXIS, {"has none"});
  for (const int axis : {2, -3})
    expect_refused(summing(input(shape), output(shape), {.axis = axis}), WF_INVALID_AXIS, {"use -2 to 1"});
  expect_refused(summing(input(shape), output(shape), {.axis = 1, .offsets = offsets()}), WF_INVALID_AXIS,
                 {"offsets cut axis 0"});
  expect_refused(summing(input(shape), output(shape), {.axis = -1, .keys = keys()}), WF_INVALID_AXIS,
                 {"keys cut axis 0"});
  EXPECT_NO_THROW(summing(input(shape), output(shape), {.keys = keys()})());
}

TEST_P(BadScanArguments, OptionsThatExcludeEachOther) {
  expect_refused(summing(input(), output(), {.offsets = offsets(), .keys = keys()}), WF_INVALID_ARGUMENT,
                 {"offsets and keys"});
  expect_refused(summing(input(), output({7}), {.exclusive = true, .include_initial = true}),
                 WF_INVALID_ARGUMENT, {"include_initial and exclusive"});
  expect_refused(summing(input(), output({7}), {.offsets = offsets(), .include_initial = true}),
                 WF_INVALID_ARGUMENT, {"include_initial", "offsets"});
  expect_refused(summing(input(), output({7}), {.keys = keys(), .include_initial = true}),
                 WF_INVALID_ARGUMENT, {"include_initial", "keys"});
}

TEST_P(BadScanArguments, TheOutputsShapeAndType) {
  expect_refused(summing(input(), output({5})), WF_INVALID_ARGUMENT, {"(5)", "(6)"});
  expect_refused(summing(input(), output({6, 1})), WF_INVALID_ARGUMENT, {"(6, 1)", "(6)"});
  expect_refused(summing(input(), output(), {.include_initial = true}), WF_INVALID_ARGUMENT, {"(6)", "(7)"});
  expect_refused(summing(input(), at(256, float16, {6})), WF_UNSUPPORTED_TYPE,
                 {"cumulative_sum of float32", "wider float"});
  expect_refused([&] { cumulative_max(input(), at(256, float64, {6})); }, WF_UNSUPPORTED_TYPE,
                 {"cumulative_max of float32 gives float32"});
}

TEST_P(BadScanArguments, OffsetsAndKeys) {
  for (const extents& shape : {extents{5}, {7}, {6, 1}, {}}) {
    expect_refused(summing(input(), output(), {.keys = at(512, int32, shape)}), WF_INVALID_ARGUMENT,
                   {"keys have shape", "one axis of 6"});
  }
  expect_refused(summing(input(), output(), {.offsets = at(512, int16, {3})}), WF_UNSUPPORTED_TYPE,
                 {"offsets are int16"});
  if (device().kind != device_kind::cpu) return;
  expect_refused(summing(input(), output(), {.offsets = offsets({0, 4, 2, 6}), .reverse = true}),
                 WF_INVALID_ARGUMENT, {"offsets[2] is 2"});
}

TEST_P(BadScanArguments, AnyOverlapButInPlace) {
  const auto expect_overlap = [&](const input_view& in, const output_view& out, const scan_options& options) {
    expect_refused(summing(in, out, options), WF_INVALID_ARGUMENT, {"output overlaps input", "in place"});
  };
  expect_overlap(input(), at(4, float32, {6}), {});
  expect_overlap(input(), input().flip(0), {});
  expect_overlap(input(), input({12}).slice(0, 0, 12, 2), {});
  expect_overlap(input(), at(0, float64, {6}), {});
  expect_overlap(input(), input({7}), {.include_initial = true});
  expect_overlap(input({3, 3}), input({3, 3}).permute({1, 0}), {.axis = 0});
  const output_view repeated = input({1}).broadcast_to({6});
  expect_refused(summing(repeated, repeated), WF_INVALID_ARGUMENT, {"output overlaps itself"});
  expect_refused(summing(input(), input(), {.keys = input()}), WF_INVALID_ARGUMENT, {"output overlaps keys"});
  const output_view cuts = offsets({0, 1, 3});
  expect_refused(summing(at(0, int32, {3}), cuts, {.offsets = cuts}), WF_INVALID_ARGUMENT,
                 {"output overlaps offsets"});

  // Two columns of a matrix are apart, and the stride of an axis of one means nothing.
  EXPECT_NO_THROW(summing(input({6, 2}).slice(1, 0, 1), input({6, 2}).slice(1, 1, 2), {.axis = 0})());
  EXPECT_NO_THROW(summing(input({1, 6}), input({6, 1}).permute({1, 0}), {.axis = 1})());
}

TEST_P(BadScanArguments, ArraysOnTwoDevices) {
  if (device().kind == device_kind::cpu) GTEST_SKIP() << "this needs a second device";
  std::array<int64_t, 6> on_cpu{};
  expect_refused(summing(input(), output(), {.keys = on_cpu}), WF_INVALID_ARGUMENT, {"keys is on cpu"});
  expect_refused(summing(keys(), on_cpu), WF_INVALID_ARGUMENT, {"output is on cpu"});
  expect_refused(selecting(input(), mask(), output(), view(on_cpu).slice(0, 0, 1)), WF_INVALID_ARGUMENT,
                 {"count is on cpu"});
  expect_refused(finding_runs(keys(), on_cpu, count()), WF_INVALID_ARGUMENT, {"offsets is on cpu"});
}

TEST_P(BadScanArguments, SelectsShapesAndTypes) {
  for (const extents& shape : {extents{5}, {7}, {1}, {6, 1}}) {
    expect_refused(selecting(input(), at(512, boolean, shape), output(), count()), WF_INVALID_ARGUMENT,
                   {"mask has shape", "(6)"});
  }
  expect_refused(selecting(input(), keys(), output(), count()), WF_UNSUPPORTED_TYPE, {"mask is int32"});
  expect_refused(selecting(input(), mask(), at(256, int32, {6}), count()), WF_UNSUPPORTED_TYPE,
                 {"output is int32", "float32"});
  expect_refused(selecting(input(), mask(), output({2, 3}), count()), WF_INVALID_ARGUMENT,
                 {"output", "one axis"});
  expect_refused(selecting(input(), mask(), output(), at(768, int32, {})), WF_UNSUPPORTED_TYPE,
                 {"count is int32"});
  for (const int64_t size : {0, 2}) {
    expect_refused(selecting(input(), mask(), output(), at(768, int64, {size})), WF_INVALID_ARGUMENT,
                   {"count", "one element"});
  }
}

TEST_P(BadScanArguments, SelectsOverlaps) {
  const auto expect_overlap = [&](const output_view& out, const output_view& kept, std::string_view words) {
    expect_refused(selecting(input(), mask(), out, kept), WF_INVALID_ARGUMENT, {words});
  };
  expect_overlap(input(), count(), "output overlaps input");
  expect_overlap(at(512, float32, {6}), count(), "output overlaps mask");
  expect_overlap(output({1}).broadcast_to({6}), count(), "output overlaps itself");
  expect_overlap(output(), at(8, int64, {}), "count overlaps input");
  expect_overlap(output(), at(256, int64, {}), "count overlaps output");
  expect_overlap(output(), at(512, int64, {}), "count overlaps mask");
}

TEST_P(BadScanArguments, RunOffsets) {
  const output_view cuts = at(256, int32, {7});
  expect_refused(finding_runs(input({2, 3}), cuts, count()), WF_INVALID_ARGUMENT, {"keys", "one axis"});
  expect_refused(finding_runs(keys(), output(), count()), WF_UNSUPPORTED_TYPE, {"offsets are float32"});
  expect_refused(finding_runs(keys(), keys(), count()), WF_INVALID_ARGUMENT, {"offsets overlaps keys"});
  expect_refused(finding_runs(keys(), cuts, at(512, int64, {})), WF_INVALID_ARGUMENT,
                 {"count overlaps keys"});
  expect_refused(finding_runs(input({1}).broadcast_to({int64_t{1} << 31}), cuts, count()),
                 WF_UNSUPPORTED_TYPE, {"too narrow for 2147483648 keys", "int64"});
}

}  // namespace
}  // namespace warpfold::test
