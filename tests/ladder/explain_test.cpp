#include "../cli/sandbox.hpp"

namespace warpfold::cli::test {
namespace {

using testing::AllOf;
using testing::ContainsRegex;
using testing::EndsWith;
using testing::HasSubstr;
using testing::Not;
using explain = sandbox;

TEST_F(explain, prints_every_level) {
  EXPECT_EQ(output("warpfold explain 1 2 3 4 5 | tr -s ' '"),
            "sum of 5 float32 values, padded to 8 with the identity [0]\n\n"
            "level 0 1 2 3 4 5 [0] [0] [0]\nlevel 1 3 7 5 [0]\nlevel 2 10 5\nlevel 3 15\n\nsum = 15\n");
  EXPECT_EQ(output("warpfold explain 7 | tr -s ' '"), "sum of 1 float32 value\n\nlevel 0 7\n\nsum = 7\n");
}

TEST_F(explain, pads_with_the_identity_of_the_operation) {
  const auto levels = [&](const std::string& op) {
    return output("warpfold explain -2 -3 -4 --op " + op + " | tr -s ' '");
  };
  EXPECT_THAT(levels("max"), EndsWith("-4 [-inf]\nlevel 1 -2 -4\nlevel 2 -2\n\nmax = -2\n"));
  EXPECT_THAT(levels("min"), EndsWith("-4 [inf]\nlevel 1 -3 -4\nlevel 2 -4\n\nmin = -4\n"));
  EXPECT_THAT(levels("prod"), EndsWith("-4 [1]\nlevel 1 6 -4\nlevel 2 -24\n\nprod = -24\n"));
  EXPECT_THAT(levels("mean"), EndsWith("-4 [0]\nlevel 1 -5 -4\nlevel 2 -9\n\nmean = -9 / 3 = -3\n"));
}

TEST_F(explain, takes_values_that_look_like_options_after_two_dashes) {
  EXPECT_THAT(output("warpfold explain --op min -- 1 -.5 -inf"), EndsWith("min = -inf\n"));
}

TEST_F(explain, rounds_as_float32_does) {
  EXPECT_THAT(output("warpfold explain 16777216 1 1 1"), EndsWith("sum = 16777218\n"));
}

TEST_F(explain, builds_prefixes_from_the_right) {
  const std::string text = output("warpfold explain 1 2 3 4 5 6 7 --scan");
  EXPECT_THAT(
      text,
      HasSubstr("first 4: 10\nfirst 5: 10 + 5 = 15\nfirst 6: 10 + 11 = 21\nfirst 7: 10 + (11 + 7) = 28\n"));
  EXPECT_THAT(text, EndsWith("inclusive scan: 1 3 6 10 15 21 28\nexclusive scan: 0 1 3 6 10 15 21\n"));
  EXPECT_THAT(output("warpfold explain --scan --op min 3 2 5"), HasSubstr("first 3: min(2, 5) = 2\n"));
}

TEST_F(explain, shows_what_a_float16_accumulator_rounds_away) {
  EXPECT_EQ(output("warpfold explain --dtype float16 2048 1 1 | tr -s ' '"),
            "sum of 3 float16 values, padded to 4 with the identity [0]\n\n"
            "With a float16 accumulator:\n"
            "level 0 2048 1 1 [0]\nlevel 1 2048 1\nlevel 2 2048\n\n"
            "At level 1, 2048 + 1 = 2049 rounds to 2048\nAt level 2, 2048 + 1 = 2049 rounds to 2048\n"
            "sum = 2048\n\n"
            "With a float32 accumulator, which the library uses:\n"
            "level 0 2048 1 1 [0]\nlevel 1 2049 1\nlevel 2 2050\n\nsum = 2050\n\n"
            "Rounded once to float16, that sum is 2050\n");
  EXPECT_EQ(output("warpfold explain --dtype float32 2048 1 1"), output("warpfold explain 2048 1 1"));
}

TEST_F(explain, shows_where_a_float16_accumulator_overflows) {
  const auto lesson = [&](const std::string& words) {
    return output("warpfold explain --dtype float16 " + words);
  };
  EXPECT_THAT(lesson("--op mean 60000 60000"),
              AllOf(HasSubstr("60000 + 60000 = 120000 overflows to inf\nmean = inf / 2 = inf\n"),
                    EndsWith("mean = 120000 / 2 = 60000\n\nRounded once to float16, that mean is 60000\n")));
  EXPECT_THAT(
      lesson("--op prod 256 256 0.5"),
      AllOf(HasSubstr("256 * 256 = 65536 overflows to inf\nprod = inf\n"), HasSubstr("prod = 32768\n")));
  EXPECT_THAT(lesson("65504 15"), HasSubstr("= 65519 rounds to 65504\n"));
  EXPECT_THAT(lesson("65504 16"),
              AllOf(HasSubstr("= 65520 overflows to inf\n"), EndsWith("that sum is inf\n")));
  for (const std::string words : {"--op max 60000 60000", "inf 1", "nan 1"})
    EXPECT_THAT(lesson(words), Not(ContainsRegex("At level|As a float16"))) << words;
}

TEST_F(explain, gives_both_accumulators_the_same_rounded_values) {
  EXPECT_THAT(output("warpfold explain --dtype float16 2049 0.5"),
              AllOf(HasSubstr("values\nAs a float16, 2049 is 2048\n\n"), HasSubstr("sum = 2048.5\n")));
  EXPECT_THAT(
      output("warpfold explain --dtype float16 0.1 0.1 0.5"),
      AllOf(HasSubstr("values, padded to 4 with the identity [0]\nAs a float16, 0.1 is 0.099975586\n\n"),
            HasSubstr("0.199951171875 + 0.5 = 0.699951171875 rounds to 0.7001953125\n")));
}

TEST_F(explain, scans_with_each_accumulator) {
  EXPECT_THAT(output("warpfold explain --dtype float16 --scan 2048 1 1 1"),
              AllOf(HasSubstr("inclusive scan: 2048 2048 2048 2050\nexclusive scan: 0 2048 2048 2048\n"),
                    HasSubstr("inclusive scan: 2048 2049 2050 2051\nexclusive scan: 0 2048 2049 2050\n"),
                    EndsWith("and the inclusive scan is 2048 2048 2050 2052\n")));
}

TEST_F(explain, refuses_bad_input) {
  expect_error("warpfold explain 1 --dtype int8", "use float16 or float32", 2);
  expect_error("warpfold explain 1 65520 --dtype float16", "'65520' is not a number that float16 can hold",
               2);
  expect_error("warpfold explain", "values", 2);
  expect_error("warpfold explain 1 two", "'two' is not a number", 2);
  expect_error("warpfold explain 1e99", "float32", 2);
  expect_error("warpfold explain 1 --op var", "use sum, min, max, prod or mean", 2);
  expect_error("warpfold explain 1 --op mean --scan", "no scan", 2);
}

}  // namespace
}  // namespace warpfold::cli::test
