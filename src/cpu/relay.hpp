#pragma once

#include <atomic>
#include <cstdint>
#include <thread>

#include "cpu/kernels.hpp"

namespace warpfold::detail::cpu {

// Lets every task of one parallel_for take a short step in the order of the tasks. The pool starts them in
// that order, so the task that another waits for is always running.
class relay {
 public:
  template <class Step>
  void in_turn(std::int64_t task, const Step& step) {
    for (int tries = 0; turn_.load(std::memory_order_acquire) != task;) {
      tries < patience ? void(++tries) : std::this_thread::yield();
    }
    step();
    turn_.store(task + 1, std::memory_order_release);
  }

 private:
  static constexpr int patience = 4096;  // After so many tries, the other thread may be waiting for a core.
  alignas(cache_line_bytes) std::atomic<std::int64_t> turn_ = 0;
};

}  // namespace warpfold::detail::cpu
