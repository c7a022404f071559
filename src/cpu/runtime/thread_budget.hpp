// How many threads a call takes.
#pragma once

#include <algorithm>
#include <cstdint>

#include "cpu/runtime/threads.hpp"
#include "cpu/tuning.hpp"

namespace warpfold::detail::cpu {

// The limit on all threads' private buffers together. It leaves room for the partials that they share within
// the promised 2% of the input plus 16 MiB.
inline std::int64_t scratch_budget_for(std::int64_t input_bytes) { return (12 << 20) + input_bytes / 128; }

// The limit on the partials that threads share.
inline std::int64_t partials_budget_for(std::int64_t input_bytes) { return (2 << 20) + input_bytes / 128; }

// No reduction takes more.
inline std::int64_t most_scratch_for(std::int64_t input_bytes) {
  return scratch_budget_for(input_bytes) + partials_budget_for(input_bytes);
}

// How many threads have enough work among `values` values to be worth waking.
inline int useful_threads(std::int64_t values, int value_bytes) {
  const std::int64_t useful = values / (tuning::bytes_per_thread / value_bytes);
  return useful <= 1 ? 1 : static_cast<int>(std::min<std::int64_t>(useful, thread_count()));
}

// How many of `threads` can each have `bytes` of scratch within the budget.
inline int affordable_threads(int threads, std::int64_t bytes, std::int64_t input_bytes) {
  if (threads == 1) return 1;
  return static_cast<int>(std::clamp<std::int64_t>(scratch_budget_for(input_bytes) / bytes, 1, threads));
}

}  // namespace warpfold::detail::cpu
