// The counterpart of OpenMP's `ordered` construct, for parallel_for.
#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <thread>

#include "cpu/kernels.hpp"

namespace warpfold::detail::cpu {

// Every task of one parallel_for calls `run` once, and the steps run one at a time in the order of the tasks.
// The pool starts tasks in that order, so the task that another waits for has always begun.
class ordered_section {
 public:
  template <class Step>
  void run(std::int64_t task, const Step& step) {
    const auto ticket = static_cast<std::uint32_t>(task);  // It may wrap, as far fewer tasks run at once.
    if (next_ticket_ != ticket) await(ticket);
    step();
    next_ticket_ = ticket + 1;
    next_ticket_.notify_all();
  }

 private:
  // Most waits are brief. In a longer one another thread has lost its core, and may need this one.
  void await(std::uint32_t ticket) const {
    const auto start = std::chrono::steady_clock::now();
    for (std::uint32_t seen = next_ticket_; seen != ticket; seen = next_ticket_) {
      const auto waited = std::chrono::steady_clock::now() - start;
      if (waited > std::chrono::microseconds(200)) {
        next_ticket_.wait(seen);
      } else if (waited > std::chrono::microseconds(5)) {
        std::this_thread::yield();
      }
    }
  }

  alignas(cache_line_bytes) std::atomic<std::uint32_t> next_ticket_ = 0;
};

}  // namespace warpfold::detail::cpu
