#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <thread>

#include "cpu/kernels.hpp"

namespace warpfold::detail::cpu {

// Lets every task of one parallel_for take a short step in the order of the tasks. The pool starts them in
// that order, so the task that another waits for has always begun.
class relay {
 public:
  template <class Step>
  void in_turn(std::int64_t task, const Step& step) {
    const auto ticket = static_cast<std::uint32_t>(task);  // Too few run at once for two to share one.
    if (turn_ != ticket) await(ticket);
    step();
    turn_ = ticket + 1;
    turn_.notify_all();
  }

 private:
  // Most waits are brief. In a longer one another thread has lost its core, and may need this one.
  void await(std::uint32_t ticket) const {
    const auto start = std::chrono::steady_clock::now();
    for (std::uint32_t seen = turn_; seen != ticket; seen = turn_) {
      const auto waited = std::chrono::steady_clock::now() - start;
      if (waited > std::chrono::microseconds(200)) {
        turn_.wait(seen);
      } else if (waited > std::chrono::microseconds(5)) {
        std::this_thread::yield();
      }
    }
  }

  alignas(cache_line_bytes) std::atomic<std::uint32_t> turn_ = 0;
};

}  // namespace warpfold::detail::cpu
