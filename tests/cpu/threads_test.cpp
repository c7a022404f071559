#include "cpu/threads.hpp"

#include <gtest/gtest.h>
#include <sched.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstdlib>
#include <numeric>
#include <thread>
#include <vector>

#include "warpfold/core/error.hpp"

namespace warpfold::detail::cpu {
namespace {

// The counts are not atomic, so that a shared seat or an early return is a race for TSan to find.
void expect_each_task_once(int tasks, int threads) {
  std::vector<int> by_task(tasks);
  std::vector<int> by_seat(threads);
  parallel_for(tasks, threads, [&](std::int64_t task, int seat) {
    ++by_task.at(task);
    ++by_seat.at(seat);
  });
  EXPECT_EQ(std::ranges::count(by_task, 1), tasks);
  EXPECT_EQ(std::accumulate(by_seat.begin(), by_seat.end(), 0), tasks);
}

TEST(Pool, RunsEachTaskOnceForManyCallers) {
  std::vector<std::jthread> callers(4);
  for (std::jthread& caller : callers) {
    caller = std::jthread([] {
      for (int round = 0; round < 500; ++round) expect_each_task_once(round % 70, 1 + round % 6);
    });
  }
}

TEST(Pool, WakesSleepingWorkers) {
  expect_each_task_once(8, 8);
  for (const int threads : {3, 8}) {
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
    const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(30);
    std::atomic<int> arrived = 0;
    parallel_for(threads, threads, [&](std::int64_t /*task*/, int /*seat*/) {
      for (++arrived; arrived < threads && std::chrono::steady_clock::now() < deadline;)
        std::this_thread::yield();
    });
    EXPECT_LT(std::chrono::steady_clock::now(), deadline);
  }
}

int default_count_with(const char* variable) {
  setenv("WARPFOLD_NUM_THREADS", variable, 1);
  set_thread_count(0);
  return thread_count();
}

TEST(ThreadCount, ComesFromTheSettingThenTheVariableThenTheAffinityMask) {
  EXPECT_EQ(default_count_with("7"), 7);
  set_thread_count(3);
  EXPECT_EQ(thread_count(), 3);
  for (const char* bad : {"many", "-1", "2x"}) EXPECT_THROW(default_count_with(bad), error) << bad;
#ifdef __linux__
  std::jthread([] {
    cpu_set_t one{};
    CPU_SET(sched_getcpu(), &one);
    ASSERT_EQ(sched_setaffinity(0, sizeof(one), &one), 0);
    EXPECT_EQ(default_count_with(""), 1);
  }).join();
#endif
  default_count_with("");
}

}  // namespace
}  // namespace warpfold::detail::cpu
