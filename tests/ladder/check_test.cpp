// The harness must tell a wrong rung from a right one.
#include <gmock/gmock.h>

#include <algorithm>
#include <cmath>
#include <warpfold/warpfold.hpp>

#include "ladder/harness/inputs.hpp"
#include "ladder/harness/measure.hpp"
#include "ladder/report/summary.hpp"

namespace ladder {
namespace {

using testing::HasSubstr;

TEST(judge, allows_one_rounding_for_each_level_and_no_more) {
  const sample ones(std::vector<float>(1024, 1));
  constexpr float last_place = 0x1p-13F;  // Of 1024: two roundings' worth.
  EXPECT_TRUE(judge(ones, std::vector{1024 + 5 * last_place}, task::sum, 10).within);
  EXPECT_FALSE(judge(ones, std::vector{1024 + 6 * last_place}, task::sum, 10).within);
  EXPECT_FALSE(judge(ones, std::vector{1024 + last_place}, task::sum, 0).within);
  EXPECT_EQ(judge(ones, std::vector{1025.0F}, task::sum, 10).error, 0x1p-10);
}

TEST(judge, never_passes_nan) {
  EXPECT_FALSE(judge(sample({1, 2}), std::vector{NAN}, task::sum, 1e12).within);
}

TEST(judge, has_a_reference_that_survives_cancellation) { EXPECT_EQ(sample({1e30F, 1, -1e30F}).sum, 1); }

TEST(judge, holds_each_prefix_to_its_own_tolerance) {
  const sample input({1, 2, 1e9F, 4});
  EXPECT_TRUE(judge(input, std::vector<float>{0, 1, 3, 1e9F}, task::exclusive_scan, 2).within);
  EXPECT_FALSE(judge(input, std::vector<float>{0, 1, 4, 1e9F}, task::exclusive_scan, 2).within);
  EXPECT_FALSE(judge(input, std::vector<float>{1, 3, 1e9F, 1e9F}, task::exclusive_scan, 2).within);
}

TEST(judge, tells_an_inclusive_scan_from_an_exclusive_one) {
  const sample input({1, 2, 4});
  EXPECT_TRUE(judge(input, std::vector<float>{1, 3, 7}, task::inclusive_scan, 2).within);
  EXPECT_FALSE(judge(input, std::vector<float>{0, 1, 3}, task::inclusive_scan, 2).within);
}

TEST(judge, wants_one_sum_for_each_row_and_for_the_short_last_one) {
  const sample ones(std::vector<float>(2003, 1));
  EXPECT_TRUE(judge(ones, std::vector<float>{1000, 1000, 3}, task::row_sums, 10).within);
  EXPECT_FALSE(judge(ones, std::vector<float>{1000, 1000, 4}, task::row_sums, 10).within);
  EXPECT_FALSE(judge(ones, std::vector<float>{1000, 1000}, task::row_sums, 10).within);
}

TEST(judge, agrees_with_the_segmented_scan_of_the_library_and_not_with_a_plain_one) {
  const sample input(uniform_values(20'000, 1));
  const std::vector<std::int64_t> offsets = offsets_of(task::segmented_scan, 20'000);
  std::vector<float> prefixes(20'000);
  warpfold::cumulative_sum(input.values, prefixes, {.offsets = offsets, .exclusive = true});
  EXPECT_TRUE(judge(input, prefixes, task::segmented_scan, 11).within);
  warpfold::cumulative_sum(input.values, prefixes, {.exclusive = true});
  EXPECT_FALSE(judge(input, prefixes, task::segmented_scan, 11).within);
}

TEST(inputs, small_integers_stay_under_2_to_the_24) {
  for (const std::int64_t count : {1, 1003, 200'000, 15 << 20, 30 << 20}) {
    const sample input(small_integers(count, 3));
    EXPECT_LT(input.magnitude, 0x1p24) << count;
    EXPECT_GE(input.magnitude, std::min(static_cast<double>(count), 0x1p22)) << count;
    EXPECT_NE(input.values.front(), 0);
    EXPECT_NE(input.values.back(), 0);
  }
}

TEST(inputs, cancelling_values_leave_one) {
  for (const std::int64_t count : {1, 2, 1000, 1001})
    EXPECT_EQ(sample(cancelling_values(count, 3)).sum, 0.001F);
  EXPECT_GT(sample(cancelling_values(1000, 3)).magnitude, 400);
}

// The row of a plain loop with `call` in its place.
findings run_with(void (*call)(const job&), bool races = false) {
  std::vector<rung> steps = choose_rungs("cpu-sequential");
  steps[0].call = call;
  steps[0].races = races;
  constexpr int count = 100'000;
  const machine host(steps);
  return {"", count, host, {bench(host, uniform_values(count, 1), 1).measure(steps[0])}};
}

TEST(bench, catches_a_lost_value_that_the_tolerance_hides) {
  const findings run =
      run_with([](const job& work) { cpu_sequential({work.values, work.count - 1, work.result}); });
  EXPECT_TRUE(run.rows[0].measured->accuracy.within);
  EXPECT_THAT(to_text(run), HasSubstr("WRONG on integers"));
  EXPECT_THAT([&] { run.require_right(); },
              testing::ThrowsMessage<std::runtime_error>(HasSubstr("cpu-sequential")));
}

TEST(bench, catches_lost_digits_that_the_integers_hide) {
  const findings run = run_with([](const job& work) {
    *work.result = 0;
    for (std::int64_t i = 0; i < work.count; ++i) *work.result += std::trunc(work.values[i] * 16) / 16;
  });
  EXPECT_TRUE(run.rows[0].measured->exact_on_integers);
  EXPECT_THAT(to_csv(run), HasSubstr(",WRONG,"));
  EXPECT_THROW(run.require_right(), std::runtime_error);
}

TEST(bench, checks_every_repeat) {
  const findings run = run_with([](const job& work) {
    static int calls = 0;
    cpu_sequential(work);
    if (++calls == 4) *work.result *= 2;
  });
  EXPECT_FALSE(run.rows[0].measured->repeatable);
  EXPECT_FALSE(run.rows[0].measured->is_right());
}

TEST(bench, counts_the_lost_updates_of_a_rung_that_races_and_does_not_fail) {
  const findings run = run_with([](const job& work) { cpu_sequential({work.values, 7, work.result}); }, true);
  EXPECT_THAT(to_text(run), HasSubstr("kept 7 of 100000 updates and lost 99993"));
  EXPECT_THAT(to_csv(run), testing::AllOf(HasSubstr(",loses updates,"), HasSubstr(",lost_updates\n"),
                                          testing::EndsWith(",99993\n")));
  EXPECT_NO_THROW(run.require_right());
}

TEST(rotation, gives_each_copy_before_any_again) {
  rotation copies(1003 * sizeof(float), 10'000);
  const std::vector offsets = {copies.advance(), copies.advance(), copies.advance(), copies.advance(),
                               copies.advance()};
  EXPECT_THAT(offsets, testing::ElementsAre(0, 1024, 2048, 3072, 0));
  EXPECT_EQ(rotation(4, 0).copies, 1);
}

}  // namespace
}  // namespace ladder
