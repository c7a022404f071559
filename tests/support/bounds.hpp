// The error bounds of docs/guarantees.md.
#pragma once

#include "support/reference.hpp"

namespace warpfold::test {

// The results from `low` to `high`, given as bits.
struct interval {
  dtype type;
  uint64_t low;
  uint64_t high;

  [[nodiscard]] bool contains(uint64_t bits) const;
};

std::string to_string(const interval& range);

// var, std, norm or logsumexp in extended precision. Its own error is far below the bounds, and it is fast
// enough to check every call, which MPFR is not.
number estimate(reduction op, const sample& from, double correction);

// The results that lie within the bound, where the real-number answer is `truth`. For the operations above,
// and for sum, mean, prod, sum_of_squares and dot into a float type.
interval within_bound(reduction op, dtype result, const sample& from, double correction, number truth);

}  // namespace warpfold::test
