// Each bad argument to wf_reduce gets its status, a message that names the cause, and no write.
#include <algorithm>
#include <deque>

#include "support/fixture.hpp"
#include "support/refusal.hpp"

namespace warpfold::test {
namespace {

// Holds a valid call, the sum of a (3, 4) array over axis 1, for a test to spoil.
class BadArguments : public device_test {
 protected:
  void SetUp() override {
    device_test::SetUp();
    if (IsSkipped()) return;
    memory_ = static_cast<char*>(arena_.upload(poisoned_).data());
    reset();
    ASSERT_EQ(submit(), WF_OK) << wf_last_error();
    arena_.upload(poisoned_);
  }

  void reset() {
    op = WF_SUM;
    input_count = output_count = 1;
    inputs = {at(0, WF_FLOAT32, {3, 4}), at(256, WF_FLOAT32, {3, 4})};
    outputs = {at(512, WF_FLOAT32, {3}), at(768, WF_FLOAT32, {3})};
    options = {};
    options.size = sizeof(options);
    set_axes({1});
  }

  wf_array at(int byte, wf_dtype type, const extents& shape) {
    return {memory_ + byte, detail::to_c(device()), type, shape.size(), keep(shape), nullptr};
  }

  const int64_t* keep(const extents& values) { return kept_.emplace_back(values).data(); }

  void set_axes(const axis_list& axes) {
    axes_ = axes;
    options.axes = axes_.data();
    options.axis_count = axes_.size();
  }

  // Turns the call into one over two segments.
  wf_array& add_offsets(const std::vector<number>& values = {0, 1, 3}) {
    extra_ = at(0, WF_INT64, {std::ssize(values)});
    extra_.data = offsets_.upload(array_of(dtype::int64, values)).data();
    options.offsets = &extra_;
    set_axes({0});
    outputs[0] = at(512, WF_FLOAT32, {2, 4});
    return extra_;
  }

  wf_array& add_mask() {
    extra_ = at(256, WF_BOOL, {3, 4});
    options.where = &extra_;
    return extra_;
  }

  wf_status submit() {
    return wf_reduce(op, inputs.data(), input_count, outputs.data(), output_count, &options);
  }

  // Submits the call, and then makes it valid again.
  void expect_refused(wf_status code, std::initializer_list<std::string_view> words,
                      call_site site = call_site::here()) {
    expect(is_refusal(submit(), code, words), site);
    array after = poisoned_;
    arena_.download(after);
    expect(testing::AssertionResult(after.bytes() == poisoned_.bytes()) << "the refused call wrote", site);
    reset();
  }

  wf_reduction op = 0;
  std::array<wf_array, 2> inputs{};
  std::array<wf_array, 2> outputs{};
  int input_count = 0;
  int output_count = 0;
  wf_reduce_options options{};

