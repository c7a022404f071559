#include <array>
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

  // Runs the command on `text`, and expects `answer` and a note that holds `note`, or no note if that is
  // empty.
  void expect(const std::string& text, const std::string& arguments, const std::string& answer,
              const std::string& note = "") const {
    write("t.csv", text);
    const outcome found = run("warpfold " + arguments + " t.csv");
    EXPECT_EQ(found.out, answer) << text << arguments;
    EXPECT_THAT(found.err, HasSubstr(note)) << text << arguments;
    EXPECT_EQ(found.err.empty(), note.empty()) << text << arguments << '\n' << found.err;
  }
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
  expect_error(R"(printf 'town,rain\nOslo,3\nBergen,9\n' | warpfold sum --column town)",
               "mend it, use --missing 'Oslo', or choose with --column from 'rain'");
  expect_error(R"(printf 'year,town,rain\n1,Oslo,3\n2,Bergen,9\n' | warpfold sum --by year --column town)",
               "choose with --column from 'rain'");
  expect_error("warpfold cumsum rain.csv --column rain --by wind", "give --keys a .npy file", 2);
  expect_error("warpfold sum a.npy --column x", "are for tables");
  expect_error("warpfold stats <(echo x; echo 1) <(echo y; echo 1)", "not those of the first table");
}

TEST_F(tables, an_empty_row_within_the_data_is_a_row_of_missing_values) {
  for (const std::string text :
       {"v,w\n4,1\n,\n9,1\n", "v\tw\n4\t1\n\t\n9\t1\n", "v;w\r\n4;1\r\n\"\";\"\"\r\n9;1\r\n"}) {
    expect(text, "argmax --column v", "2\n", "skipped 1 missing value");
    expect(text, "cumsum --column v", "4\n4\n13\n", "skipped 1 missing value");
    EXPECT_THAT(result("warpfold stats t.csv --csv"), HasSubstr("\nv,2,1,13,"));
  }
  expect("v,w\n,\n,\n9,1\n", "argmax --column v", "2\n", "skipped 2 missing values");
  expect("k,v\na,4\n,\nb,9\n,\nTotal,13\n,\n", "cumsum --footer 1", "4\n4\n13\n", "left out 2 empty rows");
  expect("v,w\n4,1\n,\n", "cumsum --column v --footer 0", "4\n4\n", "skipped 1 missing value");
  expect(",\n4,1.5\n", "argmax --column 1 --header no", "1\n", "skipped 1 missing value");
  expect("v\n4\n---\n9\n", "argmax --missing=---", "2\n", "skipped 1 missing value");
}

TEST_F(tables, a_first_row_of_dashes_may_be_missing_values) {
  const std::string skipped = "skipped 1 missing value";
  expect("v,w\n---,---\n4,1\n9,1\n", "argmax --column v --missing=---", "2\n", skipped);
  expect("---;---\n4;1\n9;1\n", "argmax --column 1 --missing=---", "2\n", skipped);
  expect("|v|w|\n|---|---|\n|---|---|\n|4|1|\n|9|1|\n", "argmax --column v --missing=---", "2\n", skipped);
  expect("v\n---\n4\n9\n", "argmax --missing=---", "1\n",
         "took line 2 for a rule, not for missing values; --skip 1 --header no");
  expect("v\n---\n4\n9\n", "argmax --missing=--- --skip 1 --header no", "2\n", skipped);
  expect("v,w\n---\n4,1\n---\n9,1\n", "argmax --column v --missing=---", "1\n", "left out 1 line of dashes");
}

