// Which group or bin each value belongs to, worked out slowly and with none of the library's code.
#pragma once

#include <vector>

#include "support/group_call.hpp"

namespace warpfold::test {

struct sorted_labels {
  std::vector<uint64_t> order;
  std::vector<uint64_t> offsets;
};

// What `group` must give.
sorted_labels sort_by_label(const labelling& by);
std::vector<uint64_t> group_sizes(const labelling& by);

// The bin of each value in row-major order, as a label.
labelling bins_of(const bin_call& work);

}  // namespace warpfold::test
