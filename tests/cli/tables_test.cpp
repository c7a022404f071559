#include <cstdint>
#include <cstdlib>

#include "sandbox.hpp"

namespace warpfold::cli::test {
namespace {

using testing::HasSubstr;

class tables : public sandbox {
 protected:
  tables() {
    write("rain.csv", "town,rain,wind\nWick,1.5,10\nAyr,4,20\nWick,NA,30\nAyr,2,40\nWick,0.5,50\n");
  }

  // What a line prints, whatever it remarks on.
  [[nodiscard]] std::string result(const std::string& line) const { return output(line + " 2>/dev/null"); }
};

TEST_F(tables, stats_cover_each_column_of_numbers) {
  const outcome all = run("warpfold stats rain.csv");
  EXPECT_EQ(all.out,
            "column  count  missing  sum  mean                 std  min  max\n"
            "rain        4        1    8     2  1.4719601443879744  0.5    4\n"
            "wind        5        0  150    30  15.811388300841896   10   50\n");
  EXPECT_EQ(all.err,
            "warpfold: rain.csv: skipped 1 missing value in column 'rain'\n"
            "warpfold: rain.csv: left out as text: 'town'\n");
  EXPECT_EQ(result("warpfold stats rain.csv --by town --column rain --csv"),
            "town,column,count,missing,sum,mean,std,min,max\n"
            "Ayr,rain,2,0,6,3,1.4142135623730951,2,4\nWick,rain,2,1,2,1,0.7071067811865476,0.5,1.5\n");
  EXPECT_THAT(output("warpfold stats a.npy --csv"), HasSubstr("\n3,2,0,9,4.5,2.1213203435596424,3,6\n"));
  EXPECT_THAT(output("printf '1e30\\n1\\n-1e30\\n' | warpfold stats --csv"), HasSubstr("\n1,3,0,1,0.3333"));
  EXPECT_THAT(result("echo x,y | warpfold stats --csv"), HasSubstr("\ny,0,0,0,nan,nan,nan,nan\n"));
}

TEST_F(tables, reductions_and_scans_skip_what_is_missing_and_keep_the_rows) {
  EXPECT_EQ(result("warpfold mean rain.csv --column RAIN"), "2\n");
  EXPECT_EQ(result("warpfold argmin rain.csv --column rain"), "4\n");
  EXPECT_EQ(result("warpfold sum rain.csv rain.csv --column wind --column 2 --axis 0"), "300\n16\n");
  EXPECT_EQ(result("warpfold dot rain.csv --column rain --column wind"), "200\n");
  EXPECT_EQ(result("warpfold cumsum rain.csv --column rain"), "1.5\n5.5\n5.5\n7.5\n8\n");
  EXPECT_EQ(result("warpfold cumulative_min rain.csv --column rain"), "1.5\n1.5\n1.5\n1.5\n0.5\n");
  EXPECT_EQ(output("printf '1 2\\n3 4\\n' | warpfold sum --axis 1"), "3\n7\n");
  EXPECT_THAT(run("echo 9007199254740993 | warpfold sum").err, HasSubstr("rounded 1 integer"));
  EXPECT_THAT(run("echo hello | warpfold sum").err, HasSubstr("no data"));
  EXPECT_THAT(run("(seq 2000; echo 3,4) | warpfold sum").err, HasSubstr("commas for decimal marks"));
  EXPECT_THAT(run("printf 'k,x\\na,1\\n# b,2\\n' | warpfold sum").err,
              HasSubstr("line 3 for data, not for a comment"));
  EXPECT_THAT(run("printf 'k,x\\nTotal,3\\na,1\\nb,2\\n' | warpfold sum").err,
              HasSubstr("line 2 for data, not for a total"));
  expect_error("warpfold sum rain.csv", "--column from 'rain', 'wind'");
  expect_error("warpfold sum a.npy --column x", "are for tables");
  expect_error("warpfold stats <(echo x; echo 1) <(echo y; echo 1)", "not those of the first table");
}

TEST_F(tables, groups_come_in_the_order_of_their_keys) {
  EXPECT_EQ(output("warpfold minmax rain.csv --by town --column wind"),
            "town  min  max\nAyr    20   40\nWick   10   50\n");
  EXPECT_EQ(result("warpfold sum rain.csv rain.csv --by town --column rain --column wind --csv"),
            "town,sum(rain),sum(wind)\nAyr,12,120\nWick,4,180\n");
  EXPECT_EQ(result("warpfold dot rain.csv --by town --column rain --column wind --csv"),
            "town,dot\nAyr,160\nWick,40\n");
  EXPECT_EQ(output("printf 'k,x\\n10,1\\n9,2\\n,4\\n10,8\\n' | warpfold sum --by k --csv"),
            "k,sum\n,4\n9,2\n10,9\n");
  expect_error("warpfold argmax rain.csv --by town", "no index", 2);
}

TEST_F(tables, a_long_one_is_grouped_in_bounded_memory) {
  // Over two blocks of the sort. The sums of i for each i % 3.
  const outcome grouped = run(
      "seq 0 2399999 | awk '{print $1 % 3 \";\" $1}' | warpfold sum --by 1 --csv --memory 4M --device cpu");
  EXPECT_EQ(grouped.out, "1,sum\n0,959998800000\n1,959999600000\n2,960000400000\n");
  const auto peak = [&](const std::string& rows) {
    return run("seq " + rows + " | warpfold sum --memory 4M --device cpu").peak_bytes;
  };
  EXPECT_LT(peak("8000000"), peak("1000000") + (16 << 20));
}

TEST_F(tables, an_endless_line_is_refused) {
  expect_error("tr '\\0' 1 </dev/zero 2>/dev/null | warpfold sum",
               "line 1: the row is longer than the limit");
}

TEST_F(tables, names_stay_text) {
  write("odd.csv", "k,x\n=1+1,1\n\"a\"\",\x1b\n</b>\",2\n\xe9,3\n");
  EXPECT_EQ(output("warpfold sum odd.csv --by k --csv"),
            "k,sum\n\"'=1+1\",1\n\"a\"\",\x1b\n</b>\",2\n\u00e9,3\n");
  EXPECT_THAT(output("warpfold sum odd.csv --by k"), HasSubstr(R"(a",\x1b\x0a</b>)"));
  EXPECT_THAT(
      output("warpfold sum odd.csv --by k --json"),
      HasSubstr(
          "{\"keys\": [\"=1+1\", \"a\\\",\\u001b\\u000a\\u003c/b>\", \"\u00e9\"], \"result\": [1, 2, 3]"));
  EXPECT_THAT(
      output("warpfold stats odd.csv --by k --json"),
      HasSubstr(
          R"({"key": "=1+1", "column": "x", "count": 1, "missing": 0, "sum": 1, "mean": 1, "std": "NaN")"));
}

TEST_F(tables, pipes_and_raw_files_are_read) {
  write("values.bin", bytes_of<std::int16_t>({30000, 2, 30000}));
  EXPECT_EQ(output("cat a.npy | warpfold sum - --axis 1"), "6\n15\n");
  EXPECT_EQ(output("warpfold sum values.bin <(cat values.bin) --dtype int16"), "120004\n");
  EXPECT_EQ(output("warpfold cumsum --raw int16 --dtype int16 <values.bin"), "30000\n30002\n-5534\n");
  EXPECT_EQ(output("printf 12 | warpfold sum --raw uint8"), "99\n");
  expect_error("warpfold sum values.bin", "give its type with --dtype");
  expect_error("warpfold sum values.bin --dtype int32", "no whole number of int32");
  expect_error("echo 123 | warpfold sum --dtype int32", "looks like text");
  expect_error("gzip rain.csv; warpfold stats rain.csv.gz", "zcat");
  expect_error("echo 1 | TMPDIR=absent warpfold sum", "set TMPDIR");
  expect_error("warpfold sum - -", "only once", 2);
}

using gpu_tables = tables;

TEST_F(gpu_tables, give_the_same_as_on_the_cpu) {
  if (run("warpfold sum a.npy --device cuda").status != 0) GTEST_SKIP() << "there is no GPU";
  for (const std::string line :
       {"warpfold stats rain.csv --by town", "warpfold cumsum rain.csv --column rain"})
    EXPECT_EQ(result(line + " --device cuda"), result(line + " --device cpu"));
}

// Files that other programs wrote. The answers are NIST's, and those of Python's fractions.
class real_tables : public tables {
 protected:
  void SetUp() override {
    const char* data = std::getenv("WARPFOLD_TEST_DATA");
    if (data == nullptr) GTEST_SKIP() << "WARPFOLD_TEST_DATA is not set";
    ASSERT_EQ(output("cp '" + std::filesystem::absolute(data).string() + "'/{csv,nist}/* ."), "");
  }
};

TEST_F(real_tables, give_the_known_answers) {
  EXPECT_THAT(result("warpfold stats NumAcc1.dat --skip 60 --csv"), HasSubstr(",3,0,30000006,10000002,1,"));
  EXPECT_EQ(result("warpfold mean PiDigits.dat --skip 60 --exact"), "4.5348\n");
  EXPECT_THAT(result("warpfold sum flights-airport.csv --by origin --csv"), HasSubstr("\nATL,414513\n"));
  EXPECT_THAT(result("warpfold stats seattle-weather-hourly-normals.csv --csv"),
              HasSubstr("\ntemperature,8759,0,97466.8,11.127617307911862,5.356543543350764,3.1,24.4\n"));
}

}  // namespace
}  // namespace warpfold::cli::test
