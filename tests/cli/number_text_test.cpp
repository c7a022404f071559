#include "output/number_text.hpp"

#include <gtest/gtest.h>

#include <cmath>
#include <cstdint>
#include <limits>

namespace warpfold::cli::test {
namespace {

int significant_digits(std::string text) {
  text = text.substr(0, text.find('e'));
  std::erase(text, '.');
  return static_cast<int>(text.find_last_not_of('0') - text.find_first_not_of('0')) + 1;
}

// Tries the decimals of that many digits on both sides of `value`.
template <class Half>
bool can_be_written_with(int digits, Half value) {
  const double exact = static_cast<float>(value);
  const int exponent = static_cast<int>(std::floor(std::log10(exact))) - digits + 1;
  const long nearest = std::lround(exact / std::pow(10.0, exponent));
  for (long significand = nearest - 1; significand <= nearest + 1; ++significand) {
    if (Half(std::stod(fmt::format("{}e{}", significand, exponent))).bits == value.bits) return true;
  }
  return false;
}

template <class Half>
void check_every_finite_value() {
  for (std::uint16_t bits = 1; std::isfinite(static_cast<float>(Half::from_bits(bits))); ++bits) {
    const Half value = Half::from_bits(bits);
    const std::string text = number_text(value);
    ASSERT_EQ(Half(std::stod(text)).bits, bits) << text;
    ASSERT_EQ(number_text(Half::from_bits(bits | 0x8000)), "-" + text);
    const int digits = significant_digits(text);
    ASSERT_FALSE(digits > 1 && can_be_written_with(digits - 1, value)) << text;
  }
}

TEST(number_text, every_float16_is_shortest_and_reads_back) { check_every_finite_value<float16>(); }
TEST(number_text, every_bfloat16_is_shortest_and_reads_back) { check_every_finite_value<bfloat16>(); }

TEST(number_text, goes_by_the_type) {
  EXPECT_EQ(number_text(float16(0.1)), "0.1");
  EXPECT_EQ(number_text(0.1F), "0.1");
  EXPECT_EQ(number_text(double{0.1F}), "0.10000000149011612");
  EXPECT_EQ(number_text(std::int8_t{-65}), "-65");
  EXPECT_EQ(number_text(std::uint8_t{65}), "65");
  EXPECT_EQ(number_text(std::numeric_limits<std::uint64_t>::max()), "18446744073709551615");
}

TEST(number_text, spells_the_special_values) {
  EXPECT_EQ(number_text(float16(-0.0)), "-0");
  EXPECT_EQ(number_text(float16(-1e9)), "-inf");
  EXPECT_EQ(number_text(bfloat16(std::nan(""))), "nan");
}

}  // namespace
}  // namespace warpfold::cli::test
