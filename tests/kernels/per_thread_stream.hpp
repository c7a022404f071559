#pragma once

#include <cstdint>

namespace kernel_test {

// Sums on the default stream, in a file that is compiled with --default-stream per-thread.
void sum_on_per_thread_default(const int* input, std::int64_t count, std::int64_t* output);

}  // namespace kernel_test
