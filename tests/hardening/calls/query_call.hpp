// The calls that wait and answer on the host: `group_count`, and the checks of offsets, windows and edges.
#pragma once

#include "support/compare.hpp"

namespace warpfold::test {

enum class query_kind : std::uint8_t { group_count, check_offsets, check_windows, check_edges };

// The first output is the number of groups, or for a check whether it passed. The second is a hash of the
// message of a check that failed.
struct query_call {
  query_kind kind;
  std::vector<array> inputs;
  int64_t length = 0;  // Of the axis that offsets or windows divide.

  void load_onto(stage& on) const;
};

std::string to_string(const query_call& work);
testing::AssertionResult are_right(const query_call& work, const std::vector<std::vector<uint64_t>>& results);

// A call in which everything is drawn from the seed, over at most about `most` values. Half of the checks
// have one value changed, which usually makes it a bad one.
query_call arbitrary_query(uint64_t seed, int64_t most);

}  // namespace warpfold::test
