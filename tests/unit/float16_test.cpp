// The host's 16-bit float types, at every value and every point where rounding turns.
#include <gtest/gtest.h>

#include <cmath>

#include "support/number.hpp"

namespace warpfold::test {
namespace {

template <class Narrow>
using Float16 = testing::Test;
using narrow_types = testing::Types<float16, bfloat16>;
TYPED_TEST_SUITE(Float16, narrow_types, );

// Both the library and the tests' own encoder must round `value` to `bits`, and its negation likewise.
template <class Narrow, class Wide>
bool rounds_to(Wide value, uint64_t bits) {
  return Narrow(value).bits == bits && encode(dtype_of<Narrow>, value) == bits &&
         Narrow(-value).bits == (bits | 0x8000) && encode(dtype_of<Narrow>, -value) == (bits | 0x8000);
}

template <class Narrow, class Wide>
void check_every_gap() {
  constexpr dtype type = dtype_of<Narrow>;
  for (uint64_t bits = 0; bits < format_of(type).infinity(); ++bits) {
    const number low = decode(type, bits);
    const number gap =
        bits + 1 < format_of(type).infinity() ? decode(type, bits + 1) - low : low - decode(type, bits - 1);
    const auto halfway = static_cast<Wide>(low + gap / 2);
    ASSERT_TRUE(rounds_to<Narrow>(static_cast<Wide>(low), bits)) << bits;
    ASSERT_TRUE(rounds_to<Narrow>(std::nextafter(halfway, Wide{0}), bits)) << bits;
    ASSERT_TRUE(rounds_to<Narrow>(halfway, bits + bits % 2)) << bits;
    ASSERT_TRUE(rounds_to<Narrow>(std::nextafter(halfway, static_cast<Wide>(inf)), bits + 1)) << bits;
  }
}

TYPED_TEST(Float16, WidensExactly) {
  for (uint64_t bits = 0; bits <= 0xffff; ++bits) {
    const auto wide = static_cast<float>(TypeParam::from_bits(bits));
    ASSERT_EQ(encode(dtype::float32, wide), encode(dtype::float32, decode(dtype_of<TypeParam>, bits)))
        << bits;
  }
}

TYPED_TEST(Float16, NarrowsFloat32ToNearestEven) { check_every_gap<TypeParam, float>(); }
TYPED_TEST(Float16, NarrowsFloat64WithOneRounding) { check_every_gap<TypeParam, double>(); }

TYPED_TEST(Float16, NarrowsWhatIsOutOfRange) {
  constexpr float_format format = format_of(dtype_of<TypeParam>);
  EXPECT_TRUE(rounds_to<TypeParam>(1e300, format.infinity()));
  EXPECT_TRUE(rounds_to<TypeParam>(static_cast<double>(inf), format.infinity()));
  EXPECT_TRUE(rounds_to<TypeParam>(0x1p-1074, 0));
  EXPECT_EQ(TypeParam(-std::nan("5")).bits, format.quiet_nan());
}

}  // namespace
}  // namespace warpfold::test
