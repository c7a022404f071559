// An element-wise formula, with its data.
#pragma once

#include "support/compare.hpp"

namespace warpfold::test {

struct formula_call {
  detail::formula chosen;
  std::vector<array> inputs;  // x, y and `scale`, which broadcast to the output.
  output_form output;
  double constant = 0;
  std::optional<array> where = std::nullopt;
  bool in_place = false;  // Whether the output is x itself.

  void load_onto(stage& on) const;
};

std::string to_string(const formula_call& work);

// The reference is a scalar loop over the library's definitions, which the tests in tests/rows check.
testing::AssertionResult are_right(const formula_call& work,
                                   const std::vector<std::vector<uint64_t>>& results);

// A call in which everything is drawn from the seed, over at most about `most` values.
formula_call arbitrary_formula(uint64_t seed, int64_t most);

}  // namespace warpfold::test
