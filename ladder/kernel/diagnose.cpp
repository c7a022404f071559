#include "ladder/kernel/diagnose.hpp"

#include <fmt/format.h>

#include <cmath>
#include <csignal>
#include <cstdlib>
#include <set>

#include "ladder/harness/check.hpp"
#include "ladder/harness/inputs.hpp"
#include "ladder/kernel/compile.hpp"

namespace ladder {
namespace {

std::string values_text(std::int64_t count) {
  return fmt::format("{} value{}", count, count == 1 ? "" : "s");
}

std::string sanitizer_text(std::string_view tool, const rung& step, std::int64_t count) {
  return fmt::format(
      "To look for the line, run:\n  compute-sanitizer --tool {} --target-processes all warpfold ladder "
      "--once --size {} --kernel '{}'",
      tool, count, step.kernel->file);
}

// The driver and the runtime give these errors the same numbers.
std::string_view meaning_of(int cuda_error) {
  switch (cuda_error) {
    case 1:
    case 9:
      return "CUDA refused an argument, most likely a launch's. A grid needs at least one block, so round "
             "the division up. A block has at most 1024 threads, and by default 48 KiB of shared memory.";
    case 700:
      return "A thread used an address that is not its to use. Check each index against its array's "
             "length, in shared memory too. An `extern __shared__` array needs its size as the launch's "
             "third argument.";
    case 701: return "A block needs more registers than a multiprocessor has. Give it fewer threads.";
    case 710: return "An assert in a kernel failed. Its message is above.";
    case 716:
      return "A thread used a misaligned address. A float4 must start at an index that is a multiple of "
             "four.";
    default: return "The CUDA Runtime API's manual lists that number under cudaError.";
  }
}

// A sum of ones is the number of values that reached the total.
std::string_view advice_on_ones(float result, double count) {
  if (std::isnan(result)) {
    return "The ladder puts NaN after the values and in the scratch, so a thread probably read past the "
           "end, or read memory that nothing had written. A thread whose index is not below `count` must "
           "add 0.";
  }
  if (result == 0) {
    return "Nothing reached `*total`. Check that a kernel writes there, and that a last block with few "
           "values is launched and added too.";
  }
  if (result < count) {
    return "Values were lost. If threads or blocks share a total, `=` and `+=` overwrite each other's "
           "updates: use atomicAdd. Also check that the number of blocks is rounded up, that every step "
           "of a tree is taken, and that __syncthreads() stands between the steps.";
  }
  return "Values were counted twice, or something else was added. Check that only one thread of a block "
         "adds the block's total, that no two threads load one value, and that shared memory is written "
         "before it is read.";
}

void try_size(runner& subject, const rung& step, std::int64_t count, std::uint64_t seed,
              const std::string& right_so_far) {
  const auto require = [&](std::string_view kind, const sample& input, double depth, const auto& advice) {
    subject.load(input.values, 0);
    // A race may show in only some calls, and a kernel that changes its input is right only in the first.
    const std::vector<float> first = subject.run();
    const std::vector<float> second = subject.run();
    const bool first_is_right = judge(input, first, task::sum, depth).within;
    if (first_is_right && judge(input, second, task::sum, depth).within) return;
    const float result = first_is_right ? second[0] : first[0];
    std::string text = fmt::format("On {}, {}, the sum is {:.9g}, but the kernel gave {:.9g}.{}\n",
                                   values_text(count), kind, input.sum, result, right_so_far);
    if (first_is_right) {
      text +=
          "The call before, on the same input, was right. So threads race, or a call changes `values` or "
          "leaves something behind that the next one uses. " +
          sanitizer_text("racecheck", step, count);
    } else {
      text += advice(result);
    }
    throw kernel_fault("a wrong sum of " + values_text(count), text);
  };
  // Up to 2^24, no order of adding ones rounds.
  if (count <= 1 << 24) {
    require("all ones", sample(std::vector<float>(count, 1)), 0,
            [count](float result) { return advice_on_ones(result, static_cast<double>(count)); });
  }
  require("small integers", sample(small_integers(count, seed)), 0, [](float /*result*/) {
    return "No order of adding these rounds, so some values were read in place of others, or were lost. "
           "Check the index of each load, and that negative values are kept.";
  });
  require("fractions", sample(uniform_values(count, seed)), step.depth(static_cast<double>(count), 1),
          [](float /*result*/) {
            return "Integers were summed rightly, and this error is more than rounding in float32 "
                   "explains. Check that no partial sum is held in an integer or a half.";
          });
}

}  // namespace

void try_sizes(runner& subject, const rung& step, std::int64_t count, std::uint64_t seed) {
  std::set<std::int64_t> sizes = {1, 2, 1003, 3'000'002, count};
  for (const std::int64_t edge : {32, 256, 1024, 65'536}) sizes.insert({edge - 1, edge, edge + 1});
  std::string right_so_far;
  for (const std::int64_t size : sizes) {
    try {
      try_size(subject, step, size, seed, right_so_far);
    } catch (const unavailable& reason) {
      explain_stop(reason, step, size);
    }
    right_so_far = fmt::format(" It was right at each smaller size that was tried, up to {}.", size);
  }
}

void explain_stop(const unavailable& reason, const rung& step, std::int64_t count) {
  const std::string where = " on " + values_text(count);
  if (const auto* ended = dynamic_cast<const process_ended*>(&reason)) {
    if (ended->signal == SIGALRM) {
      throw kernel_fault(
          fmt::format("no answer in {} s{}", step.kernel->time_limit, where),
          "The call was stopped at the time limit. Look for a loop whose condition never changes, a "
          "__syncthreads() that only some threads reach, or a block that waits for another, which may not "
          "have started. If the kernel is only slow, raise --time-limit.");
    }
    if (ended->signal == SIGSEGV) {
      throw kernel_fault("a crash on the CPU" + where,
                         "`launch` runs on the CPU, but `values`, `total` and `scratch` point into the "
                         "GPU's memory. Read and write them only in a kernel, or through cudaMemcpy.");
    }
    throw kernel_fault(
        "its process ended" + where,
        "`launch` must return. Look for a call of exit or abort, a failed assert or an exception.");
  }
  constexpr std::string_view mark = "failed with CUDA error ";
  const std::string text = reason.what();
  const std::size_t found = text.find(mark);
  if (found == std::string::npos) throw reason;
  const int error = std::stoi(text.substr(found + mark.size()));
  constexpr int out_of_memory = 2;
  if (error == out_of_memory)
    throw unavailable("the GPU has too little free memory for " + values_text(count));
  throw kernel_fault(fmt::format("CUDA error {}{}", error, where),
                     fmt::format("{} {}", meaning_of(error), sanitizer_text("memcheck", step, count)));
}

}  // namespace ladder
