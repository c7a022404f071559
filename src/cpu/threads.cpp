#include "cpu/threads.hpp"

#include <pthread.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <condition_variable>
#include <csignal>
#include <cstddef>
#include <mutex>
#include <thread>

#include "cpu/default_threads.hpp"
#include "cpu/float_environment.hpp"

namespace warpfold::detail::cpu {
namespace {

// A caller offers seats at its job and starts on the tasks at once. It then waits only for workers that took
// a seat, so one that is slow to wake costs nothing.
class pool {
 public:
  bool try_run(std::int64_t tasks, int threads, task_function* function, const void* context) {
    if (busy_.exchange(true, std::memory_order_acquire)) return false;
    hire(threads - 1);
    job_ = {function, context, tasks};
    next_task_ = 0;
    const int seats = std::min(threads - 1, workers_);
    unfinished_ = seats;
    free_seats_ = seats;
    wake(seats);
    work(0);
    unfinished_ -= free_seats_.exchange(0);
    while (unfinished_ != 0) std::this_thread::yield();
    busy_.store(false, std::memory_order_release);
    return true;
  }

 private:
  // If the system has no more threads to give, those we have do the work.
  void hire(int wanted) {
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
    if (count == workers_) return offered_.notify_all();
    for (int i = 0; i < count; ++i) offered_.notify_one();
  }

  void work(int seat) {
    for (std::int64_t task = next_task_++; task < job_.tasks; task = next_task_++)
      job_.function(job_.context, task, seat);
  }

  [[noreturn]] void serve() {
    const default_float_environment environment;
    for (;;) {
      await_offer();
      int seat = free_seats_;
      while (seat > 0 && !free_seats_.compare_exchange_weak(seat, seat - 1)) {
      }
      if (seat == 0) continue;
      work(seat);
      --unfinished_;
    }
  }

  // Calls tend to come in bursts, so a worker stays awake for about as long as waking it would take.
  void await_offer() {
    const auto bedtime = std::chrono::steady_clock::now() + std::chrono::microseconds(100);
    while (std::chrono::steady_clock::now() < bedtime) {
      if (free_seats_ > 0) return;
      std::this_thread::yield();
    }
    std::unique_lock lock(mutex_);
    offered_.wait(lock, [this] { return free_seats_ > 0; });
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
  std::condition_variable offered_;
  alignas(64) std::atomic<int> free_seats_ = 0;
  alignas(64) std::atomic<int> unfinished_ = 0;
  alignas(64) std::atomic<std::int64_t> next_task_ = 0;
};

// Never destroyed, as its workers may outlive main.
alignas(pool) std::byte pool_storage[sizeof(pool)];
constinit pool* shared_pool = nullptr;

constinit std::atomic<int> chosen_count = 0;
constinit std::atomic<int> default_count = 0;  // 0 until it is first needed.

// The child of a fork has none of the workers, and perhaps another affinity mask: it starts afresh.
void start_afresh() {
  shared_pool = new (pool_storage) pool;
  default_count = 0;
}

[[gnu::constructor(101)]] void on_load() {
  start_afresh();
  pthread_atfork(nullptr, nullptr, start_afresh);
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