 private:
  const array poisoned_{dtype::uint8, dense({1024}), poison};
  device_array arena_{device()};
  device_array offsets_{device()};
  char* memory_ = nullptr;
  std::deque<extents> kept_;
  axis_list axes_;
  wf_array extra_{};
};

INSTANTIATE_TEST_SUITE_P(, BadArguments, testing::Values(device_id::cpu(), device_id::cuda()), device_suffix);

TEST_P(BadArguments, NullPointers) {
  EXPECT_TRUE(is_refusal(wf_reduce(op, nullptr, 1, outputs.data(), 1, &options), WF_INVALID_ARGUMENT,
                         {"inputs", "null"}));
  EXPECT_TRUE(is_refusal(wf_reduce(op, inputs.data(), 1, nullptr, 1, &options), WF_INVALID_ARGUMENT,
                         {"outputs", "null"}));
  inputs[0].data = nullptr;
  expect_refused(WF_INVALID_ARGUMENT, {"input", "null data"});
  outputs[0].data = nullptr;
  expect_refused(WF_INVALID_ARGUMENT, {"output", "null data"});
  inputs[0].shape = nullptr;
  expect_refused(WF_INVALID_ARGUMENT, {"input", "null shape"});
  options.axes = nullptr;
  expect_refused(WF_INVALID_ARGUMENT, {"axes", "null"});
  add_mask().data = nullptr;
  expect_refused(WF_INVALID_ARGUMENT, {"where", "null data"});
  add_offsets().data = nullptr;
  expect_refused(WF_INVALID_ARGUMENT, {"offsets", "null data"});
}

TEST_P(BadArguments, NegativeOrOverflowingSizes) {
  inputs[0].shape = keep({3, -4});
  expect_refused(WF_INVALID_ARGUMENT, {"input", "negative", "-4"});
  inputs[0].shape = keep({3, INT64_MAX / 2});
  expect_refused(WF_INVALID_ARGUMENT, {"input", "overflows"});
  for (const int64_t stride : {INT64_MAX / 8, INT64_MAX, INT64_MIN}) {
    inputs[0].strides = keep({stride, 1});
    expect_refused(WF_INVALID_ARGUMENT, {"input", "strides", "overflows"});
  }
  for (const int rank : {-1, WF_MAX_RANK + 1}) {
    inputs[0].rank = rank;
    expect_refused(WF_INVALID_ARGUMENT, {"input", "rank", "0 to 32"});
  }
}

TEST_P(BadArguments, DataThatSplitsAnElement) {
  inputs[0] = at(2, WF_FLOAT32, {3, 4});
  expect_refused(WF_INVALID_ARGUMENT, {"input", "aligned", "4-byte"});
}

TEST_P(BadArguments, UnknownOperationsAndWrongOperandCounts) {
  for (const wf_reduction unknown : {-1, 0, 1000}) {
    op = unknown;
    expect_refused(WF_INVALID_ARGUMENT, {"reduction", "unknown"});
  }
  op = WF_DOT;
  expect_refused(WF_INVALID_ARGUMENT, {"inputs", "dot takes 2"});
  op = WF_MINMAX;
  expect_refused(WF_INVALID_ARGUMENT, {"outputs", "minmax takes 2"});
  input_count = 0;
  expect_refused(WF_INVALID_ARGUMENT, {"inputs", "sum takes 1"});
}

TEST_P(BadArguments, UnknownTypes) {
  for (const wf_dtype unknown : {0, 1000}) {
    inputs[0].dtype = unknown;
    expect_refused(WF_UNSUPPORTED_TYPE, {"input", "unknown dtype"});
  }
}

TEST_P(BadArguments, EveryResultTypeThatTheContractOmits) {
  for (const reduction each : all_reductions) {
    for (const dtype input : all_dtypes) {
      const std::vector<dtype> allowed = result_types(each, input);
      for (const dtype result : all_dtypes) {
        if (std::ranges::count(allowed, result) != 0) continue;
        op = static_cast<wf_reduction>(each);
        input_count = warpfold::input_count(each);
        output_count = warpfold::output_count(each);
        inputs[0].dtype = inputs[1].dtype = static_cast<wf_dtype>(input);
        outputs[0].dtype = outputs[1].dtype = static_cast<wf_dtype>(result);
        expect(is_refusal(submit(), WF_UNSUPPORTED_TYPE, {name(each), name(input)})
               << " for " << name(result));
      }
    }
  }
  expect_refused(WF_UNSUPPORTED_TYPE, {"output is float64", "gives int64"});
}

TEST_P(BadArguments, SecondOperandsThatDiffer) {
  op = WF_DOT;
  input_count = 2;
  inputs[1].shape = keep({3, 5});
  expect_refused(WF_INVALID_ARGUMENT, {"(3, 4) and (3, 5)", "do not broadcast"});
  op = WF_DOT;
  input_count = 2;
  inputs[0].dtype = WF_INT32;
  inputs[1].dtype = WF_INT64;
  expect_refused(WF_UNSUPPORTED_TYPE, {"int32 and int64", "no common type"});
  op = WF_MINMAX;
  output_count = 2;
  outputs[1].shape = keep({2});
  expect_refused(WF_INVALID_ARGUMENT, {"second output", "(2)", "(3)"});
}

TEST_P(BadArguments, DevicesThatAreUnknownOrAbsent) {
  inputs[0].device = {7, 0};
  expect_refused(WF_INVALID_ARGUMENT, {"input", "device kind 7"});
  for (const int index : {-1, wf_device_count(WF_CUDA)}) {
    inputs[0].device = outputs[0].device = {WF_CUDA, index};
    expect_refused(WF_NO_DEVICE, {"cuda:" + std::to_string(index)});
  }
}

TEST_P(BadArguments, DevicesThatDiffer) {
  if (device().kind == device_kind::cpu) GTEST_SKIP() << "this needs a second device";
  std::array<int64_t, 3> host = {0, 1, 3};
  const auto move_to_host = [&](wf_array& operand) {
    operand.data = host.data();
    operand.device = {WF_CPU, 0};
  };
  move_to_host(outputs[0]);
  expect_refused(WF_INVALID_ARGUMENT, {"output is on cpu", "cuda:0"});
  move_to_host(add_mask());
  expect_refused(WF_INVALID_ARGUMENT, {"where is on cpu", "cuda:0"});
  move_to_host(add_offsets());
  expect_refused(WF_INVALID_ARGUMENT, {"offsets is on cpu", "cuda:0"});
  op = WF_DOT;
  input_count = 2;
  move_to_host(inputs[1]);
  expect_refused(WF_INVALID_ARGUMENT, {"second input is on cpu", "cuda:0"});
}

TEST_P(BadArguments, Axes) {
  for (const int axis : {2, -3, INT32_MIN}) {
    set_axes({axis});
    expect_refused(WF_INVALID_AXIS, {"axis " + std::to_string(axis), "out of range", "-2 to 1"});
  }
  set_axes({1, -1});
  expect_refused(WF_INVALID_AXIS, {"axis -1", "repeated"});
  for (const int count : {-1, WF_MAX_RANK + 1}) {
    options.axis_count = count;
    expect_refused(WF_INVALID_AXIS, {"axis_count"});
  }
}

TEST_P(BadArguments, AnEmptyAxisWhereAValueIsNeeded) {
  for (const reduction each : all_reductions) {
    if (!needs_a_value(each)) continue;
    op = static_cast<wf_reduction>(each);
    output_count = warpfold::output_count(each);
    inputs[0].shape = keep({3, 0});
    outputs[0].dtype = static_cast<wf_dtype>(result_types(each, dtype::float32)[0]);
    expect_refused(WF_INVALID_ARGUMENT, {"empty along axis 1", name(each)});
  }
}

TEST_P(BadArguments, OutputShapes) {
  for (const extents& shape : {extents{}, {4}, {1, 3}, {3, 4}, {3, 1, 1}}) {
    outputs[0] = at(512, WF_FLOAT32, shape);
    expect_refused(WF_INVALID_ARGUMENT, {"output has shape " + warpfold::to_string(shape), "(3)"});
  }
  add_offsets({0, 1, 2, 3});
  expect_refused(WF_INVALID_ARGUMENT, {"output has shape (2, 4)", "(3, 4)"});
}

TEST_P(BadArguments, OutputsThatOverlap) {
  outputs[0] = at(44, WF_FLOAT32, {3});
  expect_refused(WF_INVALID_ARGUMENT, {"output overlaps input"});
  outputs[0].strides = keep({0});
  expect_refused(WF_INVALID_ARGUMENT, {"output overlaps itself"});
  add_mask().data = outputs[0].data;
  expect_refused(WF_INVALID_ARGUMENT, {"output overlaps where"});
  outputs[0].data = add_offsets().data;
  expect_refused(WF_INVALID_ARGUMENT, {"output overlaps offsets"});
  op = WF_DOT;
  input_count = 2;
  outputs[0].data = inputs[1].data;
  expect_refused(WF_INVALID_ARGUMENT, {"output overlaps the second input"});
  op = WF_MINMAX;
  output_count = 2;
  outputs[1] = at(520, WF_FLOAT32, {3});
  expect_refused(WF_INVALID_ARGUMENT, {"second output overlaps the first"});
}

TEST_P(BadArguments, Masks) {
  add_mask().dtype = WF_UINT8;
  expect_refused(WF_UNSUPPORTED_TYPE, {"where is uint8", "bool"});
  for (const extents& shape : {extents{3}, {2, 4}, {1, 3, 4}}) {
    add_mask() = at(256, WF_BOOL, shape);
    expect_refused(WF_INVALID_ARGUMENT, {"where", "does not broadcast to (3, 4)"});
  }
}

TEST_P(BadArguments, OffsetsOfTheWrongForm) {
  add_offsets().dtype = WF_UINT64;
  expect_refused(WF_UNSUPPORTED_TYPE, {"offsets", "uint64", "int32 or int64"});
  for (const extents& shape : {extents{}, {0}, {1, 3}}) {
    add_offsets() = at(256, WF_INT64, shape);
    expect_refused(WF_INVALID_ARGUMENT, {"offsets have shape", "m + 1"});
  }
  add_offsets();
  set_axes({0, 1});
  expect_refused(WF_INVALID_AXIS, {"offsets cut one axis"});
  add_offsets();
  inputs[0].rank = 0;
  expect_refused(WF_INVALID_AXIS, {"offsets", "no axes"});
}

TEST_P(BadArguments, OffsetsThatDecreaseOrLeaveTheArray) {
  if (device().kind == device_kind::cuda) GTEST_SKIP() << "a GPU's offsets are read only by its kernels";
  add_offsets({1, 2, 3});
  expect_refused(WF_INVALID_ARGUMENT, {"offsets[0] is 1", "start at 0"});
  add_offsets({0, -1, 3});
  expect_refused(WF_INVALID_ARGUMENT, {"offsets[1] is -1", "never decrease"});
  add_offsets({0, 1, 4});
  expect_refused(WF_INVALID_ARGUMENT, {"offsets[2] is 4", "end at 3"});
}

TEST_P(BadArguments, Options) {
  options.flags = uint64_t{1} << 63;
  expect_refused(WF_INVALID_ARGUMENT, {"flags", "unknown"});
  options.correction = 1;
  expect_refused(WF_INVALID_ARGUMENT, {"correction", "not sum"});
  op = WF_VAR;
  options.correction = nan;
  expect_refused(WF_INVALID_ARGUMENT, {"correction", "not finite"});
  for (const std::size_t size : {std::size_t{0}, sizeof(options) - 1, SIZE_MAX - 7}) {
    options.size = size;
    expect_refused(WF_INVALID_ARGUMENT, {"options.size", "sizeof"});
  }
}

}  // namespace
}  // namespace warpfold::test
