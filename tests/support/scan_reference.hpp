// What the contract says a scan or a compaction must give, with none of the library's code.
#pragma once

#include <vector>

#include "support/scan_call.hpp"

namespace warpfold::test {

// The bits of the output, in row-major order.
std::vector<uint64_t> reference_bits(const scan_call& work);

// The same for a cumulative product of complex `values`, which take the place of the input's in row-major
// order.
std::vector<plain_complex> cumulative_products(const scan_call& work,
                                               const std::vector<plain_complex>& values);

// All that a compaction finds, however little of it fits in the output.
std::vector<uint64_t> selected_values(const array& input, const array& mask);
std::vector<uint64_t> offsets_of_runs(const array& keys);

}  // namespace warpfold::test
