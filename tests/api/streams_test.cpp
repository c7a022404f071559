// warpfold.h: events, the capture query and callbacks. The Python tests order real work with them.
#include <atomic>

#include "support/fixture.hpp"
#include "support/refusal.hpp"

namespace warpfold::test {
namespace {

TEST(StreamFunctions, RefuseTheCpuAndNullPointers) {
  constexpr wf_device cpu = {WF_CPU, 0};
  int32_t is_capturing = -1;
  EXPECT_TRUE(is_refusal(wf_stream_is_capturing(cpu, nullptr, &is_capturing), WF_INVALID_ARGUMENT, {"CPU"}));
  EXPECT_EQ(is_capturing, -1);
  wf_capture_mode mode = 3;
  EXPECT_TRUE(is_refusal(wf_exchange_capture_mode(cpu, &mode), WF_INVALID_ARGUMENT, {"mode is 3"}));
  EXPECT_TRUE(is_refusal(wf_stream_record_event(cpu, nullptr, nullptr), WF_INVALID_ARGUMENT, {"event"}));
  EXPECT_TRUE(is_refusal(wf_stream_wait_event(cpu, nullptr, nullptr), WF_INVALID_ARGUMENT, {"event"}));
  EXPECT_TRUE(is_refusal(wf_stream_call_when_done(cpu, nullptr, nullptr, nullptr), WF_INVALID_ARGUMENT,
                         {"callback"}));
}

class GpuStreamFunctions : public device_test {};

INSTANTIATE_TEST_SUITE_P(, GpuStreamFunctions, testing::Values(device_id::cuda()), device_suffix);

TEST_P(GpuStreamFunctions, ACallbackHasRunOnceTheStreamIsDone) {
  const wf_device gpu = detail::to_c(device());
  void* event = nullptr;
  ASSERT_EQ(wf_stream_record_event(gpu, nullptr, &event), WF_OK) << wf_last_error();
  EXPECT_EQ(wf_stream_wait_event(gpu, nullptr, event), WF_OK) << wf_last_error();
  EXPECT_EQ(wf_destroy_event(gpu, event), WF_OK) << wf_last_error();

  std::atomic<int> calls = 0;
  const auto count = [](void* counter) { ++*static_cast<std::atomic<int>*>(counter); };
  ASSERT_EQ(wf_stream_call_when_done(gpu, nullptr, count, &calls), WF_OK) << wf_last_error();
  synchronize(device());
  EXPECT_EQ(calls, 1);
}

TEST_P(GpuStreamFunctions, TheCaptureModeIsSwapped) {
  wf_capture_mode mode = WF_CAPTURE_RELAXED;
  ASSERT_EQ(wf_exchange_capture_mode(detail::to_c(device()), &mode), WF_OK) << wf_last_error();
  EXPECT_EQ(mode, WF_CAPTURE_GLOBAL);
  ASSERT_EQ(wf_exchange_capture_mode(detail::to_c(device()), &mode), WF_OK) << wf_last_error();
  EXPECT_EQ(mode, WF_CAPTURE_RELAXED);
}

}  // namespace
}  // namespace warpfold::test
