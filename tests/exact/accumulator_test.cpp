// ExactSum: adding, merging and rounding, in any order and any split.
#include <cmath>

#include "exact/fixture.hpp"
#include "support/exact_reference.hpp"
#include "support/random_values.hpp"
#include "support/refusal.hpp"

namespace warpfold::test {
namespace {

using enum reduction;

using ExactAccumulator = accumulator_test;
INSTANTIATE_TEST_SUITE_P(, ExactAccumulator, testing::Values(device_id::cpu(), device_id::cuda()),
                         device_suffix);

std::vector<reduction> results_of(exact_kind kind) {
  if (kind == exact_kind::sums) return {sum, mean};
  if (kind == exact_kind::products) return {sum_of_squares, norm};
  return {sum, mean, var, std, sum_of_squares, norm};
}

uint64_t reference(const call& work, reduction op, dtype result, double correction = 0) {
  uint64_t bits = 0;
  for_each_sample(work, [&](const sample& from) { bits = exact_bits(op, result, from, correction); });
  return bits;
}

TEST_P(ExactAccumulator, EveryKindAndTypeRoundsToEachOfItsResults) {
  for (const exact_kind kind : exact_kinds) {
    for (const dtype type : all_dtypes) {
      const array values = hard_values(type, scrambled({7, 300}, random()), random());
      const ExactSum total = holding(values, kind);
      EXPECT_EQ(total.count(), 2100);
      for (const reduction op : results_of(kind)) {
        const double correction = op == var || op == std ? 1 : 0;
        for (const dtype result : result_types(op, type)) {
          EXPECT_EQ(rounded(total, op, result, correction), reference({op, values}, op, result, correction))
              << name(op) << " of " << name(type) << " into " << name(result);
        }
        EXPECT_EQ(encode(dtype::float64, total.result<double>(op, correction)),
                  reference({op, values}, op, dtype::float64, correction));
      }
    }
  }
}

TEST_P(ExactAccumulator, AddsStridedMaskedAndPairedArrays) {
  for (int draw = 0; draw < 150; ++draw) {
    const dtype type = random().chance(0.7) ? random().pick(float_dtypes) : random().pick(all_dtypes);
    const reduction op = random().pick({mean, dot, std});
    const extents shape = random_shape(20'000, random());
    geometry where = {.input = random_layout(shape, random()), .partner = random_layout(shape, random())};
    if (random().chance(0.6)) where = with_values_left_out(where, random());
    const call work = random_exact_call({op, type, dtype::float64}, where, random().chance(0.5), random());

    ExactSum total = empty(type, exact_kind_of(op));
    add_options options = {.skip_nan = work.skip_nan};
    if (work.where) options.where = upload(*work.where);
    work.partner ? total.add(upload(work.input), upload(*work.partner), options)
                 : total.add(upload(work.input), options);
    ASSERT_EQ(rounded(total, op, dtype::float64), reference(work, op, dtype::float64)) << to_string(work);
  }
}

// Shards are added in turn to one accumulator, merged by the library, and merged as plain integers.
TEST_P(ExactAccumulator, AnyShuffleAndSplitGivesTheSameWords) {
  for (const exact_kind kind : exact_kinds) {
    for (int draw = 0; draw < 24; ++draw) {
      const dtype type = draw < 20 ? float_dtypes[draw % 4] : random().pick(all_dtypes);
      array whole = hard_values(type, dense({random_extent(20'000, random())}), random());
      if (draw % 3 == 0) sprinkle_special_values(whole, 2.0 / whole.where().size(), random());
      const ExactSum expected = holding(whole, kind);

      std::vector<uint64_t> values = whole.elements();
      shuffle(values, random());
      const input_view shuffled = upload(array_of_bits(type, values));
      ExactSum in_turn = empty(type, kind);
      ExactSum merged = empty(type, kind);
      std::vector<int64_t> words = words_of(merged);
      for (int64_t first = 0, left = 7; left > 0; --left) {
        const int64_t end =
            left == 1 ? shuffled.size() : first + random().below(shuffled.size() - first + 1) / 2;
        ExactSum shard = empty(type, kind);
        shard.add(shuffled.slice(0, first, end));
        in_turn.add(shuffled.slice(0, first, end));
        merged.merge(shard);
        std::ranges::transform(words, words_of(shard), words.begin(), std::plus{});
        first = end;
      }
      ASSERT_EQ(words_of(in_turn), words_of(expected)) << name(type);
      ASSERT_EQ(words_of(merged), words);
      EXPECT_EQ(words[WF_EXACT_STATES_WORD], 7);
      EXPECT_EQ(merged.to_bytes(), expected.to_bytes());
      for (const reduction op : results_of(kind))
        EXPECT_EQ(rounded(merged, op, dtype::float64), reference({op, whole}, op, dtype::float64))
            << name(op);
      merged.normalize();
      ASSERT_EQ(words_of(merged), words_of(expected));
    }
  }
}

TEST_P(ExactAccumulator, SpecialValuesAndZerosSurviveAMerge) {
  const auto merged = [&](const std::vector<number>& left, const std::vector<number>& right,
                          reduction op = sum) {
    ExactSum total = holding(array_of(dtype::float32, left), exact_kind::moments);
    total.merge(holding(array_of(dtype::float32, right), exact_kind::moments));
    return rounded(total, op, dtype::float32);
  };
  const auto bits = [](number value) { return encode(dtype::float32, value); };
  EXPECT_EQ(merged({-0.0L}, {}), bits(-0.0L));
  EXPECT_EQ(merged({-0.0L}, {0}), bits(0));
  EXPECT_EQ(merged({-1}, {1}), bits(0));
  EXPECT_EQ(merged({}, {}), bits(0));
  EXPECT_EQ(merged({-inf}, {5}), bits(-inf));
  EXPECT_EQ(merged({-inf}, {inf}), bits(nan));
  EXPECT_EQ(merged({-inf}, {inf}, norm), bits(inf));
  EXPECT_EQ(merged({1}, {nan}, norm), bits(nan));
}

TEST_P(ExactAccumulator, RoundingChangesNothingAndResetEmpties) {
  ExactSum total = holding(array_of(dtype::float64, {1e300, 1}));
  const std::vector<int64_t> before = words_of(total);
  EXPECT_EQ(rounded(total, sum, dtype::float64), encode(dtype::float64, 1e300));
  EXPECT_EQ(words_of(total), before);
  total.add(upload(array_of(dtype::float64, {-1e300})));
  EXPECT_EQ(total.result<double>(), 1);
  total.reset();
  EXPECT_EQ(words_of(total), std::vector<int64_t>(before.size()));
}

TEST_P(ExactAccumulator, TheNormOfANegativeDotIsNan) {
  ExactSum total = empty(dtype::float32, exact_kind::products);
  total.add(upload(array_of(dtype::float32, {2})), upload(array_of(dtype::float32, {-3})));
  EXPECT_EQ(total.result<float>(), -6);
  EXPECT_EQ(rounded(total, norm, dtype::float32), encode(dtype::float32, nan));
}

TEST_P(ExactAccumulator, SeveralShareTheCallersWords) {
  const int64_t each = ExactSum::word_count(dtype::float32);
  const output_view memory = upload(array(dtype::int64, dense({3 * each})));
  const view words(static_cast<int64_t*>(memory.data()), {3 * each}, device());
  const auto at = [&](int64_t index) {
    return ExactSum(words.slice(0, index * each, (index + 1) * each), dtype::float32);
  };
  at(1).add(upload(array_of(dtype::float32, {-1e38F, 1e-45F, 1e38F})));
  at(2).merge(at(1));
  at(2).merge(at(2));
  EXPECT_EQ(words_of(at(0)), std::vector<int64_t>(each));
  EXPECT_EQ(at(1).result<float>(), 1e-45F);
  EXPECT_EQ(at(2).result<float>(), 2 * 1e-45F);
}

// Twice the whole headroom: 2^60 copies of the values, which fill the top limbs.
TEST_P(ExactAccumulator, TheWholeHeadroomIsUsable) {
  for (const dtype type : {dtype::float32, dtype::float64, dtype::int64, dtype::uint64}) {
    const number most = is_float(type) ? decode(type, format_of(type).infinity() - 1) : highest_of(type);
    const array values = array_of(type, {most, most, most, most / 3, lowest_of(type) < 0 ? -most : 1, 1, 7});
    ExactSum total = holding(values, exact_kind::moments);
    for (int round = 0; round < 2; ++round) {
      multiply_words(total, WF_EXACT_HEADROOM);
      for (const reduction op : {mean, var, std})
        EXPECT_EQ(rounded(total, op, dtype::float64), reference({op, values}, op, dtype::float64))
            << name(op) << " of " << name(type);
      total.add(upload(values));
    }
    EXPECT_EQ(total.count(), 7 * ((int64_t{1} << 60) + (1 << 30) + 1));
    EXPECT_EQ(ExactSum::from_bytes(total.to_bytes()).result<double>(std), total.result<double>(std));
  }
}

TEST_P(ExactAccumulator, AMergePastTheHeadroomIsRefusedOrRoundsToNan) {
  const ExactSum one = holding(array_of(dtype::float32, {1.5}));
  ExactSum total = holding(array_of(dtype::float32, {1.5}));
  for (int doubling = 0; doubling < 30; ++doubling) total.merge(total);
  EXPECT_EQ(total.result<float>(), 0x1.8p30F);
  if (device() == device_id::cpu()) {
    EXPECT_TRUE(throws([&] { total.merge(one); }, WF_INVALID_ARGUMENT, {"merge", "headroom"}));
    EXPECT_EQ(total.result<float>(), 0x1.8p30F);
    return;
  }
  // Enough doublings to wrap every word back to zero, and an addition, do not hide it.
  for (int doubling = 0; doubling < 70; ++doubling) total.merge(total);
  total.add(upload(array_of(dtype::float32, {1})));
  EXPECT_EQ(rounded(total, sum, dtype::float32), encode(dtype::float32, nan));
  EXPECT_TRUE(throws([&] { return total.result<float>(); }, WF_INVALID_ARGUMENT, {"headroom"}));
}

TEST_P(ExactAccumulator, AnAdditionPastTheLargestCountIsRefusedOrRoundsToNan) {
  constexpr int64_t most = std::numeric_limits<int64_t>::max();
  ExactSum total = holding(array_of(dtype::float32, {1}));
  std::vector<int64_t> words = words_of(total);
  words[WF_EXACT_COUNT_WORD] = most - 2;
  set_words(total, words);
  const output_view values = upload(array_of(dtype::float32, {2, nan, 4}));
  total.add(values, {.skip_nan = true});  // A value that is left out does not count.
  EXPECT_EQ(total.count(), most);
  if (device() == device_id::cpu()) {
    EXPECT_TRUE(throws([&] { total.add(values.slice(0, 0, 1)); }, WF_INVALID_ARGUMENT, {"2^63 - 1"}));
    EXPECT_EQ(total.count(), most);
    EXPECT_EQ(total.result<float>(), 7);
  } else {
    total.add(values.slice(0, 0, 1));
    EXPECT_EQ(rounded(total, sum, dtype::float32), encode(dtype::float32, nan));
  }
}

TEST_P(ExactAccumulator, WordsThatWereSummedPastTheHeadroomAreNeverTrusted) {
  for (const auto& [word, value] : {std::pair{WF_EXACT_STATES_WORD, WF_EXACT_HEADROOM + 1},
                                    {WF_EXACT_STATES_WORD, -1},
                                    {WF_EXACT_COUNT_WORD, -1}}) {
    ExactSum total = holding(array_of(dtype::float64, {1, 2}), exact_kind::moments);
    std::vector<int64_t> words = words_of(total);
    words[word] = value;
    set_words(total, words);
    EXPECT_TRUE(throws([&] { return total.result<double>(); }, WF_INVALID_ARGUMENT, {"headroom"}));
    EXPECT_TRUE(throws([&] { return total.to_bytes(); }, WF_INVALID_ARGUMENT, {"headroom"}));
    if (device() == device_id::cpu()) {
      EXPECT_TRUE(throws([&] { total.normalize(); }, WF_INVALID_ARGUMENT, {"headroom"}));
      EXPECT_TRUE(throws([&] { total.merge(holding(array_of(dtype::float64, {1, 2}), exact_kind::moments)); },
                         WF_INVALID_ARGUMENT, {"headroom"}));
      EXPECT_EQ(words_of(total), words);
    } else {
      total.add(upload(array_of(dtype::float64, {1, 2})));
      for (const reduction op : {sum, var, norm})
        EXPECT_EQ(rounded(total, op, dtype::float64), encode(dtype::float64, nan));
    }
    total.reset();
    EXPECT_EQ(total.result<double>(), 0);
  }
}

}  // namespace
}  // namespace warpfold::test
