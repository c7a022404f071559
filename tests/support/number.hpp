// Elements of any type as bits and as numbers, with none of the library's conversions.
#pragma once

#include <bit>
#include <cstdint>
#include <limits>
#include <string>

#include "warpfold/core/dtype.hpp"

namespace warpfold::test {

using std::int64_t;
using std::uint64_t;

// Holds every value of every element type exactly.
using number = long double;
static_assert(std::numeric_limits<number>::digits >= 64);

inline constexpr number inf = std::numeric_limits<number>::infinity();
inline constexpr number nan = std::numeric_limits<number>::quiet_NaN();

inline constexpr std::array float_dtypes = {dtype::float16, dtype::bfloat16, dtype::float32, dtype::float64};

// Its product is the contract's. That of std::complex treats infinities otherwise.
struct plain_complex {
  double real;
  double imaginary;

  friend plain_complex operator*(plain_complex x, plain_complex y) {
    return {x.real * y.real - x.imaginary * y.imaginary, x.real * y.imaginary + x.imaginary * y.real};
  }
};

struct float_format {
  int exponent_bits;
  int fraction_bits;

  [[nodiscard]] constexpr int bias() const { return (1 << (exponent_bits - 1)) - 1; }
  [[nodiscard]] constexpr uint64_t sign() const { return uint64_t{1} << (exponent_bits + fraction_bits); }
  [[nodiscard]] constexpr uint64_t least_normal() const { return uint64_t{1} << fraction_bits; }
  [[nodiscard]] constexpr uint64_t one() const { return least_normal() * bias(); }
  [[nodiscard]] constexpr uint64_t infinity() const { return sign() - least_normal(); }
  [[nodiscard]] constexpr uint64_t quiet_nan() const { return infinity() | (least_normal() / 2); }
};

constexpr float_format format_of(dtype type) {
  if (type == dtype::float16) return {5, 10};
  if (type == dtype::bfloat16) return {8, 7};
  return type == dtype::float32 ? float_format{8, 23} : float_format{11, 52};
}

// The value of each pattern of 16 bits.
extern const std::array<float, 65536> float16_values;

// An integer or bool, modulo 2^64.
inline uint64_t widened(dtype type, uint64_t bits) {
  switch (type) {
    case dtype::boolean: return bits != 0 ? 1 : 0;
    case dtype::int8: return static_cast<uint64_t>(static_cast<std::int8_t>(bits));
    case dtype::int16: return static_cast<uint64_t>(static_cast<std::int16_t>(bits));
    case dtype::int32: return static_cast<uint64_t>(static_cast<std::int32_t>(bits));
    default: return bits;
  }
}

template <class Real = number>
Real decode(dtype type, uint64_t bits) {
  switch (type) {
    case dtype::float16: return float16_values[bits];
    case dtype::bfloat16: return std::bit_cast<float>(static_cast<std::uint32_t>(bits << 16));
    case dtype::float32: return std::bit_cast<float>(static_cast<std::uint32_t>(bits));
    case dtype::float64: return static_cast<Real>(std::bit_cast<double>(bits));
    case dtype::uint64: return static_cast<Real>(bits);
    default: return static_cast<Real>(static_cast<int64_t>(widened(type, bits)));
  }
}

// Rounds once to nearest even for a float type, and wraps for an integer one. Any NaN gives the contract's.
uint64_t encode(dtype type, number value);

// The low bits of `word` that an element of this type holds.
uint64_t truncated(dtype type, uint64_t word);

// The ends of a type's range, which for floats are the infinities.
number lowest_of(dtype type);
number highest_of(dtype type);

// Such as "1.5 (0x3e00)".
std::string show(dtype type, uint64_t bits);

}  // namespace warpfold::test
