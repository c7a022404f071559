#include "support/number.hpp"

#include <algorithm>
#include <cmath>
#include <iomanip>
#include <sstream>

namespace warpfold::test {
namespace {

// Counts the magnitude in units of its last place. A count that rounds up to the next power of two carries
// into the exponent field by itself.
uint64_t encode_16_bits(float_format format, number value) {
  const uint64_t sign = std::signbit(value) ? format.sign() : 0;
  if (std::isinf(value)) return sign | format.infinity();
  const int exponent = std::max(std::ilogb(value), 1 - format.bias());
  const auto units =
      static_cast<uint64_t>(std::rint(std::ldexp(std::abs(value), format.fraction_bits - exponent)));
  return sign | std::min(format.least_normal() * (exponent + format.bias() - 1) + units, format.infinity());
}

}  // namespace

const std::array<float, 65536> float16_values = []() noexcept {
  std::array<float, 65536> values{};
  for (int bits = 0; bits < 0x8000; ++bits) {
    const int exponent = bits / 1024;
    const int fraction = bits % 1024;
    number value = exponent == 0 ? std::ldexp(fraction, -24) : std::ldexp(1024 + fraction, exponent - 25);
    if (exponent == 31) value = fraction == 0 ? inf : nan;
    values[bits] = static_cast<float>(value);
    values[bits + 0x8000] = -values[bits];
  }
  return values;
}();

uint64_t encode(dtype type, number value) {
  if (!is_float(type)) {
    return truncated(type, value < 0 ? 0 - static_cast<uint64_t>(-value) : static_cast<uint64_t>(value));
  }
  if (std::isnan(value)) return format_of(type).quiet_nan();
  if (type == dtype::float64) return std::bit_cast<uint64_t>(static_cast<double>(value));
  if (type == dtype::float32) return std::bit_cast<std::uint32_t>(static_cast<float>(value));
  return encode_16_bits(format_of(type), value);
}

uint64_t truncated(dtype type, uint64_t word) { return word & (~uint64_t{0} >> (64 - 8 * size_of(type))); }

number highest_of(dtype type) {
  if (is_float(type)) return inf;
  if (type == dtype::boolean) return 1;
  return truncated(type, ~uint64_t{0}) >> (is_unsigned(type) ? 0 : 1);
}

number lowest_of(dtype type) {
  return type == dtype::boolean || is_unsigned(type) ? 0 : -highest_of(type) - 1;
}

std::string show(dtype type, uint64_t bits) {
  std::ostringstream text;
  text << std::setprecision(20) << decode(type, bits) << " (0x" << std::hex << bits << ")";
  return text.str();
}

}  // namespace warpfold::test
