// The CPU's scratch, and running out of memory. tests/cuda/memory_test.cpp has the same for a GPU.
#include <malloc.h>
#include <pthread.h>
#include <sys/resource.h>

#include <cstdlib>
#include <thread>

#include "support/any_call.hpp"
#include "support/fixture.hpp"

namespace warpfold::test {
namespace {

WARPFOLD_SUITE_ON(CpuMemory, device_id::cpu());

int64_t bytes_in_use() { return static_cast<int64_t>(mallinfo2().uordblks); }

// While it lives the process gets no more memory, and its heap has only crumbs left.
class exhausted_memory {
 public:
  exhausted_memory() {
    getrlimit(RLIMIT_AS, &saved_);
    const rlimit none = {0, saved_.rlim_max};
    setrlimit(RLIMIT_AS, &none);
    for (std::size_t bytes = 1 << 26; bytes >= 64; bytes /= 2) {
      while (void* memory = std::malloc(bytes)) taken_ = new (memory) block{taken_};
    }
  }
  exhausted_memory(const exhausted_memory&) = delete;
  exhausted_memory& operator=(const exhausted_memory&) = delete;
  ~exhausted_memory() {
    while (taken_ != nullptr) std::free(std::exchange(taken_, taken_->next));
    setrlimit(RLIMIT_AS, &saved_);
  }

 private:
  struct block {
    block* next;
  };
  rlimit saved_{};
  block* taken_ = nullptr;
};

// Whether the loaded call ran out of memory. With none left for the C++ error, that is a bad_alloc.
bool is_starved(const stage& loaded) try {
  const exhausted_memory nothing_left;
  loaded.launch(nullptr);
  return false;
} catch (const std::exception&) {
  return std::string_view(wf_last_error()).starts_with("the CPU has no memory left");
}

// Ends the process with 0 if all is well.
[[noreturn]] void starve_calls() {
  set_thread_count(4);
  stage own(device_id::cpu());
  int starved = 0;
  for (uint64_t seed = 0; seed < 300; ++seed) {
    const auto starve = [&](const auto& work) {
      own.load(work);
      const auto untouched = own.collect();
      release_scratch(own.device());
      if (is_starved(own)) {
        ++starved;
        if (own.collect() != untouched) return failure(work, "a failed call wrote to its output");
        own.launch(nullptr);
      }
      return are_right(work, own.collect());
    };
    if (const auto verdict =
            std::visit(starve, arbitrary_call_of_any_kind(seed, seed % 20 == 0 ? 1'000'000 : 20'000));
        !verdict) {
      std::cerr << verdict.message() << '\n';
      std::_Exit(1);
    }
  }
  std::cerr << starved << " calls ran out of memory\n";
  std::_Exit(starved > 200 ? 0 : 1);
}

// The main thread's stack could not grow while memory is exhausted. That of a new thread is mapped
// beforehand.
void starve_calls_on_a_small_stack() {
  mallopt(M_ARENA_MAX, 1);
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, 256 << 10);
  pthread_t thread{};
  if (pthread_create(&thread, &attributes, [](void* /*unused*/) -> void* { starve_calls(); }, nullptr) == 0)
    pthread_join(thread, nullptr);
}

TEST_P(CpuMemory, RunningOutIsAnErrorThatWritesNothingAndPasses) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");  // A new process, whose first call is starved too.
  EXPECT_EXIT(starve_calls_on_a_small_stack(), testing::ExitedWithCode(0), "");
}

TEST_P(CpuMemory, ScratchGoesOnRequestAndWithItsThread) {
  on_device().load(random_call(float32_sum, {.input = dense({601, 701}).stored_as({1, 0})}, random()));
  const auto come_and_go = [&] { std::jthread([&] { on_device().launch(nullptr); }).join(); };
  come_and_go();
  release_scratch(device());
  constexpr int64_t slack = 8192;
  const int64_t before = bytes_in_use();
  on_device().launch(nullptr);
  ASSERT_GT(bytes_in_use(), before + slack);
  release_scratch(device());
  EXPECT_LE(bytes_in_use(), before + slack);
  for (int thread = 0; thread < 50; ++thread) come_and_go();
  EXPECT_LE(bytes_in_use(), before + slack);
}

}  // namespace
}  // namespace warpfold::test
