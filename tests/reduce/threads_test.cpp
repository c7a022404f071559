// The CPU's threads change no bits.
#include <sys/wait.h>
#include <unistd.h>

#include <thread>

#include "support/fixture.hpp"

namespace warpfold::test {
namespace {

class Threads : public device_test {
 protected:
  void TearDown() override { set_thread_count(0); }

  // One of each kind, large enough to be shared among threads.
  std::vector<call> large_calls() {
    std::vector<call> calls;
    for (const geometry& shape : {geometry{.input = dense({2'500'003})},
                                  {.input = dense({3, 500'001}), .axes = {1}},
                                  {.input = dense({5001, 300}), .axes = {1}},
                                  {.input = dense({200'001, 7}), .axes = {0}},
                                  {.input = dense({301, 5000}), .axes = {0}},
                                  {.input = dense({1201, 1301}).stored_as({1, 0})},
                                  segmented(power_law_lengths(1'500'000, random()))}) {
      calls.push_back(random_call(float32_sum, shape, random()));
      const geometry masked = with_values_left_out(shape, random());
      calls.push_back(random_call(random_signature(masked, random()), masked, random()));
    }
    return calls;
  }
};

INSTANTIATE_TEST_SUITE_P(, Threads, testing::Values(device_id::cpu()), device_suffix);

TEST_P(Threads, EveryCountGivesTheSameBits) {
  for (const call& work : large_calls()) check_on_any_threads(work);
}

TEST_P(Threads, TheCountIsReportedAndRestored) {
  const int64_t usual = describe(device()).compute_units;
  set_thread_count(static_cast<int>(usual) + 3);
  EXPECT_EQ(describe(device()).compute_units, usual + 3);
  set_thread_count(0);
  EXPECT_EQ(describe(device()).compute_units, usual);
}

TEST_P(Threads, ManyCallersAtOnce) {
  set_thread_count(4);
  const call work = random_call(float32_sum, {.input = dense({2'500'003})}, random());
  const auto alone = on_device().run(work);
  std::array<std::jthread, 6> callers;
  for (std::jthread& caller : callers) {
    caller = std::jthread([&] {
      stage own(device_id::cpu());
      own.load(work);
      for (int repeat = 0; repeat < 20; ++repeat) {
        own.launch(nullptr);
        ASSERT_EQ(own.collect(), alone);
      }
    });
  }
}

// The child inherits a pool whose threads do not exist, perhaps in the middle of a call.
TEST_P(Threads, AForkedChildCanCall) {
  set_thread_count(4);
  const call work = random_call(float32_sum, {.input = dense({2'500'003})}, random());
  const auto expected = on_device().run(work);
  const std::jthread busy([&](const std::stop_token& stop) {
    while (!stop.stop_requested()) on_device().launch(nullptr);
  });
  for (int repeat = 0; repeat < 4; ++repeat) {
    const pid_t child = fork();
    ASSERT_GE(child, 0);
    if (child == 0) {
      alarm(30);  // A deadlock fails the test.
      _exit(stage(device_id::cpu()).run(work) == expected ? 0 : 1);
    }
    int status = -1;
    waitpid(child, &status, 0);
    ASSERT_EQ(status, 0);
  }
}

}  // namespace
}  // namespace warpfold::test
