#include "cpu/runtime/threads.hpp"

#include <pthread.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <condition_variable>
#include <csignal>
#include <cstddef>
#include <mutex>
#include <thread>

#include "cpu/runtime/default_threads.hpp"
#include "cpu/runtime/float_environment.hpp"

namespace warpfold::detail::cpu {
namespace {

// A caller opens one slot for each worker that it wants, and starts on the tasks at once. A slot's number is
// the worker's thread index. The caller then waits only for the workers that claimed a slot, so one that is
// slow to wake delays nothing.
class pool {
 public:
  bool try_run(std::int64_t tasks, int threads, task_function* function, const void* context) {
    if (busy_.exchange(true, std::memory_order_acquire)) return false;
    start_workers(threads - 1);
    job_ = {function, context, tasks};
    next_task_ = 0;
    const int slots = std::min(threads - 1, workers_);
    unfinished_ = slots;
    open_slots_ = slots;
    wake(slots);
    work(0);
    unfinished_ -= open_slots_.exchange(0);
    while (unfinished_ != 0) std::this_thread::yield();
    busy_.store(false, std::memory_order_release);
    return true;
  }

 private:
  // If the system has no more threads to give, those we have do the work.
  void start_workers(int wanted) {
    if (workers_ >= wanted) return;
    // Workers inherit this mask, which leaves asynchronous signals to the program's own threads. A fault goes
    // to the thread that caused it, and if it is blocked there it kills the process without any handler.
    sigset_t blocked;
    sigset_t before;
    sigfillset(&blocked);
    for (const int fault : {SIGBUS, SIGFPE, SIGILL, SIGSEGV, SIGSYS, SIGTRAP}) sigdelset(&blocked, fault);
    pthread_sigmask(SIG_SETMASK, &blocked, &before);
    const auto start = [](void* self) -> void* { static_cast<pool*>(self)->serve(); };
    for (pthread_t thread{}; workers_ < wanted && pthread_create(&thread, nullptr, start, this) == 0;
         ++workers_)
      pthread_detach(thread);
    pthread_sigmask(SIG_SETMASK, &before, nullptr);
  }

  void wake(int count) {
    const std::scoped_lock lock(mutex_);
    if (count == workers_) return job_posted_.notify_all();
    for (int i = 0; i < count; ++i) job_posted_.notify_one();
  }

  void work(int thread) {
    for (std::int64_t task = next_task_++; task < job_.tasks; task = next_task_++)
      job_.function(job_.context, task, thread);
  }

  [[noreturn]] void serve() {
    const default_float_environment environment;
    for (;;) {
      wait_for_job();
      int thread = open_slots_;
      while (thread > 0 && !open_slots_.compare_exchange_weak(thread, thread - 1)) {
      }
      if (thread == 0) continue;
      work(thread);
      --unfinished_;
    }
  }

  // Calls tend to come in bursts, so a worker stays awake for about as long as waking it would take.
  void wait_for_job() {
    const auto deadline = std::chrono::steady_clock::now() + std::chrono::microseconds(100);
    while (std::chrono::steady_clock::now() < deadline) {
      if (open_slots_ > 0) return;
      std::this_thread::yield();
    }
    std::unique_lock lock(mutex_);
    job_posted_.wait(lock, [this] { return open_slots_ > 0; });
  }

  struct job {
    task_function* function;
    const void* context;
    std::int64_t tasks;
  };

  std::atomic<bool> busy_ = false;  // Its holder alone writes `workers_` and `job_`.
  int workers_ = 0;
  job job_{};
  std::mutex mutex_;
  std::condition_variable job_posted_;
  alignas(64) std::atomic<int> open_slots_ = 0;
  alignas(64) std::atomic<int> unfinished_ = 0;
  alignas(64) std::atomic<std::int64_t> next_task_ = 0;
};

// Never destroyed, as its workers may outlive main.
alignas(pool) std::byte pool_storage[sizeof(pool)];
constinit pool* shared_pool = nullptr;

constinit std::atomic<int> chosen_count = 0;
constinit std::atomic<int> default_count = 0;  // 0 until it is first needed.

// The child of a fork has none of the workers, and perhaps another affinity mask.
void reset_pool() {
  shared_pool = new (pool_storage) pool;
  default_count = 0;
}

[[gnu::constructor(101)]] void on_load() {
  reset_pool();
  pthread_atfork(nullptr, nullptr, reset_pool);
}

}  // namespace

void set_thread_count(int count) {
  chosen_count = count;
  default_count = 0;
}

int thread_count() {
  int count = chosen_count;
  if (count == 0) count = default_count;
  if (count == 0) default_count = count = default_thread_count();
  return std::min(count, max_threads);
}

void run_on_pool(std::int64_t tasks, int threads, task_function* function, const void* context) {
  if (shared_pool->try_run(tasks, static_cast<int>(std::min<std::int64_t>(threads, tasks)), function,
                           context))
    return;
  for (std::int64_t task = 0; task < tasks; ++task) function(context, task, 0);
}

}  // namespace warpfold::detail::cpu
