// A matrix product with its data, its reference, and random ones.
#pragma once

#include <string>

#include "support/random.hpp"
#include "support/row_call.hpp"

namespace warpfold::test {

struct product_call {
  array a;
  array b;
  layout output;
};

std::string to_string(const product_call& work);

// The bits of the output in row-major order, by scalar loops.
std::vector<uint64_t> reference_bits(const product_call& work);

// Random values in these layouts, with a dense output.
product_call random_product(dtype type, const layout& a, const layout& b, random_source& random);

// A call in which everything is drawn from the seed, with a few times `most` products at most.
product_call arbitrary_product(uint64_t seed, int64_t most);

}  // namespace warpfold::test
