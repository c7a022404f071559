// The contract's edge rules, against answers that are written out.
#include <cmath>

#include "support/fixture.hpp"

namespace warpfold::test {
namespace {

using enum reduction;
using values = std::vector<number>;

class EdgeRules : public device_test {
 protected:
  // A rule holds on every path: for a flat array, for rows, for columns and for segments.
  void expect_everywhere(const call& flat, const values& expected, call_site site = call_site::here()) {
    expect_result(flat, expected, site);
    const int64_t length = flat.input.where().size();
    values repeated;
    for (const number each : expected) repeated.insert(repeated.end(), copies, each);

    call batch = repeat(flat, dense({copies, length}));
    batch.axes = {1};
    expect_result(batch, repeated, site);
    batch = repeat(flat, dense({copies, length}).stored_as({1, 0}));
    batch.axes = {1};
    expect_result(batch, repeated, site);
    batch = repeat(flat, dense({copies * length}));
    values cuts;
    for (int64_t copy = 0; copy <= copies; ++copy) cuts.push_back(copy * length);
    batch.offsets = array_of(dtype::int32, cuts);
    expect_result(batch, repeated, site);
  }

 private:
  static constexpr int64_t copies = 20;

  static array repeat(const array& flat, const layout& where) {
    array result(flat.type(), where);
    const std::vector<uint64_t> bits = flat.elements();
    std::size_t next = 0;
    for (const int64_t place : where.places()) result.set(place, bits[next++ % bits.size()]);
    return result;
  }

