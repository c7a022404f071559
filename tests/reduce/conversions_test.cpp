// Every 16-bit float, into and out of each device's arithmetic.
#include <algorithm>
#include <cmath>

#include "support/fixture.hpp"

namespace warpfold::test {
namespace {

WARPFOLD_SUITE(Conversions);

constexpr int64_t patterns = 65536;
constexpr std::array narrow_floats = {dtype::float16, dtype::bfloat16};

// Row i is the pattern i, then its unit in the last place times each of `fractions`.
array every_pattern_with(dtype type, const std::vector<number>& fractions) {
  const float_format format = format_of(type);
  array rows(type, dense({patterns, 1 + std::ssize(fractions)}));
  int64_t place = 0;
  for (uint64_t bits = 0; bits < patterns; ++bits) {
    const int exponent = std::clamp(std::ilogb(decode<double>(type, bits)), 1 - format.bias(), format.bias());
    rows.set(place++, bits);
    for (const number fraction : fractions)
      rows.set(place++, encode(type, std::ldexp(fraction, exponent - format.fraction_bits)));
  }
  return rows;
}

TEST_P(Conversions, EveryPatternWidens) {
  for (const dtype type : narrow_floats) {
    const array input = every_pattern_with(type, {});
    for (const dtype result : result_types(reduction::sum, type))
      check({.op = reduction::sum, .input = input, .result = result, .axes = {1}});
    check({.op = reduction::minmax, .input = input, .axes = {1}});
    check({.op = reduction::any, .input = input, .axes = {1}, .skip_nan = true});
  }
}

// Long rows take a device's vector loads, which may convert in their own way.
TEST_P(Conversions, EveryPatternWidensInALongRow) {
  constexpr int64_t length = 64;
  for (const dtype type : narrow_floats) {
    array rows = filled(type, dense({patterns, length}), -0.0);
    for (int64_t row = 0; row < patterns; ++row) rows.set(row * length + random().below(length), row);
    check({.op = reduction::sum, .input = rows, .result = dtype::float32, .axes = {1}});
  }
}

TEST_P(Conversions, EveryHalfwayPointNarrowsToEven) {
  for (const dtype type : narrow_floats) {
    for (const number nudge : {0.0, 0x1p-10, -0x1p-10})
      check({.op = reduction::sum, .input = every_pattern_with(type, {0.5, nudge}), .axes = {1}});
  }
}

// A mean narrows from float64, and reaches the points between subnormals that no sum can.
TEST_P(Conversions, EveryQuotientNarrowsOnce) {
  for (const dtype type : narrow_floats) {
    for (const std::size_t zeros : {1, 2, 3})
      check({.op = reduction::mean,
             .input = every_pattern_with(type, std::vector<number>(zeros)),
             .axes = {1}});
  }
}

}  // namespace
}  // namespace warpfold::test
