// Calls on exact accumulators, and `total_norm`. The reference is MPFR's result for all the values together.
#pragma once

#include "support/compare.hpp"

namespace warpfold::test {

// Each step is added to one of two accumulators, which are then merged and rounded. The outputs are the
// results, the count of each cell, and a hash of the stored form.
struct accumulator_call {
  exact_kind kind;
  std::vector<call> steps;  // Exact reductions that differ only in their values, strides and masks.
  std::size_t steps_of_first = 0;
  bool is_stored = false;  // Whether the second accumulator passes through its stored form before the merge.

  void load_onto(stage& on) const;
};

struct total_norm_call {
  struct operand {
    array values;
    bool is_complex = false;  // If so, `interleaved` made the values.
  };

  std::vector<operand> arrays;
  dtype result;
  bool uses_accumulator = false;  // Whether the arrays go to `add_squares`, in two halves.

  void load_onto(stage& on) const;
};

std::string to_string(const accumulator_call& work);
std::string to_string(const total_norm_call& work);

testing::AssertionResult are_right(const accumulator_call& work,
                                   const std::vector<std::vector<uint64_t>>& results);
testing::AssertionResult are_right(const total_norm_call& work,
                                   const std::vector<std::vector<uint64_t>>& results);

// Calls in which everything is drawn from the seed, over at most about `most` values.
accumulator_call arbitrary_accumulation(uint64_t seed, int64_t most);
total_norm_call arbitrary_total_norm(uint64_t seed, int64_t most);

}  // namespace warpfold::test