  static call repeat(call work, const layout& where) {
    work.input = repeat(work.input, where);
    if (work.partner) work.partner = repeat(*work.partner, where);
    if (work.where) work.where = repeat(*work.where, where);
    return work;
  }
};

INSTANTIATE_TEST_SUITE_P(, EdgeRules, testing::Values(device_id::cpu(), device_id::cuda()), device_suffix);

// Shorter than a vector, and several vectors with a remainder.
constexpr std::array<int64_t, 2> lengths = {3, 1031};

// For `dot`, the input is its own partner.
call on(reduction op, const array& input) {
  return {.op = op, .input = input, .partner = op == dot ? std::optional(input) : std::nullopt};
}

array all_but_one(dtype type, int64_t length, number usual, int64_t index, number odd) {
  array result = filled(type, dense({length}), usual);
  result.set(index, encode(type, odd));
  return result;
}

number largest_of(dtype type) { return decode(type, format_of(type).infinity() - 1); }

values of_no_values(reduction op, dtype type) {
  switch (op) {
    case prod:
    case all: return {1};
    case mean:
    case var:
    case std: return {nan};
    case logsumexp: return {-inf};
    case min: return {highest_of(type)};
    case max: return {lowest_of(type)};
    case minmax: return {highest_of(type), lowest_of(type)};
    case argmin:
    case argmax: return {-1};
    default: return {0};
  }
}

TEST_P(EdgeRules, NanPropagatesAsThePositiveQuietOne) {
  for (const dtype type : float_dtypes) {
    const uint64_t negative_signalling = format_of(type).sign() | format_of(type).infinity() | 5;
    for (const int64_t length : {int64_t{1}, lengths[1]}) {
      array input = filled(type, dense({length}), 1);
      input.set(length / 2, negative_signalling);
      for (const reduction op : {sum, prod, min, max, mean, var, std, sum_of_squares, dot, norm, logsumexp})
        expect_everywhere(on(op, input), {nan});
      expect_everywhere({minmax, input}, {nan, nan});
      expect_everywhere({count_nonzero, input}, {static_cast<number>(length)});
    }
  }
}

TEST_P(EdgeRules, TheFirstNanWinsAnArgForm) {
  for (const dtype type : float_dtypes) {
    array input = all_but_one(type, 1031, 1, 0, inf);
    input.set(1, encode(type, -inf));
    input.set(517, format_of(type).quiet_nan());
    input.set(518, format_of(type).quiet_nan() | 1);
    input.set(1024, format_of(type).quiet_nan() | format_of(type).sign());
    for (const reduction op : {argmin, argmax}) expect_everywhere({op, input}, {517});
  }
}

TEST_P(EdgeRules, TheFirstIndexWinsATie) {
  for (const dtype type : all_dtypes) {
    array input = filled(type, dense({1031}), 0);
    for (const int64_t index : {67, 68, 128, 1024}) input.set(index, encode(type, 1));
    expect_everywhere({argmax, input}, {67});
    expect_everywhere({argmin, input}, {0});
    // These values tie with the identity too.
    expect_everywhere({argmax, filled(type, dense({1031}), lowest_of(type))}, {0});
    expect_everywhere({argmin, filled(type, dense({1031}), highest_of(type))}, {0});
  }
}

TEST_P(EdgeRules, TheEndsOfARangeCompare) {
  for (const dtype type : all_dtypes) {
    array input = all_but_one(type, 1031, lowest_of(type), 700, highest_of(type));
    expect_everywhere({minmax, input}, {lowest_of(type), highest_of(type)});
    expect_everywhere({argmax, input}, {700});
    input = all_but_one(type, 1031, highest_of(type), 700, lowest_of(type));
    expect_everywhere({argmin, input}, {700});
  }
}

TEST_P(EdgeRules, MinusZeroIsBelowZeroButTiesInArgForms) {
  for (const dtype type : float_dtypes) {
    for (const int64_t length : lengths) {
      for (const number usual : {0.0, -0.0}) {
        const array input = all_but_one(type, length, usual, length / 2, -usual);
        expect_everywhere({min, input}, {-0.0});
        expect_everywhere({max, input}, {0.0});
        for (const reduction op : {argmin, argmax, any, sum}) expect_everywhere({op, input}, {0});
      }
    }
  }
}

TEST_P(EdgeRules, ASumOfOnlyMinusZeroIsMinusZero) {
  for (const dtype type : float_dtypes) {
    for (const int64_t length : {1, 3, 1031, 20'001}) {
      const array zeros = filled(type, dense({length}), -0.0);
      expect_everywhere({sum, zeros}, {-0.0});
      expect_everywhere({mean, zeros}, {-0.0});
      expect_everywhere({dot, zeros, filled(type, dense({length}), 2)}, {-0.0});
    }
    expect_everywhere({.op = sum, .input = array_of(type, {nan, -0.0, nan}), .skip_nan = true}, {-0.0});
  }
}

TEST_P(EdgeRules, NoValues) {
  for (const auto [op, type, result] : default_signatures()) {
    call empty = on(op, array_of(type, {}));
    if (!needs_a_value(op)) expect_everywhere(empty, of_no_values(op, type));
    empty.offsets = array_of(dtype::int64, {0, 0});
    expect_result(empty, of_no_values(op, type));
  }
}

TEST_P(EdgeRules, NoValuesLeft) {
  for (const auto [op, type, result] : default_signatures()) {
    call masked = on(op, filled(type, dense({70}), 1));
    masked.where = filled(dtype::boolean, dense({70}), 0);
    expect_everywhere(masked, of_no_values(op, type));
    if (!is_float(type)) continue;
    call skipped = on(op, filled(type, dense({70}), nan));
    skipped.skip_nan = true;
    expect_everywhere(skipped, of_no_values(op, type));
  }
}

TEST_P(EdgeRules, ALeftOutValueKeepsItsPlaceAndContributesNothing) {
  // Closing the gap would pair 1 with a small value and lose both.
  expect_everywhere(
      {.op = sum, .input = array_of(dtype::float32, {1, nan, 0x1p-24, 0x1p-24}), .skip_nan = true},
      {1 + 0x1p-23});

  const std::vector<std::pair<reduction, number>> answers = {
      {sum, 7},    {prod, 12},        {min, 3},   {max, 4},  {argmin, 1},          {argmax, 4},
      {mean, 3.5}, {var, 0.25},       {std, 0.5}, {dot, 25}, {sum_of_squares, 25}, {norm, 5},
      {all, 1},    {count_nonzero, 2}};
  for (const dtype type : float_dtypes) {
    for (const auto& [op, answer] : answers) {
      call work = on(op, array_of(type, {nan, 3, inf, -inf, 4, 0}));
      work.where = array_of(dtype::boolean, {0, 1, 0, 0, 1, 0});
      expect_everywhere(work, {answer});
    }
  }
}

TEST_P(EdgeRules, DotSkipsAPairWithANanOnEitherSide) {
  for (const dtype type : float_dtypes) {
    expect_everywhere({.op = dot,
                       .input = array_of(type, {nan, 2, 3}),
                       .partner = array_of(type, {5, 7, nan}),
                       .skip_nan = true},
                      {14});
    // Only inputs are skipped, not a NaN that the arithmetic makes.
    expect_everywhere(
        {.op = dot, .input = array_of(type, {inf, 2}), .partner = array_of(type, {0, 7}), .skip_nan = true},
        {nan});
  }
}

TEST_P(EdgeRules, Infinities) {
  for (const dtype type : float_dtypes) {
    for (const int64_t length : lengths) {
      for (const int64_t index : {int64_t{0}, length - 1}) {
        array input = all_but_one(type, length, 1, index, inf);
        for (const reduction op : {sum, prod, mean, norm, logsumexp}) expect_everywhere({op, input}, {inf});
        expect_everywhere({var, input}, {nan});
        input.set(1, encode(type, -inf));
        expect_everywhere({sum, input}, {nan});
        expect_everywhere({logsumexp, input}, {inf});
      }
      expect_everywhere({logsumexp, filled(type, dense({length}), inf)}, {inf});
      expect_everywhere({logsumexp, all_but_one(type, length, -inf, 1, 5)}, {5});
    }
    expect_everywhere({prod, array_of(type, {inf, 0})}, {nan});
    expect_everywhere({norm, array_of(type, {inf, nan})}, {nan});
    expect_everywhere({logsumexp, array_of(type, {inf, nan, inf})}, {nan});
    expect_everywhere({var, array_of(type, {inf})}, {nan});
  }
}

TEST_P(EdgeRules, SubnormalsAreNotFlushed) {
  for (const dtype type : float_dtypes) {
    const number tiny = decode(type, 1);
    const array same = filled(type, dense({100}), tiny);
    expect_everywhere({sum, same}, {100 * tiny});
    expect_everywhere({mean, same}, {tiny});
    expect_everywhere({norm, same}, {10 * tiny});
    expect_everywhere({dot, same, filled(type, dense({100}), 2)}, {200 * tiny});
    expect_everywhere({all, same}, {1});
    expect_everywhere({prod, all_but_one(type, 100, 1, 70, tiny)}, {tiny});
    expect_everywhere({minmax, all_but_one(type, 100, -tiny, 70, tiny)}, {-tiny, tiny});
    expect_everywhere({argmax, all_but_one(type, 100, 0, 70, tiny)}, {70});
    expect_everywhere({argmin, all_but_one(type, 100, 0, 70, -tiny)}, {70});
  }
}

TEST_P(EdgeRules, AnyBoolByteButZeroIsOne) {
  std::vector<uint64_t> bytes;
  for (uint64_t byte = 1; byte <= 255; ++byte) bytes.push_back(byte);
  const array truths = array_of_bits(dtype::boolean, bytes);
  for (const reduction op : {sum, sum_of_squares, dot, count_nonzero})
    expect_everywhere(on(op, truths), {255});
  for (const reduction op : {prod, min, max, mean, all}) expect_everywhere({op, truths}, {1});
  for (const reduction op : {argmin, argmax, var}) expect_everywhere({op, truths}, {0});
  expect_everywhere({.op = sum, .input = filled(dtype::float32, truths.where(), 1), .where = truths}, {255});
}

TEST_P(EdgeRules, IntegersWrapInTheResultType) {
  const array bytes = array_of(dtype::int8, {100, 28, 1});
  expect_everywhere({sum, bytes}, {129});
  expect_everywhere({.op = sum, .input = bytes, .result = dtype::int8}, {-127});
  expect_everywhere({.op = prod, .input = bytes, .result = dtype::uint8}, {2800 % 256});
  expect_everywhere({sum, array_of(dtype::int64, {highest_of(dtype::int64), 1})}, {lowest_of(dtype::int64)});
  expect_everywhere({prod, array_of(dtype::uint64, {0x1p63L + 1, 2})}, {2});
  expect_everywhere({sum_of_squares, filled(dtype::int16, dense({4096}), -32768)}, {0x1p42});
  expect_everywhere({sum_of_squares, filled(dtype::uint16, dense({4096}), 65535)}, {4096.0L * 65535 * 65535});
}

TEST_P(EdgeRules, IntegerMomentsNeverWrap) {
  const array least = filled(dtype::int64, dense({64}), -0x1p63);
  expect_everywhere({mean, least}, {-0x1p63});
  expect_everywhere({norm, least}, {0x1p66});
  expect_everywhere({std, array_of(dtype::int64, {-0x1p63, 0x1p63L - 1})}, {0x1p63});
  expect_everywhere({std, array_of(dtype::int32, {-0x1p31, 0x1p31 - 1})}, {0x1p31 - 0.5});
  expect_everywhere({std, array_of(dtype::uint16, {0, 65535})}, {32767.5});
  // float64 cannot tell these values apart.
  expect_everywhere({var, array_of(dtype::int64, {0x1p62L + 1, 0x1p62L + 2, 0x1p62L + 3, 0x1p62L + 4})},
                    {1.25});
  expect_everywhere({var, array_of(dtype::uint64, {0x1p64L - 1, 0x1p64L - 3})}, {1});
}

TEST_P(EdgeRules, ConstantDataHasNoVariance) {
  for (const dtype type : all_dtypes) {
    const number largest = is_float(type) ? largest_of(type) : highest_of(type);
    for (const reduction op : {var, std}) expect_everywhere({op, filled(type, dense({1031}), largest)}, {0});
  }
}

// The distance between these values overflows, which makes the merges above it subtract infinities.
TEST_P(EdgeRules, AVarianceThatOverflowsIsInfiniteUnlessAValueIsNotFinite) {
  for (const dtype type : {dtype::bfloat16, dtype::float32, dtype::float64}) {
    for (const int64_t length : {2, 3, 8, 1031}) {
      array input = filled(type, dense({length}), largest_of(type));
      for (int64_t i = 1; i < length; i += 3) input.set(i, encode(type, -largest_of(type)));
      for (const reduction op : {var, std}) {
        expect_everywhere({op, input}, {inf});
        expect_everywhere({.op = op, .input = input, .skip_nan = true, .correction = 1}, {inf});
      }
      for (const int64_t place : {int64_t{0}, length / 2, length - 1}) {
        for (const number special : {inf, -inf, nan}) {
          array spoiled = input;
          spoiled.set(place, encode(type, special));
          expect_everywhere({var, spoiled}, {nan});
        }
      }
    }
    expect_everywhere(
        {.op = var, .input = array_of(type, {nan, largest_of(type), -largest_of(type)}), .skip_nan = true},
        {inf});
  }
}

TEST_P(EdgeRules, ASubtreeCanOverflowWhereAWiderAccumulatorDoesNot) {
  const auto expect_narrow_and_wide = [&](reduction op, const values& input, number narrow, number wide) {
    expect_everywhere({op, array_of(dtype::float32, input)}, {narrow});
    expect_everywhere({.op = op, .input = array_of(dtype::float32, input), .result = dtype::float64}, {wide});
  };
  expect_narrow_and_wide(std, {0x1p127, -0x1p127}, inf, 0x1p127);
  expect_narrow_and_wide(var, {0x1p64, -0x1p64, 0, 0}, inf, 0x1p127);
  expect_narrow_and_wide(mean, {0x1p127, 0x1p127}, inf, 0x1p127);
  expect_narrow_and_wide(prod, {0, 1, 0x1p70, 0x1p70}, nan, 0);
}

TEST_P(EdgeRules, VarianceNeedsMoreValuesThanItsCorrection) {
  for (const dtype type : {dtype::int8, dtype::int64, dtype::float32}) {
    for (const auto& [correction, answer] : {std::pair<double, number>{1, 2}, {1.5, 4}, {2, nan}, {3, nan}}) {
      expect_everywhere({.op = var, .input = array_of(type, {1, 3}), .correction = correction}, {answer});
    }
  }
}

TEST_P(EdgeRules, NormAndLogsumexpReachTheEndsOfTheRange) {
  for (const dtype type : float_dtypes) {
    const int bias = format_of(type).bias();
    for (int exponent = -bias - 4; exponent <= bias - 2; exponent += 1 + bias / 32) {
      const number unit = std::ldexp(1.0L, exponent);
      expect_result({norm, array_of(type, {3 * unit, 0, -4 * unit})}, {5 * unit});
    }
    const number largest = largest_of(type);
    expect_everywhere({norm, array_of(type, {0, -largest})}, {largest});
    expect_everywhere({norm, array_of(type, {largest, largest})}, {inf});
    expect_everywhere({logsumexp, array_of(type, {largest, -largest, largest})}, {largest});
    expect_everywhere({logsumexp, array_of(type, {-largest, -largest})}, {-largest});
  }
}

TEST_P(EdgeRules, ProductsAreRoundedBeforeTheyAreAdded) {
  // The square is 1 + 2^-11 + 2^-24. A fused step would leave the last term behind.
  const number x = 1 + 0x1p-12;
  expect_everywhere({dot, array_of(dtype::float32, {x, x}), array_of(dtype::float32, {x, -x})}, {0});
}

}  // namespace
}  // namespace warpfold::test
