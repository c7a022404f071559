// Weights, and pairs of other types and shapes, on small arrays whose answers are known.
#include <cmath>

#include "groups/fixture.hpp"
#include "support/random_groups.hpp"

namespace warpfold::test {
namespace {

WARPFOLD_SUITE(WeightRules);

TEST_P(WeightRules, WeightsBroadcastAndOnlyThoseOfKeptValuesCount) {
  for (const bool exact : {false, true}) {
    call work = {.op = reduction::sum,
                 .input = shaped({2, 3}, {1, 2, 4, 8, 16, 32}),
                 .partner = array_of(dtype::float16, {1, 3, 4}),
                 .axes = {1},
                 .exact = exact};
    expect_result(work, {23, 184});
    work.op = reduction::mean;
    expect_result(work, {23.0 / 8, 23});
    work.where = shaped({2, 3}, {1, 1, 0, 0, 0, 0}, dtype::boolean);
    expect_result(work, {7.0 / 4, nan});
    work.by = {int64s({1, 0, 0}), 2};
    work.empty = -1;
    expect_result(work, {2, 1, -1, -1});
  }
}

TEST_P(WeightRules, SkipNanDropsAPairIfEitherIsNan) {
  for (const bool exact : {false, true}) {
    call work = {.op = reduction::mean,
                 .input = float32s({1, nan, 4, 5}),
                 .partner = float64s({3, 9, nan, 1}),
                 .skip_nan = true,
                 .exact = exact};
    expect_result(work, {2});
    work.input = array_of(dtype::int8, {4, 0, 100, 1});
    expect_result(work, {1});
  }
}

TEST_P(WeightRules, BothInputsOfDotBroadcast) {
  expect_result(
      {.op = reduction::dot, .input = shaped({2, 1}, {1, 10}), .partner = float32s({1, 2, 4}), .axes = {0}},
      {11, 22, 44});
  expect_result({.op = reduction::dot, .input = shaped({}, {3}), .partner = float64s({1, 2, 4})}, {21});
}

TEST_P(WeightRules, MixedValuesAreEachConvertedToTheAccumulator) {
  const auto product = [](dtype first, number x, dtype second, number y) {
    return call{.op = reduction::dot, .input = array_of(first, {x}), .partner = array_of(second, {y})};
  };
  expect_result(product(dtype::float16, 1 + 0x1p-10, dtype::bfloat16, 0x1p100), {0x1p100 + 0x1p90});
  expect_result(product(dtype::float32, 3, dtype::float64, 1 + 0x1p-50), {3 + 0x3p-50});
  expect_result(product(dtype::int32, 0x1p30 + 1, dtype::float16, 0.5), {0x1p29 + 0.5});
  expect_result(product(dtype::uint64, 0x1p63L + 1, dtype::float32, 1), {0x1p63});
}

TEST_P(WeightRules, TheExactMeanHasTheSignsAndSpecialValuesOfADivision) {
  struct example {
    number_list values;
    number_list weights;
    number mean;
  };
  const example examples[] = {{{}, {}, nan},
                              {{1, 1}, {2, -2}, nan},
                              {{3, 1}, {2, -2}, inf},
                              {{1, 3}, {2, -2}, -inf},
                              {{1}, {inf}, nan},
                              {{1, 1}, {1, nan}, nan},
                              {{inf, 1}, {1, -3}, -inf},
                              {{inf, 1}, {1, -1}, inf},
                              {{inf, 1}, {0, 1}, nan},
                              {{inf, inf}, {2, -1}, nan},
                              {{-0.0}, {2}, -0.0},
                              {{0}, {-2}, 0},
                              {{1, -1}, {-2, -2}, -0.0},
                              {{0x1p127, 0x1p127}, {0x1p127, 0x1p127}, 0x1p127},
                              {{0x1p-149, 0x3p-149}, {0x1p-149, 0x1p-149}, 0x1p-148},
                              {{5, 7, 5}, {1e30, 1, -1e30}, 7}};
  for (const dtype type : {dtype::float32, dtype::float64}) {
    for (const auto& [values, weights, mean] : examples) {
      const call work = {.op = reduction::mean,
                         .input = float32s(values),
                         .partner = array_of(type, weights),
                         .exact = true};
      expect_result(work, {mean});
      check(work);
    }
  }
}

// Neighbouring floats with equal weights have a mean halfway between them. A third value with a tiny weight
// moves it by far less than any short quotient can see.
TEST_P(WeightRules, TheExactMeanIsRoundedOnceNextToATie) {
  constexpr int64_t rows = 300;
  for (const dtype type : {dtype::bfloat16, dtype::float32, dtype::float64}) {
    const float_format format = format_of(type);
    number_list values;
    number_list weights;
    number_list means;
    for (int64_t row = 0; row < rows; ++row) {
      const uint64_t bits = format.one() + random().below(3 * format.least_normal());
      const number sign = random().pick({1, -1});
      const number lower = sign * decode(type, bits);
      const number upper = sign * decode(type, bits + 1);
      const number weight = random().pick({1, -1}) * (1 + random().below(255));
      const int nudge = random().pick({-1, 0, 1});
      values.insert(values.end(), {lower, upper, sign * 16});
      weights.insert(weights.end(), {weight, weight, std::ldexp(weight * nudge, -70 - random().below(50))});
      means.push_back(nudge > 0 || (nudge == 0 && bits % 2 != 0) ? upper : lower);
    }
    expect_result({.op = reduction::mean,
                   .input = shaped({rows, 3}, values, type),
                   .partner = shaped({rows, 3}, weights, type),
                   .axes = {1},
                   .exact = true},
                  means);
  }
}

TEST_P(WeightRules, EverySignature) {
  const geometry shape = labelled(labels_of_sizes({0, 3, 40}, random()), {2});
  for (const bool exact : {false, true}) {
    for (const pair_signature types : pair_signatures(exact)) {
      call work = random_pair_call(types, shape, random());
      work.exact = exact;
      check(work);
    }
  }
}

}  // namespace
}  // namespace warpfold::test
