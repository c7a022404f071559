// `bincount` and `histogram`, drawn at random.
#pragma once

#include "support/group_call.hpp"
#include "support/random.hpp"

namespace warpfold::test {

// The edges of equal bins from `low` to `high`, as nearly as the type allows.
array uniform_edges(dtype type, int64_t bins, number low, number high);

// Values on the edges, next to them, between them and outside them.
array values_around(const array& edges, dtype type, const layout& where, random_source& random);

// Calls in which everything is drawn from the seed, over at most about `most` values.
bin_call arbitrary_bincount(uint64_t seed, int64_t most);
bin_call arbitrary_histogram(uint64_t seed, int64_t most);

}  // namespace warpfold::test
