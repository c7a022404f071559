#include "support/random_values.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

namespace warpfold::test {
namespace {

template <class Draw>
array generate(dtype type, const layout& where, const Draw& draw) {
  array values(type, where);
  for (int64_t place = 0, end = where.end(); place < end; ++place) values.set(place, draw());
  return values;
}

template <class Draw>
void sprinkle(array& values, double share, random_source& random, const Draw& draw) {
  if (!is_float(values.type())) return;
  for (int64_t place = 0, end = values.where().end(); place < end; ++place) {
    if (random.chance(share)) values.set(place, draw(format_of(values.type())));
  }
}

uint64_t random_nan(float_format format, random_source& random) {
  return format.infinity() | random.bits() | 1;
}

// Most values are of like size, so that each shows in a sum. One in eight is far smaller, so that a wide
// accumulator rounds too. float16 shrinks with the length, or its sum of squares would overflow.
array summands(dtype type, const layout& where, double length, random_source& random) {
  const float_format format = format_of(type);
  const int top = format.bias() + (type == dtype::float16 ? std::min(2, 6 - std::ilogb(length) / 2) : 2);
  return generate(type, where, [&] {
    const uint64_t word = random.bits();
    const auto drop = static_cast<int>((word >> 52) & ((word >> 57) % 8 == 0 ? 31 : 3));
    return (word & (format.sign() | (format.least_normal() - 1))) |
           (format.least_normal() * std::max(top - drop, 0));
  });
}

// Within about 1 / sqrt(length) of 1 or -1, so that the product stays near 1 in size.
array factors(dtype type, const layout& where, double length, random_source& random) {
  const float_format format = format_of(type);
  const double reach = static_cast<double>(format.least_normal()) / std::sqrt(length + 4);
  return generate(type, where, [&] {
    const double distance = random.fraction() * reach;
    const auto steps = static_cast<uint64_t>(static_cast<int64_t>(distance + random.fraction()));
    const uint64_t word = random.bits();
    return (word & format.sign()) | (word % 2 == 0 ? format.one() + steps : format.one() - 2 * steps);
  });
}

// Odd, so that a wrapping product never reaches 0. For a float64 product, few enough differ from 1 to fit.
array integer_factors(signature types, const layout& where, double length, random_source& random) {
  if (types.result != dtype::float64) return generate(types.input, where, [&] { return random.bits() | 1; });
  const double share = 48 / (length * size_of(types.input));
  return generate(types.input, where, [&] { return random.chance(share) ? random.bits() | 1 : 1; });
}

// Each step away from the middle of the range is half as likely, so the extremes are rare at any length, yet
// often tied.
array heavy_tails(dtype type, const layout& where, random_source& random) {
  const float_format format = format_of(type);
  const int width = 8 * size_of(type);
  const int step = is_float(type) ? format.fraction_bits - 2 : width - 6;
  const uint64_t middle = is_unsigned(type) ? uint64_t{1} << (width - 1) : 0;
  return generate(type, where, [&] {
    const uint64_t word = random.bits();
    const uint64_t distance =
        (static_cast<uint64_t>(std::countr_zero(word | (1U << 30))) << step) + (word >> 62);
    const bool negative = (word >> 61) % 2 != 0;
    if (is_float(type)) return (format.one() + distance) | (negative ? format.sign() : 0);
    return negative ? middle - distance : middle + distance;
  });
}

// Zeros of either sign, among values with a single bit set.
array sparse(dtype type, const layout& where, double density, random_source& random) {
  const int value_bits = 8 * size_of(type) - (is_float(type) ? 1 : 0);
  const uint64_t sign = is_float(type) ? format_of(type).sign() : 0;
  return generate(type, where, [&] {
    const uint64_t magnitude = random.chance(density) ? uint64_t{1} << random.below(value_bits) : 0;
    return magnitude | (random.bits() & sign);
  });
}

}  // namespace

array random_values(signature types, const layout& where, int64_t length, random_source& random) {
  const auto [op, type, result] = types;
  const auto count = static_cast<double>(std::max<int64_t>(length, 1));
  const double rare = 0.6 / count;  // About half of the outputs see such a value.
  if (op == reduction::any) return sparse(type, where, rare, random);
  if (op == reduction::all) return sparse(type, where, 1 - rare, random);
  if (op == reduction::count_nonzero) return sparse(type, where, 0.5, random);
  if (type == dtype::boolean) {
    if (op == reduction::prod || op == reduction::min || op == reduction::argmin)
      return random_mask(where, 1 - rare, random);
    return random_mask(where, needs_a_value(op) ? rare : 0.5, random);
  }
  if (needs_a_value(op)) return heavy_tails(type, where, random);
  if (op == reduction::prod) {
    return is_float(type) ? factors(type, where, count, random)
                          : integer_factors(types, where, count, random);
  }
  return is_float(type) ? summands(type, where, count, random) : random_bits(type, where, random);
}

array random_bits(dtype type, const layout& where, random_source& random) {
  return generate(type, where, [&] { return random.bits(); });
}

array random_mask(const layout& where, double density, random_source& random) {
  return generate(dtype::boolean, where, [&] { return random.chance(density) ? 1 + random.below(255U) : 0; });
}

void sprinkle_nans(array& values, double share, random_source& random) {
  sprinkle(values, share, random, [&](float_format format) { return random_nan(format, random); });
}

void sprinkle_special_values(array& values, double share, random_source& random) {
  sprinkle(values, share, random, [&](float_format format) {
    const uint64_t sign = random.bits() & format.sign();
    return sign | random.pick({random_nan(format, random), format.infinity(), uint64_t{0}});
  });
}

}  // namespace warpfold::test
