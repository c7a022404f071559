#include "warpfold/core/quotient.hpp"

#include <gtest/gtest.h>

#include <cmath>
#include <random>

namespace warpfold::detail {
namespace {

// Each quotient is halfway between two doubles, or one unit of the numerator to either side of that.
TEST(RoundedQuotient, RoundsHalfwayCasesAndTheirNeighbours) {
  std::mt19937_64 random(1);
  for (int round = 0; round < 100'000; ++round) {
    constexpr std::uint64_t least = std::uint64_t{1} << 52;
    const std::uint64_t below = round % 8 == 0 ? 2 * least - 1 : least + random() % least;
    const uint128 factor = (random() >> (24 + random() % 38)) + 2;
    const auto shift = static_cast<int>(random() % 58);
    const uint128 halfway = (2 * uint128{below} + 1) * factor;
    const auto expect = [&](uint128 numerator, std::uint64_t significand) {
      ASSERT_EQ(rounded_quotient(numerator, 2 * factor << shift),
                std::ldexp(static_cast<double>(significand), -shift))
          << round;
    };
    expect(halfway - 1, below);
    expect(halfway, below + below % 2);
    expect(halfway + 1, below + 1);
    expect(halfway - factor, below);
  }
  EXPECT_EQ(rounded_quotient(0, uint128{1} << 90), 0);
}

}  // namespace
}  // namespace warpfold::detail
