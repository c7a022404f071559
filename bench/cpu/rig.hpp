// Memory, threads and clocks for the CPU suites.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "warpfold/warpfold.hpp"

namespace bench::cpu {

// Inputs are this large, so that no cache holds them.
inline constexpr std::int64_t input_bytes = std::int64_t{512} << 20;

// `input_bytes` of random values: floats from -1 to 3, integers from -100 (or 0) to 100. They last until
// another type is asked for.
const std::byte* random_values(warpfold::dtype type);

// Room for any output.
std::byte* output_memory();

// The time of a plain SIMD loop that reads `bytes` from `data`. Starting the threads is not timed.
double seconds_to_read(const std::byte* data, std::int64_t bytes, int threads);

// The same for memcpy, with the bytes divided equally among the threads.
double seconds_to_copy(std::byte* to, const std::byte* from, std::int64_t bytes, int threads);

// One, and the library's default.
std::vector<int> thread_counts();

template <class Work>
double seconds_of(const Work& work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

}  // namespace bench::cpu
