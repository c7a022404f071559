// Inputs from public bug reports about other libraries. Those that need gigabytes are in heavy_test.cpp.
#include "support/fixture.hpp"

namespace warpfold::test {
namespace {

using enum reduction;
using enum dtype;

WARPFOLD_SUITE(KnownTraps);

TEST_P(KnownTraps, MeanOfMoreOnesThanAFloat16CanCount) {
  for (const dtype type : {float16, bfloat16}) expect_result({mean, filled(type, dense({65'520}), 1)}, {1});
}

TEST_P(KnownTraps, VarianceOfCloseValues) {
  expect_result({.op = var, .input = array_of(float32, {2281.5, 2281.25}), .correction = 1}, {0.03125});
  expect_result({var, filled(float64, dense({10}), 6715266981.538051)}, {0});
}

TEST_P(KnownTraps, NormWhoseSquaresLeaveTheRange) {
  expect_result({norm, array_of(float16, {600, 800})}, {1000});
  expect_result({norm, array_of(float32, {1e-23, 0})}, {1e-23});
}

TEST_P(KnownTraps, MinimumOfInfinities) {
  expect_result({min, filled(float32, dense({10}), inf)}, {inf});
  expect_result({argmin, filled(float32, dense({10}), inf)}, {0});
}

TEST_P(KnownTraps, ArgmaxOfEqualValues) { expect_result({argmax, filled(float32, dense({20}), 7)}, {0}); }

TEST_P(KnownTraps, ArgmaxCountsInLogicalOrder) {
  expect_result({argmax, array_of(float32, {3, 1, 4, 2}, dense({2, 2}).stored_as({1, 0}))}, {2});
  expect_result({argmax, array_of(float32, {0, 5, 5, 0}, dense({2, 2}).stored_as({1, 0}))}, {1});
  expect_result({argmax, array_of(int32, {5, 0, 5}, dense({3}).flipped(0))}, {0});
}

TEST_P(KnownTraps, SegmentsWithInfinities) {
  const array offsets = array_of(int64, {0, 2, 4});
  for (const reduction op : {logsumexp, sum}) {
    expect_result({.op = op, .input = array_of(float32, {-inf, -inf, inf, 10}), .offsets = offsets},
                  {-inf, inf});
  }
}

TEST_P(KnownTraps, TheBatchDoesNotChangeItsSlices) {
  for (const reduction op : {sum, var, logsumexp}) {
    const call twenty =
        random_call({op, float32, float32}, {.input = dense({20, 129, 257}), .axes = {1, 2}}, random());
    call ten = twenty;
    ten.input = array(float32, dense({10, 129, 257}));
    ten.input.bytes().assign(twenty.input.bytes().begin(),
                             twenty.input.bytes().begin() + std::ssize(ten.input.bytes()));
    std::vector<uint64_t> first_ten = on_device().run(twenty)[0];
    first_ten.resize(10);
    EXPECT_EQ(on_device().run(ten)[0], first_ten) << name(op);
  }
}

TEST_P(KnownTraps, SumAlongAReversedAxis) {
  const array input = array_of(float64, {3, 2, 1, 0, 7, 6, 5, 4, 11, 10, 9, 8}, dense({3, 4}).flipped(1));
  expect_result({.op = sum, .input = input, .axes = {1}}, {6, 22, 38});
}

}  // namespace
}  // namespace warpfold::test
