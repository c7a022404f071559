#include <cmath>
#include <nlohmann/json.hpp>

#include "sandbox.hpp"

namespace warpfold::cli::test {
namespace {

using nlohmann::json;
using testing::ElementsAre;

using json_output = sandbox;

TEST_F(json_output, has_result_type_shape_and_device) {
  EXPECT_EQ(json::parse(output("warpfold mean a.npy --json --device cpu")),
            json::parse(R"({"result": 3.5, "dtype": "float32", "shape": [], "device": "cpu"})"));
  EXPECT_EQ(
      json::parse(output("warpfold all a.npy --axis 1 --keepdims --json --device cpu")),
      json::parse(R"({"result": [[true], [true]], "dtype": "bool", "shape": [2, 1], "device": "cpu"})"));
}

TEST_F(json_output, stays_valid_for_special_values) {
  write("x.npy", npy<float>("<f4", "(4, 1)", {NAN, INFINITY, -INFINITY, -0.0F}));
  EXPECT_EQ(json::parse(output("warpfold sum x.npy --axis 1 --json"))["result"].dump(),
            R"(["NaN","Infinity","-Infinity",-0.0])");
}

// Summing wide.npy over axis 0 gives more than a pipe or a write buffer holds.
class large_output : public sandbox {
 protected:
  large_output() { write("wide.npy", npy(dict("<f4", "(0, 500000)"))); }
};

TEST_F(large_output, arrives_whole) {
  EXPECT_EQ(output("warpfold sum wide.npy --axis 0 | wc -l"), "500000\n");
  EXPECT_EQ(json::parse(output("warpfold sum wide.npy --axis 0 --json"))["result"].size(), 500000);
}

TEST_F(large_output, reports_a_closed_pipe_or_a_full_disk) {
  expect_error("warpfold sum wide.npy --axis 0 | true", "cannot write standard output: Broken pipe");
  for (const std::string arguments : {"sum a.npy", "sum a.npy --json", "info", "--help"}) {
    expect_error("warpfold " + arguments + " >/dev/full", "No space left");
  }
}

TEST_F(large_output, a_failure_leaves_the_old_file_and_no_other) {
  write("old.npy", "precious");
  for (const std::string out : {" --out old.npy", " --out new.npy"}) {
    expect_error("ulimit -f 8; warpfold sum wide.npy --axis 0 --device cpu" + out, "File too large");
    expect_error("warpfold sum wide.npy --axis 5" + out, "out of range");
    expect_error("warpfold sum a.npy --json >/dev/full" + out, "No space left");
    expect_error("warpfold sum a.npy --json >&-" + out, "standard output");
  }
  EXPECT_EQ(read("old.npy"), "precious");
  EXPECT_THAT(files(), ElementsAre("a.npy", "old.npy", "wide.npy"));
}

TEST_F(large_output, an_interruption_leaves_no_file) {
  // Nobody reads past the first byte, so the command stalls with its temporary file written.
  const outcome result = run(R"(
    mkfifo pipe; warpfold sum wide.npy --axis 0 --out new.npy --json >pipe &
    exec <pipe; read -rn 1; kill -TERM $!; wait $!)");
  EXPECT_EQ(result.status, 128 + 15);
  EXPECT_THAT(files(), ElementsAre("a.npy", "pipe", "wide.npy"));
}

using out_option = sandbox;

const std::string column_sums = npy<float>("<f4", "(3,)", {5, 7, 9});

TEST_F(out_option, writes_what_numpy_would) {
  EXPECT_EQ(output("warpfold sum a.npy --axis 0 --out sums.npy"), "");
  EXPECT_EQ(read("sums.npy"), column_sums);
  EXPECT_THAT(files(), ElementsAre("a.npy", "sums.npy"));
}

TEST_F(out_option, may_name_the_input) {
  EXPECT_EQ(output("warpfold sum a.npy --axis 0 --out a.npy"), "");
  EXPECT_EQ(read("a.npy"), column_sums);
}

TEST_F(out_option, keeps_a_link_and_the_permissions) {
  EXPECT_EQ(output(R"(
    touch real; chmod 660 real; ln -s real link; umask 022
    warpfold sum a.npy --axis 0 --out link; readlink link; stat -c %a real)"),
            "real\n660\n");
  EXPECT_EQ(read("real"), column_sums);
}

TEST_F(out_option, writes_into_a_pipe) {
  EXPECT_EQ(output("mkfifo pipe; cat pipe & warpfold sum a.npy --axis 0 --out pipe; wait; test -p pipe"),
            column_sums);
}

TEST_F(out_option, appends_to_an_open_descriptor) {
  write("log", "before");
  EXPECT_EQ(output(R"(
    warpfold sum a.npy --axis 0 --out /dev/stdout >>log
    warpfold sum a.npy --axis 0 --out /dev/fd/3 3>>log
    { echo first; warpfold sum a.npy --axis 0 --out /dev/stdout; echo last; } >new)"),
            "");
  EXPECT_EQ(read("log"), "before" + column_sums + column_sums);
  EXPECT_EQ(read("new"), "first\n" + column_sums + "last\n");
}

TEST_F(out_option, takes_an_extension_that_names_no_other_format) {
  EXPECT_EQ(output("warpfold sum a.npy --axis 0 --out sums.v2; cat sums.v2"), column_sums);
}

TEST_F(out_option, names_a_path_that_it_cannot_write) {
  expect_error("warpfold sum a.npy --out nowhere/x.npy", "cannot write nowhere/x.npy: No such file");
  expect_error("warpfold sum a.npy --out .", "Is a directory");
  expect_error("ln -s loop loop; warpfold sum a.npy --out loop", "symbolic links");
}

}  // namespace
}  // namespace warpfold::cli::test
