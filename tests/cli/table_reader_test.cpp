#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cmath>
#include <stdexcept>
#include <string>
#include <vector>

#include "table/number.hpp"
#include "table/reader.hpp"

// Each case names only the options that it needs.
#pragma GCC diagnostic ignored "-Wmissing-field-initializers"

namespace warpfold::cli::table {
namespace {

using namespace std::string_literals;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsNan;

// Seven bytes at a time, so that characters and line ends are cut.
std::vector<double> numbers(std::string_view text, const options& given = {}) {
  const auto bytes = [&](std::span<char> into) {
    const std::size_t count = text.copy(into.data(), 7);
    text.remove_prefix(count);
    return count;
  };
  reader rows(bytes, given, wanted::all_numbers);
  std::vector<double> all;
  while (rows.next()) all.insert(all.end(), rows.values().begin(), rows.values().end());
  return all;
}

std::string refusal(const std::string& text, const options& given = {}) {
  try {
    return "accepted as " + testing::PrintToString(numbers(text, given));
  } catch (const std::runtime_error& fault) {
    return fault.what();
  }
}

std::string utf16(const std::string& ascii, bool big_endian) {
  std::string wide;
  for (const char c : ascii) wide += big_endian ? std::string{'\0', c} : std::string{c, '\0'};
  return wide;
}

std::string repeated(const std::string& text, int times) {
  std::string all;
  while (times-- > 0) all += text;
  return all;
}

TEST(table_reader, reads_every_spelling_of_one_table) {
  const std::string clean = "town,rain,height\nAyr,1.5,-20\nSt Ives,2.25,1300\n";
  for (const std::string& text : {
           clean,
           "\xef\xbb\xbf" + clean,
           "\xff\xfe" + utf16(clean, false),
           "\xfe\xff" + utf16(clean, true),
           utf16(clean, false),
           "Rainfall, by town\nSpring 2024\n\n" + clean,
           "Rainfall,,\n,,\n" + clean + ",,\n\n",
           "# from the gauges\n" + clean,
           "town,rain,height\r\nAyr,1.5,-20\r\nSt Ives,2.25,1300"s,
           "town,rain,height\rAyr,1.5,-20\r\rSt Ives,2.25,1300\r"s,
           "town,rain,height\nAyr,1.5,-20,\nSt Ives,2.25,1300,\n"s,
           "town, rain, height\nAyr , +15E-1, \u221220\nSt Ives,  2.25, 1300\n"s,
           "town\train\theight\nAyr\t1,5\t-20\nSt Ives\t2,25\t1\u00a0300\n"s,
           "sep=;\ntown;rain, mm;height\nAyr;1,5;-20\nSt Ives;2,25;1.300\n"s,
           "| town | rain | height |\n|---|---|---|\n| Ayr | 1.5 | -20 |\n| St Ives | 2.25 | 1300 |\n"s,
           "| town | rain | height |\n|:--|--:|:--:|\n| Ayr | 1.5 | -20 |\n| St Ives | 2.25 | 1300 |\n"s,
           " town | rain | height\n------+------+-------\n Ayr | 1.5 | -20\n St Ives | 2.25 | 1300\n"s,
           "town  rain height\nAyr    1.5    -20\n\"St Ives\" 2.25 1300\n"s,
           "\"town\",\"rain\",\"height\"\n\"A,\"\"\nyr\",\"1.5\",\"-20\"\n\"St\" Ives,2.25,\"1,300\"\n"s,
           "# rain height\n1.5 -20\n2.25 1300\n"s,
           "```csv\n" + clean + "```\n",
           "A 1\t1.5\t-20\nA 2\t2.25\t1300\n"s,
           "1.5,-20\n2.25,1300\n"s,
       }) {
    EXPECT_EQ(refusal(text), "accepted as { 1.5, -20, 2.25, 1300 }") << text;
  }
}

TEST(table_reader, knows_missing_values) {
  EXPECT_THAT(numbers("x\nNA\n1\n\n\"\"\nnan\n#N/A\n"), ElementsAre(IsNan(), 1, IsNan(), IsNan(), IsNan()));
  EXPECT_THAT(numbers("k,x\na,\nb,2\n"), ElementsAre(IsNan(), 2));
  EXPECT_THAT(numbers("a,NA\nb,2\n"), ElementsAre(IsNan(), 2));
  EXPECT_THAT(numbers("x\n-999\n?\n2\n", {.missing = {"-999", "?"}}), ElementsAre(IsNan(), IsNan(), 2));
}

TEST(table_reader, compares_a_missing_number_by_value) {
  EXPECT_THAT(numbers("v\n1.5\n-999.0\n-9.99e2\n-999.5\n", {.missing = {"-999"}}),
              ElementsAre(1.5, IsNan(), IsNan(), -999.5));
  EXPECT_THAT(numbers("k;v\na;1,5\nb;-999,00\nc;-99,9\n", {.missing = {"-999.0", "-99,9"}}),
              ElementsAre(1.5, IsNan(), IsNan()));
}

TEST(table_reader, refuses_json_and_other_lists_in_brackets) {
  for (const char* text :
       {"[1.5, 2.5, 3.0]", "[\n  1.5,\n  2.5\n]\n", "[[1],[2],[3]]", "[null,1,2,3]", "(1, 2, 3)\n",
        "[1. 2. 3.]\n", "{\"a\": 1, \"b\": 2}\n{\"a\": 3, \"b\": 4}\n", "[{\"a\":1}]",
        "tensor([1.5, 2.5, 3.0])", "array([1.5, 2.5,\n       3.0], dtype=float32)\n", "[None, 2.5, 3.0]",
        "[true, 2.5, 3.0]", "[nan, 2.5, inf]", "x = [1.5, 2.5, 3.0]", "[np.float64(1.5), 2.5]", "[1.5, 2.5",
        "Parameter containing:\ntensor([1.5, 2.5, 3.0], requires_grad=True)\n", "(1, 2, 3)\n(4, 5, 6)\n"})
    EXPECT_THAT(refusal(text), HasSubstr("JSON")) << text;
  EXPECT_THAT(refusal("[" + repeated("1.5,\n", 1 << 20) + "2]"), HasSubstr("JSON"));
  EXPECT_THAT(refusal(repeated("[1, 2, 3]\n", 1 << 19)), HasSubstr("JSON"));
  EXPECT_THAT(numbers("(1000 t)\n5\n6\n"), ElementsAre(5, 6));
  EXPECT_THAT(numbers("(1000 t\n5\n6\n"), ElementsAre(5, 6));
  EXPECT_THAT(numbers("(2020 data)\nk,v\na,1\n"), ElementsAre(1));
  EXPECT_THAT(numbers("('a',1,'x')\n('b',2,'y')\n"), ElementsAre(1, 2));
  EXPECT_THAT(numbers("(1,2,3)\n(4,5,6)\n", {.columns = {"2"}}), ElementsAre(2, 5));
  EXPECT_THAT(numbers("Ayr 5 (1)\nWick 6 (2)\n"), ElementsAre(5, 6));
  EXPECT_THAT(numbers("[0, 10)\t5\n[10, 20)\t6\n"), ElementsAre(5, 6));
  EXPECT_THAT(numbers("(in mm, by town)\n\nk,v\na,5\n"), ElementsAre(5));
}

TEST(table_reader, names_the_place_of_a_stray_word) {
  EXPECT_THAT(refusal("k,x\n\"a\nb\",1\n\nc,oops\nd,2\n"),
              HasSubstr("line 5, column 'x': 'oops' is not a number"));
  EXPECT_THAT(refusal("k,x\na,b\n"), HasSubstr("no column holds numbers"));
  EXPECT_THAT(refusal("x\noops\n1\n"), HasSubstr("line 2, column 'x': 'oops'"));
  EXPECT_THAT(refusal("x,y\n1,oops\n2,3\n"), HasSubstr("--missing 'oops'"));
  EXPECT_THAT(refusal("x\n" + repeated("1\n", 5000) + "2x\n"), HasSubstr("line 5002"));
  EXPECT_THAT(refusal("x\n1\n1e999\n"), HasSubstr("line 3"));
  EXPECT_THAT(refusal("x,y\n1,2\n3\n4,5\n"), HasSubstr("line 3: it has 1 cell but the table has 2"));
  EXPECT_THAT(refusal("1,2\n3,4,5\n6,7,8\n"), HasSubstr("line 1: it has 2 cells"));
  EXPECT_THAT(refusal("x,y\n1,2\n\"3,4\n"), HasSubstr("line 3: a quote opens"));
  EXPECT_THAT(refusal("\xff\xfe" + utf16("1\n2", false) + '3'), HasSubstr("truncated"));
  EXPECT_THAT(refusal("\xff\xfe\x3d\xd8" + utf16("\n1\n", false)), HasSubstr("not valid UTF-16"));
}

TEST(table_reader, refuses_what_is_ambiguous_until_an_option_settles_it) {
  const auto expect = [](const std::string& text, const char* flag, const options& given,
                         const std::vector<double>& all) {
    EXPECT_THAT(refusal(text), HasSubstr(flag)) << text;
    EXPECT_EQ(numbers(text, given), all) << text;
  };
  expect("1,5\n2,5\n", "--decimal ,", {.decimal = ','}, {1.5, 2.5});
  expect("1,5\n2,5\n", "--separator ,", {.separator = ','}, {1, 5, 2, 5});
  expect("k;x\na;1.234\n", "--decimal .", {.decimal = '.'}, {1.234});
  expect("k;x\na;1.234\n", "--decimal ,", {.decimal = ','}, {1234});
  expect("k,x\na,\"1,234\"\n", "line 2, column 'x'", {.decimal = '.'}, {1234});
  expect("Rain, Ayr\n1;2,5\n", "--separator", {.separator = ';'}, {1, 2.5});
  expect("Rain\nmm\n1\n", "--skip 1 --header yes", {.header = true, .skip = 1}, {1});
  expect("100,200\n", "--separator none --decimal .", {.separator = no_separator, .decimal = '.'}, {100200});
  for (const std::string first : {"5 kg", "-$5", "(5)", "$5", "<5", "\u20ac5", "\xa3 5"})
    expect(first + "\n10\n20\n", "--header yes", {.header = true}, {10, 20});
  expect("a,$5\nb,10\n", "--header yes", {.header = true}, {10});
  expect("(5),(6)\n10,2.5\n", "--header yes", {.header = true}, {10, 2.5});
  expect("2019,2020,2021\n1,2,3\n", "--header yes", {.header = true}, {1, 2, 3});
  expect("p25,50,75\n1,2,3\n", "--header yes", {.header = true}, {1, 2, 3});
  EXPECT_THAT(refusal("p25,50,75\n1,2,3\n", {.columns = {"2"}}), HasSubstr("--header yes"));
  EXPECT_THAT(numbers("n.d.,5\n1.5,6\n", {.columns = {"2"}}), ElementsAre(5, 6));
  expect("k,v\na,1\nb,2\nAll,3\n", "--footer 1", {.footer = 1}, {1, 2});
  for (const std::string label : {"All Saints", "ALL", "all", "Overall"})
    EXPECT_THAT(numbers("k,v\nAML,1\n" + label + ",2\n", {.by = "k"}), ElementsAre(1, 2));
  expect("n,k,x\n1,a,1\n,SUM,1\n", "--footer 1", {.footer = 1}, {1, 1});
  expect("x\n1 234\n", "--separator none", {.separator = no_separator}, {1234});
  expect("land,2019,2020\na,1,2\n", "--header yes", {.header = true}, {1, 2});
  expect(",0,1\n0,5,6\n", "--header yes", {.header = true}, {0, 5, 6});
  expect(",0.0,1.0\n0,3,4\n", "--header yes", {.header = true}, {0, 3, 4});
  expect("0,1,2\n5,6,7\n", "--header yes", {.header = true}, {5, 6, 7});
  expect("0\t1\n5\t6\n", "--header no", {.header = false}, {0, 1, 5, 6});
  expect("k,x\na,1\nTotal,1\n", "--footer 1", {.footer = 1}, {1});
  expect("k,x\na,1\nTotal,1\n", "--footer 0", {.footer = 0}, {1, 1});
  expect("k,x\na,1\nTotal sales,1\n", "--footer 1", {.footer = 1}, {1});
  expect("k,x\na,1\nAverage:,1\n", "--footer 1", {.footer = 1}, {1});
  expect("  7 a.csv\n  6 b.csv\n 13 total\n", "--footer 1", {.footer = 1}, {7, 6});
  EXPECT_THAT(numbers("k,x\nSpring,1\nSummer,2\n"), ElementsAre(1, 2));
  expect("year,2024\nx,y\n1,2\n3,4\n", "--header", {.header = true, .skip = 1}, {1, 2, 3, 4});
}

TEST(table_reader, holds_a_column_to_one_decimal_mark) {
  EXPECT_THAT(numbers("x\n1,5\n2\n"), ElementsAre(1.5, 2));
  EXPECT_EQ(numbers("k;x\n" + repeated("a;1\n", 2000) + "a;2,5\n").back(), 2.5);
  EXPECT_THAT(refusal("k;x\na;1,5\nb;2,5\nc;3.5\n"),
              HasSubstr("line 4, column 'x': '3.5' is no number with ','"));
}

TEST(table_reader, finds_columns_by_name_or_position) {
  EXPECT_THAT(numbers("a,A,Bc\n1,2,3\n", {.columns = {"A", "bC", "1"}}), ElementsAre(2, 3, 1));
  EXPECT_THAT(refusal("a,a\n1,2\n", {.columns = {"a"}}), HasSubstr("columns 1 and 2 are both named 'a'"));
  EXPECT_THAT(refusal("a,b\n1,2\n", {.columns = {"3"}}), HasSubstr("there are 'a', 'b'"));
}

TEST(table_reader, has_limits) {
  EXPECT_EQ(numbers(repeated("1 ", max_columns)).size(), max_columns);
  EXPECT_THAT(refusal(repeated("1 ", max_columns + 1)), HasSubstr("16384 columns"));
  const std::string name(longest_row - 2, 'a');
  EXPECT_THAT(numbers("k,x\nb,1\n" + name + ",2\r\n"), ElementsAre(1, 2));
  EXPECT_THAT(refusal("k,x\nb,1\n" + name + ",22\n"), HasSubstr("line 3: the row is longer"));
}

TEST(table_number, is_the_nearest_float64_or_nothing) {
  EXPECT_EQ(to_number("0.1", '.'), 0.1);
  EXPECT_EQ(to_number("4.9e-324", '.'), 0x1p-1074);
  EXPECT_EQ(to_number("1'234'567,5", ','), 1234567.5);
  EXPECT_EQ(to_number("-Infinity", '.'), -INFINITY);
  EXPECT_TRUE(std::signbit(*to_number("-0", '.')));
  for (const char* word :
       {"-", "+-1", "1e", "0x10", "1,23", "0,123", "1,2345", "1 2", "1.2.3", "12%", "nan", "info"})
    EXPECT_EQ(to_number(word, '.'), std::nullopt) << word;
}

}  // namespace
}  // namespace warpfold::cli::table
