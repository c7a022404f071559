// `warpfold ladder` and `warpfold accuracy`, as a user runs them.
#include <cmath>
#include <map>
#include <sstream>

#include "../cli/sandbox.hpp"
#include "ladder/harness/machine.hpp"

namespace warpfold::cli::test {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;
using record = std::map<std::string, std::string>;

class ladder_command : public sandbox {
 protected:
  // The lines of a CSV file without quoted fields, each under its fields in `keys`.
  [[nodiscard]] std::map<std::string, record> records(const std::string& file,
                                                      const std::vector<std::string>& keys = {"rung"}) const {
    std::istringstream text(read(file));
    std::string headings;
    std::getline(text, headings);
    std::map<std::string, record> found;
    for (std::string line; std::getline(text, line);) {
      std::istringstream names(headings);
      std::istringstream fields(line);
      record row;
      for (std::string name; std::getline(names, name, ',');) std::getline(fields, row[name], ',');
      std::string key;
      for (const std::string& name : keys) key.append(key.empty() ? "" : " ").append(row[name]);
      found[key] = row;
    }
    return found;
  }
};

const std::string without_gpu = "CUDA_VISIBLE_DEVICES= warpfold ";

TEST_F(ladder_command, without_a_gpu_runs_the_cpu_rungs_and_says_why_not_the_others) {
  const std::string text = output(without_gpu + "ladder --size 1003 --profile --csv t.csv --html t.html");
  EXPECT_THAT(text, HasSubstr("No GPU: "));
  EXPECT_THAT(text, HasSubstr("Not profiled: "));
  EXPECT_THAT(text, ContainsRegex("Sums on the CPU\n.*\ncpu-kahan .* ok\n"));
  auto rows = records("t.csv");
  const std::string page = read("t.html");
  for (const ladder::rung& step : ladder::all_rungs()) {
    const std::string id(step.name);
    EXPECT_EQ(rows[id]["check"], step.on_gpu() ? "not run: there is no GPU" : "ok") << id;
    EXPECT_EQ(rows[id]["device"], step.on_gpu() ? "cuda:0" : "cpu") << id;
    EXPECT_THAT(page, ContainsRegex("<section id=\"" + id + "\">\n<h3>[^\n]*</h3>\n<p>[A-Z]"));
  }
  record& loop = rows["cpu-sequential"];
  EXPECT_NEAR(std::stod(loop["gb_per_second"]) * std::stod(loop["microseconds"]), 4 * 1003 / 1e3, 1e-6);
  EXPECT_THAT(page, HasSubstr("<title>Bandwidth, GB/s</title>"));
  EXPECT_THAT(page, HasSubstr("<title>Relative error</title>"));
  EXPECT_THAT(page, Not(ContainsRegex("src=|url\\(|href=\"[^#d]|<!-- part")));
}

TEST_F(ladder_command, the_page_says_how_many_rungs_were_checked) {
  const auto page = [&](const std::string& rungs) {
    return output(without_gpu + "ladder --size 1003 --html t.html --rungs " + rungs +
                  " >/dev/null && cat t.html");
  };
  EXPECT_THAT(page("cpu-simd"), HasSubstr("Every rung on this page was checked"));
  EXPECT_THAT(page("atomic,cub,cpu-simd"),
              testing::AllOf(HasSubstr("Only 1 of the 3 rungs"), Not(HasSubstr("Every rung"))));
  EXPECT_THAT(page("atomic"),
              testing::AllOf(HasSubstr("No rung ran"), Not(HasSubstr("Every rung")), Not(HasSubstr("<svg"))));
}

TEST_F(ladder_command, the_page_has_narrow_charts_and_labelled_figures_for_a_phone) {
  const std::string page =
      output("warpfold ladder --size 1003 --rungs cpu-simd --html t.html >/dev/null && cat t.html");
  EXPECT_THAT(page, ContainsRegex("for-narrow\">\n<svg [^>]*viewBox=\"0 0 358 "));
  EXPECT_THAT(page, ContainsRegex(R"(@media \(max-width: [0-9]+px\) \{[^}]*for-wide[^}]*display: none)"));
  EXPECT_THAT(page, ContainsRegex("for-wide\">\n<svg [^>]*viewBox=\"0 0 860 "));
  EXPECT_THAT(page, HasSubstr(R"(<td data-heading="same bits">yes</td><td data-heading="check">ok</td>)"));
}

TEST_F(ladder_command, runs_the_chosen_rungs_in_order_on_a_file) {
  EXPECT_EQ(output("warpfold ladder a.npy --rungs cpu-exact,cpu-kahan,cpu-exact --once"),
            "cpu-kahan: 21\ncpu-exact: 21\n");
  write("<b>.npy", npy<std::int16_t>("<i2", "(3,)", {5, -7, 300}));
  EXPECT_EQ(output("warpfold ladder '<b>.npy' --rungs cpu-simd --once"), "cpu-simd: 298\n");
  EXPECT_THAT(output("warpfold ladder '<b>.npy' --rungs cpu-simd --html t.html"),
              HasSubstr("3 float32 values, from <b>.npy"));
  EXPECT_THAT(read("t.html"), testing::AllOf(HasSubstr("&lt;b&gt;.npy"), Not(HasSubstr("<b>"))));
}

TEST_F(ladder_command, draws_its_values_from_the_size_and_the_seed) {
  const auto total = [&](const std::string& options) {
    return output("warpfold ladder --rungs cpu-exact --once " + options);
  };
  EXPECT_EQ(total("--size 4,194,304"), total("--size 2^22 --seed 1"));
  EXPECT_NE(total("--size 1003"), total("--size 1003 --seed 2"));
  EXPECT_NEAR(std::stod(total("| cut -d ' ' -f 2")), 1 << 23, 10'000);
}

TEST_F(ladder_command, refuses_bad_input) {
  expect_error("warpfold ladder --rungs cub,warp",
               "'warp' is not a rung; use any of plain-add atomic modulo strided", 2);
  expect_error("warpfold ladder --rungs cub,", "'' is not a rung", 2);
  for (const std::string size : {"0", "-1", "1e6", "2^63", "''"})
    expect_error("warpfold ladder --size " + size, "is not a size", 2);
  expect_error("warpfold ladder --size 1,5", "is not a size", 2);
  expect_error("warpfold accuracy --sizes 4,096", "is not a size", 2);
  expect_error("warpfold accuracy --sizes 8,0", "is not a size", 2);
  expect_error("warpfold ladder --seed -1", "is not a seed", 2);
  expect_error("warpfold ladder a.npy --size 3", "excludes", 2);
  expect_error("warpfold ladder --html none/t.html", "none/t.html");
  write("empty.npy", npy<float>("<f4", "(0,)", {}));
  write("nan.npy", npy<float>("<f4", "(2,)", {1, NAN}));
  write("huge.npy", npy<float>("<f4", "(2,)", {3e38F, 3e38F}));
  for (const std::string verb : {"ladder", "accuracy"}) {
    expect_error(without_gpu + verb + " empty.npy", "holds no values");
    expect_error(without_gpu + verb + " nan.npy", "NaN");
    expect_error(without_gpu + verb + " huge.npy", "overflow");
  }
  expect_error(without_gpu + "ladder --size 2^62", "the CPU's memory is");
  expect_error(without_gpu + "accuracy --sizes 8,2^50", "the CPU's memory is");
}

TEST_F(ladder_command, accuracy_orders_the_methods) {
  EXPECT_THAT(output(without_gpu + "accuracy --sizes 2^10,2^16 --csv t.csv"),
              ContainsRegex("values +2\\^10 +2\\^16\n"));
  auto rows = records("t.csv", {"data", "count", "method"});
  const auto error = [&](const std::string& key) { return std::stod(rows[key]["error"]); };
  EXPECT_GT(error("uniform 65536 cpu-sequential"), 4 * error("uniform 1024 cpu-sequential"));
  EXPECT_GT(error("uniform 65536 cpu-sequential"), 10 * error("uniform 65536 cpu-threads"));
  EXPECT_LT(error("uniform 65536 cpu-kahan"), 0x1p-23);
  EXPECT_LT(error("uniform 65536 cpu-sequential in float64"), 1e-12);
  EXPECT_NEAR(error("uniform 65536 float16: sequential in float16"), 1 - 2048 / 32768.0, 0.01);
  EXPECT_LT(error("uniform 65536 float16: warpfold in float32"), 1e-6);
  EXPECT_GT(error("cancelling 65536 cpu-kahan"), 1e-4);
  EXPECT_EQ(error("cancelling 65536 cpu-exact"), 0);
  // Each of the cancelling inputs sums to 0.001.
  const std::string loop = "cancelling 65536 cpu-sequential";
  EXPECT_NEAR(std::stod(rows[loop]["absolute_error"]) / error(loop), 0.001, 1e-9);
}

TEST_F(ladder_command, accuracy_takes_a_file) {
  write("b.npy", npy<float>("<f4", "(3,)", {1e30F, 1, -1e30F}));
  const std::string text = output(without_gpu + "accuracy b.npy");
  EXPECT_THAT(text, ContainsRegex("\ncpu-sequential in float64 +1.0e\\+00\n"));
  EXPECT_THAT(text, ContainsRegex("\ncpu-exact +0\n"));
}

TEST_F(ladder_command, accuracy_gives_an_absolute_error_where_the_sum_is_zero) {
  write("b.npy", npy<float>("<f4", "(4,)", {1e30F, 3, -1e30F, -3}));
  const std::string text = output(without_gpu + "accuracy b.npy --csv t.csv | tr -s ' '");
  EXPECT_THAT(text, HasSubstr("relative error\nvalues 4\ninputs 1\ncpu-sequential inf\n"));
  EXPECT_THAT(text, HasSubstr("absolute error\nvalues 4\ncpu-sequential 3.0e+00\n"));
  auto rows = records("t.csv", {"method"});
  EXPECT_EQ(rows["cpu-sequential"]["absolute_error"], "3");
  EXPECT_EQ(rows["cpu-exact"]["absolute_error"], "0");
  EXPECT_EQ(rows["float16: sequential in float16"]["absolute_error"], "inf");
}

class gpu_ladder_command : public ladder_command {
  void SetUp() override {
    if (!ladder::machine(ladder::all_rungs()).gpu) GTEST_SKIP() << "there is no GPU";
  }
};

TEST_F(gpu_ladder_command, measures_every_rung_in_cuda) {
  EXPECT_THAT(output("warpfold ladder --size 4,194,304 --csv t.csv --rungs cuda,"
                     "scan-sweeps,scan-warpfold,scan-cub,scan-segmented"),
              HasSubstr("SAXPY"));
  auto rows = records("t.csv");
  EXPECT_EQ(rows.size(), 18);
  EXPECT_GT(std::stoll(rows["plain-add"]["lost_updates"]), 4'000'000);
  for (auto& [id, row] : rows) {
    EXPECT_EQ(row["check"], id == "plain-add" ? "loses updates" : "ok") << id;
    EXPECT_EQ(row["registers"].empty(), id == "thrust") << id;
  }
  EXPECT_EQ(rows["atomic"]["same_bits"], "false");
  EXPECT_EQ(rows["warpfold"]["same_bits"], "true");
}

TEST_F(gpu_ladder_command, refuses_a_size_that_the_gpu_cannot_hold) {
  expect_error("warpfold ladder --size 2^40", "the GPU's free memory is");
}

TEST_F(gpu_ladder_command, runs_the_python_rungs_on_a_ragged_size) {
  if (run("${WARPFOLD_PYTHON:-python3} -c 'import numba.cuda, cupy, triton'").status != 0)
    GTEST_SKIP() << "Numba, CuPy or Triton is missing";
  EXPECT_THAT(
      output("warpfold ladder --size 100003 --rungs python"),
      testing::AllOf(Not(HasSubstr("not run")), HasSubstr("\ncupy-cumsum "), HasSubstr("\ntriton-rows ")));
}

}  // namespace
}  // namespace warpfold::cli::test
