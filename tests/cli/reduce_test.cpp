#include <cmath>
#include <cstdint>
#include <cstdlib>
#include <map>
#include <warpfold/warpfold.hpp>

#include "sandbox.hpp"

namespace warpfold::cli::test {
namespace {

using command = sandbox;

TEST_F(command, has_every_reduction) {
  write("x.npy", npy<float>("<f4", "(4,)", {2, -4, 0, 4}));
  write("one.npy", npy<float>("<f4", "(1,)", {3}));
  const std::map<std::string, std::string> answers = {
      {"sum x.npy", "2"},    {"prod a.npy", "720"},          {"min x.npy", "-4"},
      {"max x.npy", "4"},    {"minmax x.npy", "-4\n4"},      {"argmin x.npy", "1"},
      {"argmax x.npy", "3"}, {"mean x.npy", "0.5"},          {"var x.npy", "8.75"},
      {"std one.npy", "0"},  {"sum_of_squares x.npy", "36"}, {"dot a.npy a.npy", "91"},
      {"norm x.npy", "6"},   {"logsumexp one.npy", "3"},     {"all x.npy", "false"},
      {"any x.npy", "true"}, {"count_nonzero x.npy", "3"}};
  EXPECT_EQ(answers.size(), all_reductions.size());
  for (const auto& [line, answer] : answers) EXPECT_EQ(output("warpfold " + line), answer + "\n") << line;
}

TEST_F(command, reduces_along_axes) {
  EXPECT_EQ(output("warpfold sum a.npy --axis 0"), "5\n7\n9\n");
  EXPECT_EQ(output("warpfold sum --axis -1 a.npy"), "6\n15\n");
  EXPECT_EQ(output("warpfold sum a.npy --axis -1,0"), "21\n");
  EXPECT_EQ(output("warpfold sum a.npy --axis ''"), "1 2 3\n4 5 6\n");
  EXPECT_EQ(output("warpfold sum a.npy --axis 0 --keepdims"), "5 7 9\n");
  EXPECT_EQ(output("warpfold minmax a.npy --axis 1"), "1 4\n3 6\n");
}

TEST_F(command, counts_in_logical_order_in_a_column_major_file) {
  write("f.npy", npy(dict("<i4", "(2, 2)", true), bytes_of<std::int32_t>({3, 4, 1, 2})));
  EXPECT_EQ(output("warpfold argmax f.npy"), "2\n");
}

TEST_F(command, reduces_segments) {
  write("offsets.npy", npy<std::int32_t>("<i4", "(4,)", {0, 1, 1, 2}));
  for (const std::string axis : {"", " --axis 0", " --axis -2"})
    EXPECT_EQ(output("warpfold sum a.npy --offsets offsets.npy" + axis), "1 2 3\n0 0 0\n4 5 6\n");
}

TEST_F(command, leaves_values_out) {
  write("mask.npy", npy<std::uint8_t>("|b1", "(3,)", {1, 0, 1}));
  write("gaps.npy", npy<float>("<f4", "(3,)", {1, NAN, 2}));
  EXPECT_EQ(output("warpfold sum a.npy --where mask.npy"), "14\n");
  EXPECT_EQ(output("warpfold mean gaps.npy"), "nan\n");
  EXPECT_EQ(output("warpfold mean gaps.npy --skip-nan"), "1.5\n");
}

TEST_F(command, takes_a_result_type_and_a_correction) {
  write("bytes.npy", npy<std::int8_t>("|i1", "(2,)", {100, 100}));
  EXPECT_EQ(output("warpfold sum bytes.npy"), "200\n");
  EXPECT_EQ(output("warpfold sum bytes.npy --dtype int8"), "-56\n");
  EXPECT_EQ(output("warpfold var a.npy --axis 1 --correction 1"), "1\n1\n");
}

TEST_F(command, takes_arrays_of_one_value_or_none) {
  write("scalar.npy", npy<double>("<f8", "()", {2.5}));
  write("empty.npy", npy(dict("<f4", "(1000000000000000, 0, 3)")));
  EXPECT_EQ(output("warpfold max scalar.npy"), "2.5\n");
  EXPECT_EQ(output("warpfold prod empty.npy"), "1\n");
  EXPECT_EQ(output("warpfold sum empty.npy --axis 2"), "");
  EXPECT_THAT(output("warpfold sum empty.npy --axis 2 --json"), testing::StartsWith(R"({"result": [],)"));
}

TEST_F(command, explains_itself) {
  EXPECT_THAT(output("warpfold --help"), testing::HasSubstr("count_nonzero"));
  EXPECT_THAT(output("warpfold var --help"), testing::HasSubstr("--correction"));
  EXPECT_THAT(output("warpfold --version"), testing::MatchesRegex("warpfold [0-9.]+\n"));
}

// Files that other programs wrote. The answers are NumPy's.
class real_files : public sandbox {
 protected:
  void SetUp() override {
    const char* data = std::getenv("WARPFOLD_TEST_DATA");
    if (data == nullptr) GTEST_SKIP() << "WARPFOLD_TEST_DATA is not set";
    ASSERT_EQ(output("cp '" + std::filesystem::absolute(data).string() + "'/npy/*.npy ."), "");
  }
};

TEST_F(real_files, give_numpys_answers) {
  EXPECT_EQ(output("warpfold sum 65x65-float16.npy --dtype float32"), "534198\n");
  EXPECT_EQ(output("warpfold sum 65x65-float32.npy"), "532546\n");
  EXPECT_EQ(output("warpfold sum example_bool_standard.npy"), "14\n");
  EXPECT_EQ(output("warpfold sum example_f64_big_endian_fortran.npy"), "276\n");
  EXPECT_EQ(output("warpfold sum python3.npy"), "2\n");
  EXPECT_EQ(output("warpfold max stable-Z1-pdf-sample-data.npy"), "5.54809271736908e+19\n");
  EXPECT_EQ(output("warpfold argmax stable-Z1-pdf-sample-data.npy --axis 0"), "4410\n1071\n760\n4369\n1\n");
}

TEST_F(real_files, byte_order_and_memory_order_change_nothing) {
  EXPECT_EQ(output("warpfold sum example_f64_big_endian_fortran.npy --axis 0,2"),
            output("warpfold sum example_f64_little_endian_standard.npy --axis 0,2"));
}

TEST_F(real_files, of_other_kinds_are_refused) {
  expect_error("warpfold sum example_c64_big_endian_fortran.npy", "complex");
  expect_error("warpfold sum stable-loc-scale-sample-data.npy", "structured");
}

}  // namespace
}  // namespace warpfold::cli::test
