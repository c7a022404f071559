#include <cstdint>

#include "sandbox.hpp"

namespace warpfold::cli::test {
namespace {

class scan_command : public sandbox {
 protected:
  scan_command() {
    write("x.npy", npy<std::int8_t>("|i1", "(4,)", {100, 28, 1, 2}));
    write("keys.npy", npy<float>("<f4", "(4,)", {7, 7, 7, 3}));
    write("offsets.npy", npy<std::int32_t>("<i4", "(4,)", {0, 1, 1, 4}));
    write("mask.npy", npy<std::uint8_t>("|b1", "(2, 3)", {1, 0, 1, 1, 0, 0}));
  }
};

TEST_F(scan_command, has_every_scan) {
  EXPECT_EQ(output("warpfold cumulative_sum x.npy"), "100\n128\n129\n131\n");
  EXPECT_EQ(output("warpfold cumsum x.npy"), "100\n128\n129\n131\n");
  EXPECT_EQ(output("warpfold cumulative_prod x.npy"), "100\n2800\n2800\n5600\n");
  EXPECT_EQ(output("warpfold cumulative_min x.npy"), "100\n28\n1\n1\n");
  EXPECT_EQ(output("warpfold cumulative_max x.npy"), "100\n100\n100\n100\n");
}

TEST_F(scan_command, runs_along_an_axis_in_each_mode) {
  EXPECT_EQ(output("warpfold cumsum a.npy --axis 0"), "1 2 3\n5 7 9\n");
  EXPECT_EQ(output("warpfold cumsum a.npy --axis -1 --exclusive"), "0 1 3\n0 4 9\n");
  EXPECT_EQ(output("warpfold cumsum a.npy --axis 1 --reverse"), "6 5 3\n15 11 6\n");
  EXPECT_EQ(output("warpfold cumsum a.npy --axis 1 --include-initial"), "0 1 3 6\n0 4 9 15\n");
}

TEST_F(scan_command, restarts_at_offsets_and_keys) {
  EXPECT_EQ(output("warpfold cumsum x.npy --offsets offsets.npy"), "100\n28\n29\n31\n");
  EXPECT_EQ(output("warpfold cumsum x.npy --keys keys.npy --reverse"), "129\n29\n1\n2\n");
}

TEST_F(scan_command, takes_a_type_and_writes_a_file) {
  EXPECT_EQ(output("warpfold cumsum x.npy --dtype int8 --device cpu --json --out sums.npy"),
            R"({"result": [100, -128, -127, -125], "dtype": "int8", "shape": [4], "device": "cpu"})"
            "\n");
  EXPECT_EQ(output("warpfold min sums.npy"), "-128\n");
}

TEST_F(scan_command, selects_in_logical_order) {
  write("columns.npy", npy(dict("<f4", "(2, 3)", true), bytes_of<float>({1, 4, 2, 5, 3, 6})));
  write("none.npy", npy<std::uint8_t>("|b1", "(4,)", {0, 0, 0, 0}));
  EXPECT_EQ(output("warpfold select a.npy mask.npy"), "1\n3\n4\n");
  EXPECT_EQ(output("warpfold select columns.npy mask.npy"), "1\n3\n4\n");
  EXPECT_THAT(output("warpfold select x.npy none.npy --json"), testing::HasSubstr(R"("shape": [0])"));
}

TEST_F(scan_command, finds_offsets_that_reduce_per_key) {
  write("empty.npy", npy<float>("<f4", "(0,)", {}));
  EXPECT_EQ(output("warpfold run_offsets keys.npy"), "0\n3\n4\n");
  EXPECT_EQ(output("warpfold run_offsets empty.npy"), "0\n");
  EXPECT_EQ(output("warpfold run_offsets keys.npy --dtype int32 --out runs.npy"), "");
  EXPECT_EQ(output("warpfold sum x.npy --offsets runs.npy"), "129\n2\n");
}

TEST_F(scan_command, a_fault_in_the_command_line_exits_with_2) {
  expect_error("warpfold cumsum", "input is required", 2);
  expect_error("warpfold cumsum a.npy --axis 0,1", "'0,1' is not one axis", 2);
  expect_error("warpfold cumsum x.npy --exclusive --include-initial", "excludes", 2);
  expect_error("warpfold cumsum x.npy --keys keys.npy --include-initial", "excludes", 2);
  expect_error("warpfold cumsum x.npy --keys keys.npy --offsets offsets.npy", "excludes", 2);
  expect_error("warpfold select a.npy", "mask is required", 2);
}

TEST_F(scan_command, arrays_must_fit_the_operation) {
  const std::set<std::string> before = files();
  expect_error("warpfold cumsum a.npy --out sums.npy", "axis is missing");
  expect_error("warpfold cumsum a.npy --keys keys.npy", "keys have shape (4)");
  expect_error("warpfold cumsum a.npy --offsets offsets.npy", "offsets.npy: offsets[3] is 4");
  expect_error("warpfold cumulative_max x.npy --dtype int64", "cumulative_max of int8 gives int8");
  expect_error("warpfold select x.npy mask.npy", "mask has shape (2, 3)");
  expect_error("warpfold select a.npy a.npy", "mask is float32");
  expect_error("warpfold run_offsets a.npy", "give it one axis");
  expect_error("warpfold run_offsets keys.npy --dtype int16", "use int32 or int64");
  EXPECT_EQ(files(), before);
}

}  // namespace
}  // namespace warpfold::cli::test