TEST_F(tables, every_row_that_is_left_out_is_told_of) {
  expect("v,w\n4,1\n,\n", "cumsum --column v", "4\n", "left out 1 empty row");
  expect(",\n4,1.5\n", "argmax --column 1", "0\n", "left out 1 empty row");
  expect("Rain,\n,\n4,1.5\n", "argmax --column 1", "0\n", "left out 1 empty row");
  expect("k,v\na,4\n,\nb,9\n", "sum --by k --csv", "k,sum\na,4\nb,9\n", "left out 1 empty row with no key");
  expect("v\n4\n\n9\n", "argmax", "1\n", "left out 1 blank line");
  expect("v\n4\n---\n9\n", "argmax", "1\n", "left out 1 line of dashes");
  expect("item,v\nbolt,2\n\",5\nnut,7\n\",11\n", "sum", "13\n", "a quoted cell spans lines 3 to 5");
  expect("\",v\nbolt,2\n\",w\nnut,7\n", "sum", "7\n", "a quoted cell spans lines 1 to 3");
  expect("\nv\n---\n4\n9\n\n\n", "sum", "13\n");
}

TEST_F(tables, a_first_row_that_is_only_likely_to_be_what_it_seems_is_told_of) {
  const std::string as_data = "took line 1 for data, not for a header; --header";
  expect("0\n5.5\n6.5\n", "mean", "4\n", as_data);
  expect("0\n5.5\n6.5\n", "mean --header yes", "6\n");
  expect("2019\n5\n", "sum", "2024\n", as_data);
  expect("2010,2015,2020\n1,2,3\n", "max", "2020\n", as_data);
  expect("25,50,75\n1.5,2.5,3.5\n", "max", "75\n", as_data);
  expect(",1,2\n10,1.5,2.5\n", "sum --column 2", "2.5\n", as_data);
  expect(",0.25,0.5,0.75\n0,1,2,3\n", "sum --column 2", "1.25\n", as_data);
  expect("town,1st,2024-01\nAyr,1,2\n", "sum --column 2", "1\n", "took line 1 for a header, not for data");
  expect("?\n1\n", "sum", "1\n", "took line 1 for a header, not for data");
  expect("town,25%\nAyr,1\n", "sum --column 25%", "1\n");
  const std::string as_header = "took line 1 for a header, not for data; --header";
  for (const std::string name : {"_0", "#1", "R$5", "US$5", "R\u20ac5", "USD 5", "ca. 5", "Rs.5", "R5.50"})
    expect(name + "\n10\n20\n", "sum", "30\n", as_header);
  for (const std::string names : {"k,25%,50%", "k,<5,>=5", "k,#1,#2", "k,(1),(2)", "k,$5,$10", "k,R$5,R$6"})
    expect(names + "\na,1,2\n", "sum --column 3", "2\n", as_header);
  expect("k,25%\na,1\n", "sum --column 2", "1\n", as_header);
  expect("k,<5\na,1\n", "sum --column 2", "1\n", as_header);
  expect("<5,>=5\n1,2.5\n", "sum --column 2", "2.5\n", as_header);
  for (const std::string name : {"p25", "col_1", "(mm)", "[a, b]", "\u03b11", "# 5 kg"})
    expect(name + "\n1\n2\n", "sum", "3\n");
  expect("1\n2.5\n", "sum", "3.5\n");
}

TEST_F(tables, the_extreme_of_values_that_are_all_missing_is_nan) {
  const std::string text = "k,v\na,NA\nb,4\nc,-inf\nc,NA\nd,inf\n";
  expect(text, "max --by k --csv", "k,max\na,nan\nb,4\nc,-inf\nd,inf\n", "missing");
  expect(text, "min --by k --csv --memory 32", "k,min\na,nan\nb,4\nc,-inf\nd,inf\n", "missing");
  expect(text, "minmax --by k --csv", "k,min,max\na,nan,nan\nb,4,4\nc,-inf,-inf\nd,inf,inf\n", "missing");
  expect("v\nNA\n", "max", "nan\n", "missing");
  // Each value is a chunk of its own.
  expect("k,v\na,NA\na,NA\nb,NA\nb,4\nb,NA\nb,3\n", "minmax --by k --csv --memory 32",
         "k,min,max\na,nan,nan\nb,3,4\n", "missing");
  expect("v,w\n1,NA\n", "min --column v --column w --axis 0 --keepdims", "1 nan\n", "missing");
  expect("v\nNA\n-inf\nNA\n2\n", "cumulative_max", "nan\n-inf\n-inf\n2\n", "missing");
  expect("v\nNA\n3\n2\n", "cumulative_min --exclusive", "inf\nnan\n3\n", "missing");
}

