// One case of the CPU suites.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "report.hpp"
#include "warpfold/warpfold.hpp"

namespace bench::cpu {

enum class masking : std::uint8_t { none, where, skip_nan };

// A packed (outer, length, inner) array, reduced along its middle axis.
struct reduction_case {
  std::string group;
  warpfold::reduction op = warpfold::reduction::sum;
  warpfold::dtype type = warpfold::dtype::float32;
  std::int64_t outer = 1;
  std::int64_t length = 1;
  std::int64_t inner = 1;
  // If set, the values of an output instead run over the outer axis and the inner one, and `length` is kept.
  bool keeps_middle = false;
  // If set, everything is reduced, as the transpose of (length, inner).
  bool transposed = false;
  masking left_out = masking::none;
  std::vector<std::int64_t> offsets = {};  // If any, they cut the middle axis, and `outer` is 1.
  std::string label = {};                  // Added to the shape.
};

// Adds a row for one thread and one for all, each beside a plain read of the same memory on as many threads.
void measure(report& out, const reduction_case& work);

}  // namespace bench::cpu
