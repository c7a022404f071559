// What the contract promises of a scan, held without the reference.
#include "support/random_values.hpp"
#include "support/scan_fixture.hpp"

namespace warpfold::test {
namespace {

WARPFOLD_SCAN_SUITE(ScanRules);

array floats(const std::vector<number>& values) { return array_of(dtype::float32, values); }

TEST_P(ScanRules, EachModeOfOneTwoThree) {
  const array values = floats({1, 2, 3});
  expect_scan({scan_op::sum, values}, {1, 3, 6});
  expect_scan({scan_op::sum, values, {.exclusive = true}}, {0, 1, 3});
  expect_scan({scan_op::sum, values, {.include_initial = true}}, {0, 1, 3, 6});
  expect_scan({scan_op::sum, values, {.reverse = true}}, {6, 5, 3});
  expect_scan({scan_op::sum, values, {.exclusive = true, .reverse = true}}, {5, 3, 0});
  expect_scan({scan_op::sum, values, {.reverse = true, .include_initial = true}}, {6, 5, 3, 0});
}

TEST_P(ScanRules, TheIdentityIsThatOfTheResultType) {
  for (const dtype type : all_dtypes) {
    const array none = array_of(type, {});
    expect_scan({scan_op::sum, none, {.include_initial = true}}, {0});
    expect_scan({scan_op::prod, none, {.include_initial = true}}, {1});
    expect_scan({scan_op::min, none, {.include_initial = true}}, {highest_of(type)});
    expect_scan({scan_op::max, array_of(type, {1, 0}), {.exclusive = true}}, {lowest_of(type), 1});
  }
}

TEST_P(ScanRules, ZerosKeepTheirSigns) {
  for (const dtype type : float_dtypes) {
    expect_scan({scan_op::sum, array_of(type, {-0.0, -0.0, 0, -0.0})}, {-0.0, -0.0, 0, 0});
    expect_scan({scan_op::sum, array_of(type, {-0.0, -0.0}), {.exclusive = true}}, {0, -0.0});
    expect_scan({scan_op::min, array_of(type, {0, -0.0, 0})}, {0, -0.0, -0.0});
    expect_scan({scan_op::max, array_of(type, {-0.0, 0, -0.0})}, {-0.0, 0, 0});
    expect_scan({scan_op::sum, filled(type, dense({40'000}), -0.0)}, std::vector<number>(40'000, -0.0));
  }
}

TEST_P(ScanRules, NanSpreadsForwardsToTheEndOfItsSegment) {
  for (const scan_op op : all_scans) {
    for (const dtype type : float_dtypes) {
      array values = array_of(type, {2, 0, 1, 3});
      values.set(1, format_of(type).sign() | format_of(type).infinity() | 1);
      expect_scan({op, values}, {2, nan, nan, nan});
      expect_scan({.op = op, .input = values, .offsets = array_of(dtype::int32, {0, 3, 4})},
                  {2, nan, nan, 3});
    }
  }
  expect_scan({scan_op::sum, floats({inf, 1, -inf, 1})}, {inf, inf, nan, nan});
}

TEST_P(ScanRules, SubnormalsAreKept) {
  expect_scan({scan_op::sum, floats({0x1p-149, 0x1p-149, 0x1p-149})}, {0x1p-149, 0x2p-149, 0x3p-149});
  expect_scan({scan_op::prod, floats({0x1p-100, 0x1p-49})}, {0x1p-100, 0x1p-149});
}

TEST_P(ScanRules, HalvesAccumulateInFloat32) {
  expect_scan({scan_op::sum, array_of(dtype::float16, {65504, 65504, -65504})}, {65504, inf, 65504});
  expect_scan({scan_op::sum, array_of(dtype::bfloat16, {256, 1, 1})}, {256, 256, 258});
}

TEST_P(ScanRules, KeysAreComparedWithTheirNeighboursByValue) {
  const array ones = filled(dtype::int32, dense({6}), 1);
  expect_scan({.op = scan_op::sum, .input = ones, .keys = array_of(dtype::int8, {7, 7, 3, 7, 7, 7})},
              {1, 2, 1, 1, 2, 3});
  expect_scan({.op = scan_op::sum, .input = ones, .keys = floats({0, -0.0, nan, nan, inf, -inf})},
              {1, 2, 1, 2, 1, 1});
}

TEST_P(ScanRules, EachElementHasTheBitsOfTheReductionOfItsPrefix) {
  constexpr int64_t size = 200'001;
  for (const reduction op : {reduction::sum, reduction::prod}) {
    const scan_call work =
        random_scan({op, dtype::float32, dtype::float32}, {}, {.input = dense({size})}, random());
    const std::vector<uint64_t> scanned = on_device().run(work)[0];
    device_array memory(device());
    const input_view values = memory.upload(work.input);
    for (int64_t length = 1; length <= size; length += 1 + random().below(length / 4)) {
      const input_view prefix = values.slice(0, 0, length);
      const float reduced = op == reduction::sum ? sum.as<float>(prefix) : prod.as<float>(prefix);
      ASSERT_EQ(scanned[length - 1], encode(dtype::float32, reduced)) << name(op) << " of " << length;
    }
  }
}

// The bits of floats that are not negative are in the order of their values.
TEST_P(ScanRules, ASumOfNonNegativeValuesNeverFallsAndStandsStillAtAZero) {
  constexpr int64_t size = 600'001;
  for (const dtype type : float_dtypes) {
    array values = random_values({reduction::sum, type, type}, dense({size}), size, random());
    for (int64_t i = 0; i < size; ++i)
      values.set(i, random().chance(0.3) ? 0 : values.get(i) & ~format_of(type).sign());
    const std::vector<uint64_t> sums = on_device().run(scan_call{scan_op::sum, values})[0];
    for (int64_t i = 1; i < size; ++i)
      ASSERT_TRUE(values.get(i) == 0 ? sums[i] == sums[i - 1] : sums[i] >= sums[i - 1])
          << name(type) << ", " << i;
  }
}

TEST_P(ScanRules, TheCppFormsNameTheFourScans) {
  device_array input(device());
  device_array output(device());
  const input_view values = input.upload(array_of(dtype::int64, {2, 3, 1}));
  const auto scanned = [&](const auto& scanner) {
    array results(dtype::int64, dense({3}));
    scanner(values, output.upload(results));
    output.download(results);
    return results.elements();
  };
  EXPECT_EQ(scanned(cumulative_sum), (std::vector<uint64_t>{2, 5, 6}));
  EXPECT_EQ(scanned(cumulative_prod), (std::vector<uint64_t>{2, 6, 6}));
  EXPECT_EQ(scanned(cumulative_min), (std::vector<uint64_t>{2, 2, 1}));
  EXPECT_EQ(scanned(cumulative_max), (std::vector<uint64_t>{2, 3, 3}));
}

// Inputs that other libraries got wrong.
WARPFOLD_SCAN_SUITE(ScanTraps);

TEST_P(ScanTraps, AnExclusiveSumWidensBeforeItAdds) {
  expect_scan({.op = scan_op::sum,
               .input = array_of(dtype::int8, {100, 28, 1}),
               .mode = {.exclusive = true},
               .result = dtype::int32},
              {0, 100, 128});
}

TEST_P(ScanTraps, RoundingNeverTakesASumDown) {
  expect_scan({scan_op::sum, floats({1, 0x1p-24, 0x1p-24, 0})}, {1, 1, 1, 1});
}

TEST_P(ScanTraps, AMillionFractionsGiveTheSameBitsTwice) {
  scan_call work{scan_op::sum, array(dtype::float32, dense({1'000'000}))};
  for (int64_t i = 0; i < 1'000'000; ++i) work.input.set(i, encode(dtype::float32, random().fraction()));
  const auto first = on_device().run(work);
  EXPECT_TRUE(on_device().run(work) == first);
}

TEST_P(ScanTraps, AnEmptySegmentShiftsNothing) {
  expect_scan(
      {.op = scan_op::sum, .input = floats({1, 2, 3, 4, 5}), .offsets = array_of(dtype::int64, {0, 3, 3, 5})},
      {1, 3, 6, 4, 9});
}

}  // namespace
}  // namespace warpfold::test
