// The rules of docs/matmul.md, on values that are written out.
#include <cmath>

#include "groups/fixture.hpp"
#include "support/random_rows.hpp"

namespace warpfold::test {
namespace {

class MatmulRules : public direct_test {
 protected:
  array product(const input_view& a, const input_view& b) {
    const output_view output = poisoned(a.dtype(), matmul_shape(a.shape(), b.shape()));
    matmul(a, b, output);
    return fetch(output);
  }
  uint64_t bits_of_dot(const number_list& a, const number_list& b, dtype type = dtype::float32) {
    return product(put(array_of(type, a)), put(array_of(type, b))).elements().at(0);
  }
  number sum_of(const number_list& values, dtype type = dtype::float32) {
    return decode(type, bits_of_dot(values, number_list(values.size(), 1), type));
  }
};
INSTANTIATE_TEST_SUITE_P(, MatmulRules, testing::Values(device_id::cpu(), device_id::cuda()), device_suffix);

TEST_P(MatmulRules, VectorsLoseTheirAxisAndBatchesBroadcast) {
  EXPECT_EQ(matmul_shape({3}, {3}), extents{});
  EXPECT_EQ(matmul_shape({3}, {5, 3, 2}), (extents{5, 2}));
  EXPECT_EQ(matmul_shape({5, 2, 3}, {3}), (extents{5, 2}));
  EXPECT_EQ(matmul_shape({7, 1, 2, 3}, {0, 3, 4}), (extents{7, 0, 2, 4}));
  const output_view matrix = put(shaped({2, 3}, {1, 2, 3, 4, 5, 6}));
  EXPECT_EQ(product(matrix, put(float32s({100, 10, 1}))).numbers(), (number_list{123, 456}));
  EXPECT_EQ(product(put(float32s({10, 1})), matrix).numbers(), (number_list{14, 25, 36}));
  EXPECT_EQ(product(matrix, matrix.permute({1, 0})).numbers(), (number_list{14, 32, 32, 77}));
}

TEST_P(MatmulRules, AProductIsNotRoundedBeforeItIsAdded) {
  const number x = 1 + 0x1p-13L;
  EXPECT_EQ(decode(dtype::float32, bits_of_dot({-1, x}, {1 + 0x1p-12L, x})), 0x1p-26L);
}

TEST_P(MatmulRules, RunsOf128AreChainedAndTheTreeAddsThem) {
  // Beside 2^24, a 1 that is added alone is lost.
  const auto with_ones_at = [](std::size_t first, std::size_t second) {
    number_list values(second + 1, 0);
    values[0] = 0x1p24;
    values[first] = values[second] = 1;
    return values;
  };
  EXPECT_EQ(sum_of(with_ones_at(126, 127)), 0x1p24);
  EXPECT_EQ(sum_of(with_ones_at(127, 128)), 0x1p24);
  EXPECT_EQ(sum_of(with_ones_at(128, 255)), 0x1p24 + 2);
  EXPECT_EQ(sum_of(with_ones_at(255, 256)), 0x1p24);
  EXPECT_EQ(sum_of(with_ones_at(256, 384)), 0x1p24 + 2);
}

TEST_P(MatmulRules, SixteenBitFloatsAreAddedInFloat32) {
  EXPECT_EQ(sum_of(number_list(1000, 1), dtype::bfloat16), 1000);
  EXPECT_EQ(sum_of({60'000, 60'000, -60'000}, dtype::float16), 60'000);
}

TEST_P(MatmulRules, SpecialValues) {
  EXPECT_EQ(bits_of_dot({}, {}), 0);
  EXPECT_EQ(bits_of_dot({-0x1p-100L}, {0x1p-100L}), 0) << "a sum of 0 is positive";
  EXPECT_EQ(bits_of_dot({0x1p-149L, 0x1p-100L}, {2, 0x1p-49L}), 3) << "subnormals are kept";
  EXPECT_EQ(sum_of({1, -inf}), -inf);
  for (const dtype type : float_dtypes) EXPECT_EQ(bits_of_dot({inf}, {0}, type), format_of(type).quiet_nan());
}

TEST_P(MatmulRules, TrailingZerosAndOtherRowsAndColumnsChangeNoBit) {
  array a = random_floats(dtype::float32, dense({150, 1200}), 1, 0, random());
  for (int64_t k = 700; k < 1200; ++k) a.set(77 * 1200 + k, 0);
  const output_view left = put(a);
  const output_view right = put(random_floats(dtype::float32, dense({1200, 140}), 1, 0, random()));
  const array alone = product(left.slice(0, 77, 78).slice(1, 0, 700), right.slice(0, 0, 700).slice(1, 9, 10));
  EXPECT_EQ(alone.get(0), product(left, right).get(77 * 140 + 9));
}

TEST_P(MatmulRules, TheErrorIsWithinItsBound) {
  for (const int64_t inner : {100, 5000, 300'000}) {
    const array a = random_floats(dtype::float32, dense({inner}), 1, 1, random());
    const array b = random_floats(dtype::float32, dense({inner}), 1, 1, random());
    number truth = 0;
    number size = 0;
    for (int64_t k = 0; k < inner; ++k) {
      const number term = decode(a.type(), a.get(k)) * decode(b.type(), b.get(k));
      truth += term;
      size += std::abs(term);
    }
    const number depth = std::ceil(std::log2(static_cast<number>(inner)));
    EXPECT_LE(std::abs(product(put(a), put(b)).numbers().at(0) - truth), (128 + depth) * 0x1p-24L * size);
  }
}

}  // namespace
}  // namespace warpfold::test