TEST_F(tables, a_result_of_integers_that_float64_cannot_hold_is_told_of) {
  const std::string text = "9007199254740991\n9007199254740990\n";
  const std::string note = "the result was rounded";
  expect(text, "sum --exact", "1.801439850948198e+16\n", note);
  expect(text, "cumsum", "9007199254740991\n1.801439850948198e+16\n", note);
  EXPECT_THAT(run("warpfold stats t.csv").err, HasSubstr(note));
  expect("94906267\n94906267\n", "prod", "9007199515875288\n", note);
  expect("v\n9'007'199'254'740'993\n", "max", "9007199254740992\n", "rounded 1 integer");
  expect(text, "max", "9007199254740991\n");
  expect("6e23\n", "sum", "6e+23\n");
}

TEST_F(tables, the_note_of_rounding_follows_the_error_and_not_the_size) {
  const std::string note = "the result was rounded";
  const std::string cancelling = "9007199254740991\n2\n-9007199254740991\n";
  expect(cancelling, "sum", "1\n", note);
  expect(cancelling, "sum --memory 16", "1\n", note);
  expect(cancelling, "sum --exact", "2\n");
  expect("9007199254740991\n1\n", "cumsum", "9007199254740991\n9007199254740992\n");
  expect("1000000000000000\n1000\n", "prod", "1e+18\n");
  expect("1000000000000000\n-1000\n", "cumulative_prod", "1000000000000000\n-1e+18\n");
  expect("94906267\nNA\n94906267\n", "cumulative_prod", "94906267\n94906267\n9007199515875288\n", note);
  expect("1000000000\n", "sum_of_squares", "1e+18\n");
  expect("94906267\n", "sum_of_squares", "9007199515875288\n", note);
  expect("x,y\n94906267,94906267\n94906266,-94906266\n", "dot --column x --column y", "189812532\n", note);
  expect("k,v\na,9007199254740991\nb,2\n", "sum --by k --csv", "k,sum\na,9007199254740991\nb,2\n");
  expect("x,y\n1,9007199254740991\n2,0.25\n", "sum --column x --column y --axis 0", "3\n9007199254740991\n");
  // The error is 2^64.
  expect("1329227995784915872903807060280344576\n18446744073709551616\n", "sum", "1.329227995784916e+36\n",
         "the result may have been rounded");
}

TEST_F(tables, quotes_keep_the_spaces_of_a_key) {
  expect("k,\" v\"\na,1\n\" a\",\" 2 \"\n a ,4\n\"a \",8\n", "sum --by k --column v --csv",
         "k,sum\n\" a\",2\na,5\n\"a \",8\n");
}

TEST_F(tables, text_that_is_not_utf8_is_windows_1252) {
  expect("k,\x80\n\x80,1\n\x81,2\n\x8d,4\n\x8d,\x96\n", "sum --by k --column \u20ac --missing \u2013 --csv",
         "k,sum\n\u0081,2\n\u008d,4\n\u20ac,1\n", "skipped 1 missing value");
}

TEST_F(tables, keys_that_a_spreadsheet_would_run_are_escaped) {
  expect("k,v\n-inf,1\n+Infinity,2\n\"\n=1\",3\n\" @a\",4\n-1.5,5\na-b,6\n", "sum --by k --csv",
         "k,sum\n\"'\n=1\",3\n\"' @a\",4\n\"'+Infinity\",2\n-1.5,5\n\"'-inf\",1\na-b,6\n",
         "a quoted cell spans");
}

