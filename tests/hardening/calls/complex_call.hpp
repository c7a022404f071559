// Calls on complex arrays. Each is a call on the real parts, with imaginary parts that lie as those do.
#pragma once

#include <variant>

#include "support/compare.hpp"

namespace warpfold::test {

// The two parts of each value side by side, along a last axis. With a `shift` of 1, the values are aligned
// only as their parts are.
array interleaved(const array& real, const array& imaginary, int shift);

// The complex view of an array that `interleaved` made.
output_view as_complex(const output_view& parts);

struct complex_reduction {
  call real;
  // One input of `dot` may be real.
  std::optional<array> imaginary = std::nullopt;
  std::optional<array> imaginary_partner = std::nullopt;
  int shift = 0;

  void load_onto(stage& on) const;
};

struct complex_scan {
  scan_call real;
  array imaginary;
  int shift = 0;

  void load_onto(stage& on) const;
};

struct complex_product {
  product_call real;
  array imaginary_a;
  array imaginary_b;
  int shift = 0;

  void load_onto(stage& on) const;
};

std::string to_string(const complex_reduction& work);
std::string to_string(const complex_scan& work);
std::string to_string(const complex_product& work);

// A complex result has its real part and then its imaginary part.
testing::AssertionResult are_right(const complex_reduction& work,
                                   const std::vector<std::vector<uint64_t>>& results);
testing::AssertionResult are_right(const complex_scan& work,
                                   const std::vector<std::vector<uint64_t>>& results);
testing::AssertionResult are_right(const complex_product& work,
                                   const std::vector<std::vector<uint64_t>>& results);

// Calls in which everything is drawn from the seed, over at most about `most` values.
complex_reduction arbitrary_complex_reduction(uint64_t seed, int64_t most);
complex_scan arbitrary_complex_scan(uint64_t seed, int64_t most);
complex_product arbitrary_complex_product(uint64_t seed, int64_t most);

// `norm` of real values, with an `ord` of 1 or infinity.
call arbitrary_norm_with_ord(uint64_t seed, int64_t most);

}  // namespace warpfold::test
