// A call of any kind, with everything drawn from a seed.
#pragma once

#include <variant>

#include "support/exact_calls.hpp"
#include "support/matmul_call.hpp"
#include "support/random_bins.hpp"
#include "support/random_groups.hpp"
#include "support/random_rows.hpp"
#include "support/random_scan.hpp"

namespace warpfold::test {

using any_call = std::variant<call, scan_call, select_call, run_offsets_call, group_call, bin_call, row_call,
                              product_call>;

// Of ten, seven are reductions with groups, windows, weights or `empty`, and the others are `group`,
// `bincount` and `histogram`.
inline any_call arbitrary_call_with_groups(uint64_t seed, int64_t most) {
  random_source random(seed);
  const int kind = random.below(10);
  if (kind == 0) return arbitrary_group(random.bits(), most);
  if (kind == 1) return arbitrary_bincount(random.bits(), most);
  if (kind == 2) return arbitrary_histogram(random.bits(), most);
  using enum part_kind;
  const part_kind parts = random.pick({none, segments, windows, labels, labels, labels, groups});
  const bool exact = random.chance(0.25);
  return arbitrary_call_over(parts, exact, random.bits(), most);
}

// Of sixteen, four are reductions, two exact ones, three scans, one a compaction, two calls on rows, one a
// matrix product and three as above.
inline any_call arbitrary_call_of_any_kind(uint64_t seed, int64_t most) {
  random_source random(seed);
  const int kind = random.below(32);
  if (kind < 8) return arbitrary_call(random.bits(), most);
  if (kind < 12) return arbitrary_exact_call(random.bits(), most);
  if (kind < 18) return arbitrary_scan(random.bits(), most);
  if (kind < 19) return arbitrary_select(random.bits(), most);
  if (kind < 20) return arbitrary_run_offsets(random.bits(), most);
  if (kind < 24) return arbitrary_row_call(random.bits(), most);
  if (kind < 26) return arbitrary_product(random.bits(), most);
  return arbitrary_call_with_groups(random.bits(), most);
}

}  // namespace warpfold::test
