// One pool of threads, shared by every call in the process.
#pragma once

#include <cstdint>

namespace warpfold::detail::cpu {

inline constexpr int max_threads = 1024;

// 0 restores the default, which is then read from the environment again.
void set_thread_count(int count);
int thread_count();

using task_function = void(const void* context, std::int64_t task, int thread) noexcept;

void run_on_pool(std::int64_t tasks, int threads, task_function* function, const void* context);

// Calls `body(task, thread)` once for each task, on the caller and up to `threads - 1` workers. `thread` is
// an index below `threads`, and no two calls that run at once have the same. Tasks start in order. A caller
// that finds the pool busy runs all of its tasks itself.
template <class Body>
void parallel_for(std::int64_t tasks, int threads, const Body& body) {
  if (threads <= 1 || tasks <= 1) {
    for (std::int64_t task = 0; task < tasks; ++task) body(task, 0);
    return;
  }
  const auto call = [](const void* context, std::int64_t task, int thread) noexcept {
    (*static_cast<const Body*>(context))(task, thread);
  };
  run_on_pool(tasks, threads, call, &body);
}

}  // namespace warpfold::detail::cpu
