#include "cpu/runtime/threads.hpp"

#include <gtest/gtest.h>
#include <sched.h>
#include <sys/mman.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <map>
#include <numeric>
#include <thread>
#include <vector>

#include "cpu/runtime/default_threads.hpp"
#include "warpfold/core/error.hpp"

namespace warpfold::detail::cpu {
namespace {

// The counts are not atomic, so that a shared thread index or an early return is a race for TSan to find.
void expect_each_task_once(int tasks, int threads) {
  std::vector<int> by_task(tasks);
  std::vector<int> by_thread(threads);
  parallel_for(tasks, threads, [&](std::int64_t task, int thread) {
    ++by_task.at(task);
    ++by_thread.at(thread);
  });
  EXPECT_EQ(std::ranges::count(by_task, 1), tasks);
  EXPECT_EQ(std::accumulate(by_thread.begin(), by_thread.end(), 0), tasks);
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
    parallel_for(threads, threads, [&](std::int64_t /*task*/, int /*thread*/) {
      for (++arrived; arrived < threads && std::chrono::steady_clock::now() < deadline;)
        std::this_thread::yield();
    });
    EXPECT_LT(std::chrono::steady_clock::now(), deadline);
  }
}

// Only a worker reads the page that the file no longer has.
void read_truncated_mapping_on_a_worker() {
  std::signal(SIGBUS, [](int /*signal*/) { std::_Exit(42); });
  const auto* page =
      static_cast<const volatile char*>(mmap(nullptr, 1, PROT_READ, MAP_SHARED, fileno(std::tmpfile()), 0));
  parallel_for(2, 2, [&](std::int64_t /*task*/, int thread) {
    if (thread != 0) std::_Exit(*page);
    std::this_thread::sleep_for(std::chrono::seconds(30));
  });
}

TEST(WorkerSignals, AFaultReachesTheProgramsHandler) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  EXPECT_EXIT(read_truncated_mapping_on_a_worker(), testing::ExitedWithCode(42), "");
}

TEST(WorkerSignals, OnlyAsynchronousOnesAreBlocked) {
  std::atomic<int> arrived = 0;
  sigset_t blocked{};
  parallel_for(2, 2, [&](std::int64_t /*task*/, int thread) {
    if (thread != 0) pthread_sigmask(SIG_BLOCK, nullptr, &blocked);
    for (++arrived; arrived < 2;) std::this_thread::yield();
  });
  for (const int signal : {SIGINT, SIGTERM, SIGCHLD}) EXPECT_EQ(sigismember(&blocked, signal), 1) << signal;
  for (const int fault : {SIGBUS, SIGFPE, SIGILL, SIGSEGV})
    EXPECT_EQ(sigismember(&blocked, fault), 0) << fault;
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

TEST(ThreadCount, OpenMpsVariableOnlyLowersTheDefault) {
  const int cores = default_count_with("0");
  for (const char* one : {"1", " 1", "1,4"}) {
    setenv("OMP_NUM_THREADS", one, 1);
    EXPECT_EQ(default_count_with(""), 1) << one;
  }
  EXPECT_EQ(default_count_with("7"), 7);
  EXPECT_EQ(default_count_with("0"), cores);
  for (const char* ignored : {"100000", "0", "-1", "all", ""}) {
    setenv("OMP_NUM_THREADS", ignored, 1);
    EXPECT_EQ(default_count_with(""), cores) << ignored;
  }
  unsetenv("OMP_NUM_THREADS");
}

// The quota of a process that is in the listed cgroups, where the mount holds these files.
std::optional<int> quota_of(const std::string& cgroups, std::map<std::string, std::string> files) {
  std::string mount = testing::TempDir() + "cgroup-XXXXXX";
  const std::filesystem::path root = mkdtemp(mount.data());
  files["membership"] = cgroups;
  for (const auto& [name, text] : files) {
    create_directories((root / name).parent_path());
    std::ofstream(root / name) << text << '\n';
  }
  const std::optional<int> quota = cgroup_quota(root / "membership", root);
  remove_all(root);
  return quota;
}

TEST(ThreadCount, TheQuotaIsTheTightestOfTheCgroupsAboveTheProcess) {
  EXPECT_EQ(quota_of("0::/", {{"cpu.max", "max 100000"}}), std::nullopt);
  EXPECT_EQ(quota_of("0::/", {{"cpu.max", "20000 100000"}}), 1);
  EXPECT_EQ(quota_of("0::/pod/a:b", {{"pod/a:b/cpu.max", "800000 100000"},
                                     {"pod/cpu.max", "250000 100000"},
                                     {"other/cpu.max", "100000 100000"}}),
            3);
  EXPECT_EQ(
      quota_of("5:cpuset:/other\n4:cpu,cpuacct:/docker/id\n0::/", {{"cpu/cpu.cfs_quota_us", "200000"},
                                                                   {"cpu/cpu.cfs_period_us", "50000"},
                                                                   {"cpu/other/cpu.cfs_quota_us", "50000"},
                                                                   {"cpu/other/cpu.cfs_period_us", "50000"}}),
      4);
  EXPECT_EQ(quota_of("1:cpu:/", {{"cpu/cpu.cfs_quota_us", "-1"}, {"cpu/cpu.cfs_period_us", "100000"}}),
            std::nullopt);
  EXPECT_EQ(quota_of("", {}), std::nullopt);
}

}  // namespace
}  // namespace warpfold::detail::cpu
