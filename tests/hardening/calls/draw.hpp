// Draws the kinds of call that support/any_call.hpp does not.
#pragma once

#include <variant>

#include "hardening/calls/accumulator_call.hpp"
#include "hardening/calls/complex_call.hpp"
#include "hardening/calls/formula_call.hpp"
#include "hardening/calls/query_call.hpp"
#include "support/recurrence_call.hpp"

namespace warpfold::test {

using complex_call = std::variant<complex_reduction, complex_scan, complex_product, call>;
using exact_total_call = std::variant<accumulator_call, total_norm_call>;
using other_call = std::variant<recurrence_call, formula_call, query_call>;

// Of ten, five are reductions, two scans, one a matrix product, and two real norms with `ord`, which share
// their kernels with complex ones.
inline complex_call arbitrary_complex_call(uint64_t seed, int64_t most) {
  random_source random(seed);
  const int kind = random.below(10);
  if (kind < 5) return arbitrary_complex_reduction(random.bits(), most);
  if (kind < 7) return arbitrary_complex_scan(random.bits(), most);
  if (kind < 8) return arbitrary_complex_product(random.bits(), most);
  return arbitrary_norm_with_ord(random.bits(), most);
}

inline exact_total_call arbitrary_exact_total(uint64_t seed, int64_t most) {
  random_source random(seed);
  if (random.chance(0.8)) return arbitrary_accumulation(random.bits(), most);
  return arbitrary_total_norm(random.bits(), most);
}

// Of ten, five are linear recurrences, four element-wise formulas, and one a query.
inline other_call arbitrary_other_call(uint64_t seed, int64_t most) {
  random_source random(seed);
  const int kind = random.below(10);
  if (kind < 5) return arbitrary_recurrence(random.bits(), most);
  if (kind < 9) return arbitrary_formula(random.bits(), most);
  return arbitrary_query(random.bits(), most);
}

}  // namespace warpfold::test
