// warpfold.h: defaults, struct sizes, messages and the calls around wf_reduce.
#include <cstddef>
#include <thread>

#include "api/c_caller.h"
#include "support/fixture.hpp"
#include "support/refusal.hpp"

namespace warpfold::test {
namespace {

class CInterface : public device_test {
 protected:
  static wf_device c_device() { return detail::to_c(device()); }

  static std::vector<float> sums(const wf_reduce_options* options, const extents& shape) {
    std::vector<float> result(6);
    EXPECT_EQ(sum_in_c(c_device(), options, shape.size(), shape.data(), result.data()), WF_OK)
        << wf_last_error();
    result.resize(dense(shape).size());
    return result;
  }

  static wf_reduce_options over(const std::int32_t* axes, int64_t count) {
    wf_reduce_options options{};
    options.size = sizeof(options);
    options.axes = axes;
    options.axis_count = count;
    return options;
  }

  static constexpr std::int32_t last_axis = -1;
};

INSTANTIATE_TEST_SUITE_P(, CInterface, testing::Values(device_id::cpu(), device_id::cuda()), device_suffix);

TEST_P(CInterface, NoOptionsOrZerosReduceEveryAxis) {
  const wf_reduce_options zeros = over(nullptr, 0);
  EXPECT_EQ(sums(nullptr, {}), std::vector<float>{21});
  EXPECT_EQ(sums(&zeros, {1, 1}), std::vector<float>{21});
}

TEST_P(CInterface, AnEmptyListReducesNoAxis) {
  const wf_reduce_options none = over(&last_axis, 0);
  EXPECT_EQ(sums(&none, {2, 3}), (std::vector<float>{1, 2, 3, 4, 5, 6}));
}

TEST_P(CInterface, AnOlderCallersOptionsEndAtTheirSize) {
  wf_reduce_options older = over(&last_axis, 1);
  older.size = offsetof(wf_reduce_options, offsets);
  older.flags = ~uint64_t{0};  // Refused if it is read.
  EXPECT_EQ(sums(&older, {2}), (std::vector<float>{6, 15}));
}

TEST_P(CInterface, ANewerCallersOptionsMustLeaveNewFieldsZero) {
  struct {
    wf_reduce_options known;
    uint64_t added;
  } newer = {over(&last_axis, 1), 0};
  newer.known.size = sizeof(newer);
  EXPECT_EQ(sums(&newer.known, {2}), (std::vector<float>{6, 15}));

  newer.added = 1;
  const int64_t rows = 2;
  std::array<float, 6> result{};
  EXPECT_TRUE(is_refusal(sum_in_c(c_device(), &newer.known, 1, &rows, result.data()), WF_INVALID_ARGUMENT,
                         {"options", "upgrade"}));
}

TEST_P(CInterface, AnEmptyArrayNeedsNoData) {
  const std::array<int64_t, 2> shape = {0, 5};
  const wf_array input = {nullptr, c_device(), WF_FLOAT32, 2, shape.data(), nullptr};
  const wf_array output = {nullptr, c_device(), WF_FLOAT32, 1, shape.data(), nullptr};
  const wf_reduce_options options = over(&last_axis, 1);
  EXPECT_EQ(wf_reduce(WF_MAX, &input, 1, &output, 1, &options), WF_OK) << wf_last_error();
}

TEST_P(CInterface, TheMessageBelongsToItsThreadUntilItsNextFailure) {
  ASSERT_TRUE(is_refusal(wf_set_thread_count(-3), WF_INVALID_ARGUMENT, {"count is -3"}));
  const std::string mine = wf_last_error();
  std::jthread([] {
    EXPECT_STREQ(wf_last_error(), "");
    EXPECT_TRUE(is_refusal(wf_check_offsets(nullptr, 0, nullptr), WF_INVALID_ARGUMENT, {"offsets", "null"}));
  }).join();
  EXPECT_EQ(wf_synchronize(c_device(), nullptr), WF_OK);
  EXPECT_EQ(wf_last_error(), mine);
}

TEST_P(CInterface, MessagesUseTheThreadsArgumentNames) {
  const auto message = [] {
    const extents shape = {0};
    const wf_array inputs[] = {{nullptr, c_device(), WF_FLOAT32, 1, shape.data(), nullptr},
                               {nullptr, c_device(), WF_FLOAT32, 0, nullptr, nullptr}};
    EXPECT_EQ(wf_reduce(WF_DOT, inputs, 2, inputs, 1, nullptr), WF_INVALID_ARGUMENT);
    const std::string text = wf_last_error();
    return text.substr(0, text.find(" has a null data pointer"));
  };
  const std::string usual = "the second input";
  const wf_argument_names names = {sizeof(wf_argument_names), "a", "b", nullptr, nullptr};
  ASSERT_EQ(wf_set_argument_names(&names), WF_OK);
  EXPECT_EQ(message(), "b");
  std::jthread([&] { EXPECT_EQ(message(), usual); }).join();
  ASSERT_EQ(wf_set_argument_names(nullptr), WF_OK);
  EXPECT_EQ(message(), usual);
}

TEST_P(CInterface, DefaultResultTypes) {
  wf_dtype result = 0;
  for (const signature types : default_signatures()) {
    ASSERT_EQ(
        wf_reduce_dtype(static_cast<wf_reduction>(types.op), static_cast<wf_dtype>(types.input), &result),
        WF_OK);
    EXPECT_EQ(name(static_cast<dtype>(result)), name(types.result))
        << name(types.op) << " of " << name(types.input);
  }
  EXPECT_TRUE(
      is_refusal(wf_reduce_dtype(WF_LOGSUMEXP, WF_INT32, &result), WF_UNSUPPORTED_TYPE, {"floats only"}));
  EXPECT_TRUE(is_refusal(wf_reduce_dtype(WF_SUM, 0, &result), WF_UNSUPPORTED_TYPE, {"dtype 0"}));
  EXPECT_TRUE(
      is_refusal(wf_reduce_dtype(WF_SUM, WF_INT32, nullptr), WF_INVALID_ARGUMENT, {"result", "null"}));
}

TEST_P(CInterface, DescribesTheDevice) {
  wf_device_info info{};
  EXPECT_TRUE(is_refusal(wf_describe_device(c_device(), &info), WF_INVALID_ARGUMENT, {"info.size"}));
  info.size = sizeof(info);
  ASSERT_EQ(wf_describe_device(c_device(), &info), WF_OK);
  EXPECT_STRNE(info.name, "");
  EXPECT_STRNE(info.target, "");
  EXPECT_GT(info.memory_bytes, 0);
  EXPECT_GT(info.compute_units, 0);
  EXPECT_TRUE(
      is_refusal(wf_describe_device({WF_CUDA, wf_device_count(WF_CUDA)}, &info), WF_NO_DEVICE, {"cuda:"}));
}

TEST_P(CInterface, AFailedAllocationLeavesTheNextCallWorking) {
  void* data = nullptr;
  EXPECT_TRUE(is_refusal(wf_allocate(c_device(), std::size_t{1} << 60, nullptr, &data), WF_OUT_OF_MEMORY,
                         {"memory"}));
  EXPECT_EQ(data, nullptr);
  EXPECT_EQ(sums(nullptr, {}), std::vector<float>{21});
}

}  // namespace
}  // namespace warpfold::test
