// Finding out what is wrong with a user's kernel, in words that say where to look.
#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>
#include <utility>

#include "ladder/harness/runner.hpp"

namespace ladder {

// `what()` is short enough for a row of the table, and `advice` has whole sentences.
struct kernel_fault : std::runtime_error {
  kernel_fault(const std::string& symptom, std::string sentences)
      : runtime_error(symptom), advice(std::move(sentences)) {}

  std::string advice;
};

// Runs `subject` on both sides of the edges of warps and blocks, and on `count` values. Throws kernel_fault
// at the first size at which it is wrong or stops.
void try_sizes(runner& subject, const rung& step, std::int64_t count, std::uint64_t seed);

// Throws the kernel_fault that explains why the process of `step` gave no answer for `count` values, or
// `reason` itself if the kernel is not to blame.
[[noreturn]] void explain_stop(const unavailable& reason, const rung& step, std::int64_t count);

}  // namespace ladder