TEST_F(tables, other_formats_are_refused_by_name) {
  using namespace std::string_literals;
  const std::array<std::string, 3> cases[] = {
      {"w.safetensors", "\x38\0\0\0\0\0\0\0{\"w\":{}}"s, "safetensors file"},
      {"t.parquet", "PAR1\x15\x04\x15\0"s, "Parquet file"},
      {"w.pt", "\x80\x02\x8a\x0a\x6c\xfc\x9c\0"s, "PyTorch file"},
      {"t.csv.xz", "\xfd\x37zXZ\0\0\x04"s, "xzcat"},
      {"m.mat", "MATLAB 5.0 MAT-file \0\x01IM"s, "MATLAB file"},
  };
  for (const auto& [name, bytes, advice] : cases) {
    write(name, bytes);
    expect_error("warpfold sum " + name, advice);
    expect_error("warpfold sum --dtype float32 <" + name, advice);
  }
  write("w.PT", "PK\x03\x04");
  expect_error("warpfold sum w.PT", "PyTorch file");
  EXPECT_EQ(output("warpfold max w.PT --raw uint8"), "80\n");
  EXPECT_EQ(output("echo 1 2 >m.mat; warpfold sum m.mat"), "3\n");
  expect("PAR1\n1\n", "sum", "1\n");
}

TEST_F(tables, a_pickle_is_told_from_raw_values_by_its_opcodes) {
  using namespace std::string_literals;
  const std::string number = "G\x3f\xf8\0\0\0\0\0\0"s;
  const std::string framed = "\x95\x0d\0\0\0\0\0\0\0]\x94"s + number + "a.";
  for (const std::string& bytes : {
           "\x80\x02]q\0"s + number + "a.",
           "\x80\x03"
           "cnumpy\nndarray\nq\0C\x02xyq\x01\x85q\x02Rq\x03."s,
           "\x80\x03}q\0X\x01\0\0\0aq\x01"
           "B\0\x40\0\0"s +
               std::string(1 << 14, '\1') + "q\x02s.",
           "\x80\x04" + framed,
           "\x80\x05" + framed,
       }) {
    write("data", bytes);
    expect_error("warpfold sum data", "is a pickle");
    expect_error("warpfold sum --dtype uint8 <data", "is a pickle");
  }
  write("data", bytes_of<std::int16_t>({0x280, 0x47, 0x2e}));
  EXPECT_EQ(output("warpfold sum data --dtype int16"), "757\n");
  write("data", bytes_of<std::int64_t>({0x950480, 0}));
  EXPECT_EQ(output("warpfold sum data --dtype int64"), "9766016\n");
  write("data", "\x80\x02X" + std::string(1 << 14, '\1'));
  EXPECT_EQ(output("warpfold max data --dtype uint8"), "128\n");
}

TEST_F(tables, keys_that_do_not_fit_in_memory_are_named_as_the_cause) {
  const std::string limited = "(ulimit -v 200000; warpfold sum --device cpu --threads 1 ";
  if (run(limited + "a.npy)").status != 0) GTEST_SKIP() << "this build needs more address space to start";
  expect_error("seq -f %.0f,1 3000000 2>/dev/null | " + limited + "--by 1 --separator ,)",
               "out of memory: --by holds every distinct key of column '1'");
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
  EXPECT_EQ(result("warpfold sum odd.csv --by k --csv"),
            "k,sum\n\"'=1+1\",1\n\"a\"\",\x1b\n</b>\",2\n\u00e9,3\n");
  EXPECT_THAT(result("warpfold sum odd.csv --by k"), HasSubstr(R"(a",\x1b\x0a</b>)"));
  EXPECT_THAT(
      result("warpfold sum odd.csv --by k --json"),
      HasSubstr(
          "{\"keys\": [\"=1+1\", \"a\\\",\\u001b\\u000a\\u003c/b>\", \"\u00e9\"], \"result\": [1, 2, 3]"));
  EXPECT_THAT(
      result("warpfold stats odd.csv --by k --json"),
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
       {"warpfold stats rain.csv --by town", "warpfold cumsum rain.csv --column rain",
        R"(printf 'k,v\na,NA\nb,4\n' | warpfold max --by k)",
        R"(printf 'v\nNA\n4\n' | warpfold cumulative_max)"})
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
