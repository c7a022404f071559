// Labels and windows, drawn at random.
#pragma once

#include <vector>

#include "support/call.hpp"
#include "support/random.hpp"

namespace warpfold::test {

inline constexpr std::array label_dtypes = {dtype::boolean, dtype::int8,   dtype::int16,
                                            dtype::int32,   dtype::int64,  dtype::uint8,
                                            dtype::uint16,  dtype::uint32, dtype::uint64};

enum class label_spread : std::uint8_t {
  even,
  zipf,
  one_giant,  // One group has nearly all, or all.
  few_used,   // Most groups are empty.
  runs,       // Neighbours are mostly equal.
  tile_edges  // The groups' sizes are next to those at which a back end changes its method.
};

inline constexpr std::array label_spreads = {label_spread::even,      label_spread::zipf,
                                             label_spread::one_giant, label_spread::few_used,
                                             label_spread::runs,      label_spread::tile_edges};

// A label that its type cannot hold wraps. About `stray_share` of them are negative or too large, and many of
// those would be in range if only their low bits were read.
labelling random_labels(dtype type, const layout& where, int64_t group_count, label_spread spread,
                        random_source& random, double stray_share = 0);

// Dense int64 labels in a random order, whose groups have these sizes.
labelling labels_of_sizes(const std::vector<int64_t>& sizes, random_source& random);

// Of any type, layout and spread, in at most `most_groups` groups.
labelling arbitrary_labels(const extents& shape, int64_t most_groups, random_source& random);

// One axis, which is mostly dense.
layout random_line(int64_t length, random_source& random);

// With types and strides that are drawn.
prepared_groups prepare(const labelling& by, random_source& random);

// Windows of an axis of this length, whose number and lengths add up to about `most` at most.
window_bounds arbitrary_windows(int64_t length, int64_t most, random_source& random);

}  // namespace warpfold::test
