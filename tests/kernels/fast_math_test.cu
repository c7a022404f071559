// Built with --use_fast_math, under which nvcc flushes subnormals and fuses freely. The built-in operators
// must still give the bits of the library's CPU back end.
#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include <array>
#include <bit>
#include <cmath>
#include <warpfold/warpfold.hpp>

#include "support.cuh"

namespace kernel_test {
namespace {

namespace wf = warpfold;
using FastMath = OnGpu;

// Random floats of about 2^exponent.
std::vector<float> around(int exponent, std::size_t count = 10'007) {
  std::vector<float> values = example::uniform(count, -1, 1);
  for (float& value : values) value = std::ldexp(value, exponent);
  return values;
}

template <class T, class Op, class Result>
void expect_bits(const std::vector<T>& values, const Op& op, Result expected) {
  const device_array<T> in(values);
  const device_array<Result> out(1);
  wf::device::reduce(in.data(), std::ssize(values), out.data(), op);
  const Result result = out.to_host()[0];
  using bytes = std::array<unsigned char, sizeof(Result)>;
  EXPECT_EQ(std::bit_cast<bytes>(result), std::bit_cast<bytes>(expected))
      << typeid(Op).name() << " gave " << testing::PrintToString(result) << ", not "
      << testing::PrintToString(expected);
}

TEST_F(FastMath, SubnormalsAreKept) {
  const std::vector<float> values = around(-135);
  ASSERT_NE(wf::sum(values), 0);
  expect_bits(values, wf::ops::sum<float>{}, wf::sum(values));
  expect_bits(values, wf::ops::mean<double>{}, wf::mean.as<double>(values));
  expect_bits(values, wf::ops::min<float>{}, wf::min(values));
  expect_bits(values, wf::ops::argmax<float>{}, wf::argmax(values));
  expect_bits(values, wf::ops::norm<float>{}, wf::norm(values));
  expect_bits(values, wf::ops::count_nonzero{}, wf::count_nonzero(values));
}

TEST_F(FastMath, NothingIsFusedOrApproximated) {
  for (const int exponent : {0, -66}) {
    const std::vector<float> values = around(exponent);
    expect_bits(values, wf::ops::sum_of_squares<float>{}, wf::sum_of_squares(values));
    expect_bits(values, wf::ops::standard_deviation<float>{{.correction = 1}},
                wf::std(values, {.correction = 1}));
  }
}

TEST_F(FastMath, SignedZerosAndNaNKeepTheirRules) {
  for (const std::vector<float>& values : {std::vector{0.0F, -0.0F}, {-0.0F, 0.0F}, {1.0F, -NAN, -1.0F}}) {
    expect_bits(values, wf::ops::min<float>{}, wf::min(values));
    expect_bits(values, wf::ops::max<float>{}, wf::max(values));
  }
}

TEST_F(FastMath, CudasHalfTypesAreInputs) {
  const std::vector<float> values = around(0);
  const std::vector<__half> halves(values.begin(), values.end());
  const std::vector<__nv_bfloat16> brains(values.begin(), values.end());
  expect_bits(halves, wf::ops::sum<float>{}, wf::sum.as<float>(halves));
  expect_bits(brains, wf::ops::sum<float>{}, wf::sum.as<float>(brains));
}

TEST_F(FastMath, ExactFormsGiveTheSameBits) {
  using enum wf::reduction;
  for (const int exponent : {-135, -66, 0, 120}) {
    const std::vector<float> values = around(exponent, 100'003);
    expect_bits(values, wf::exactly<sum>{}, wf::sum(values, {.exact = true}));
    expect_bits(values, wf::exactly<var>{.correction = 1},
                wf::var.as<double>(values, {.exact = true, .correction = 1}));
  }
  expect_bits(std::vector<__half>{60000.0F, 0.25F, -60000.0F}, wf::exactly<sum>{}, 0.25F);
  expect_bits(std::vector{1.0F, -INFINITY}, wf::exactly<sum>{}, -INFINITY);
}

TEST_F(FastMath, ExactRowsColumnsSegmentsAndDot) {
  constexpr wf::exactly<wf::reduction::sum> sum;
  const device_array<float> in(std::vector{1e30F, 1.0F, -1e30F, -1e30F, 2.0F, 1e30F, 3.0F, 4.0F, 5.0F});
  const device_array<int> offsets(std::vector{0, 0, 4, 9});
  const device_array<float> out(3);
  wf::device::reduce_rows(in.data(), 3, 3, out.data(), sum);
  EXPECT_EQ(out.to_host(), (std::vector{1.0F, 2.0F, 12.0F}));
  wf::device::reduce_columns(in.data(), 3, 3, out.data(), sum);
  EXPECT_EQ(out.to_host(), (std::vector{3.0F, 7.0F, 5.0F}));
  wf::device::reduce_segments(in.data(), 9, offsets.data(), 3, out.data(), sum);
  EXPECT_EQ(out.to_host(), (std::vector{0.0F, -1e30F, 1e30F}));
  const device_array<float> weights(std::vector{1e30F, 3.0F, 1e30F});
  wf::device::reduce(in.data(), weights.data(), 3, out.data(), wf::exactly<wf::reduction::dot>{});
  EXPECT_EQ(out.to_host()[0], 3.0F);
}

// Enough rows for the interval kernel. Each is subnormal, and every other one is left undecided.
TEST_F(FastMath, ManyExactRows) {
  constexpr std::int64_t rows = 20'000;
  std::vector<float> values = around(-130, rows * 3);
  for (std::size_t first = 0; first < values.size(); first += 6) values[first + 2] = -(values[first] = 1e30F);
  std::vector<float> expected(rows);
  wf::sum(wf::view(values.data(), {rows, 3}), expected, {.axes = {1}, .exact = true});
  const device_array<float> in(values);
  const device_array<float> out(rows);
  wf::device::reduce_rows(in.data(), rows, 3, out.data(), wf::exactly<wf::reduction::sum>{});
  EXPECT_TRUE(out.to_host() == expected);
}

// Staging has its own path on GPUs without asynchronous copies.
TEST_F(FastMath, ColumnsGiveTheSameBits) {
  constexpr std::int64_t rows = 301;
  constexpr std::int64_t columns = 1003;
  const std::vector<float> values = around(-130, rows * columns);
  std::vector<float> expected(columns);
  wf::sum(wf::view(values.data(), {rows, columns}), expected, {.axes = {0}});
  const device_array<float> in(values);
  const device_array<float> out(columns);
  wf::device::reduce_columns(in.data(), rows, columns, out.data(), wf::ops::sum<float>{});
  EXPECT_TRUE(out.to_host() == expected);
}

}  // namespace
}  // namespace kernel_test
