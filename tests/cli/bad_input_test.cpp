#include <cstdint>

#include "sandbox.hpp"

namespace warpfold::cli::test {
namespace {

using bad_input = sandbox;

TEST_F(bad_input, a_fault_in_the_command_line_exits_with_2) {
  const std::pair<std::string, std::string> cases[] = {
      {"", "name a command"},
      {"total a.npy", "'total' is not a command"},
      {"sum", "input is required"},
      {"dot a.npy", "dot takes two files"},
      {"dot a.npy a.npy a.npy", "as many for one operand as for the other, not 3"},
      {"max a.npy --exact", "max has no exact form; those with one are sum mean var"},
      {"cumsum a.npy --exact", "--exact"},
      {"sum a.npy --memory 0", "is not a size"},
      {"sum a.npy --memory G", "is not a size"},
      {"sum a.npy --memory 1.5G", "is not a size"},
      {"sum a.npy --memory 8388608T", "is not a size"},
      {"sum a.npy --fast", "--fast"},
      {"sum a.npy --axis", "--axis"},
      {"sum a.npy --axis 0,", "'0,' is not a list of axes"},
      {"sum a.npy --axis 4294967296", "is not a list of axes"},
      {"sum a.npy --axis 0 --axis 1", "--axis"},
      {"sum a.npy --dtype half", "float16"},
      {"sum a.npy --device gpu", "use cpu, cuda or cuda:N"},
      {"sum a.npy --device cuda:-1", "is not a device"},
      {"sum a.npy --threads 0", "use 1 or more"},
      {"sum a.npy --out ''", "is not the name of a file"},
      {"sum a.npy --out sums.csv", "would hold binary .npy data"},
      {"sum a.npy --out sums.CSV", "would hold binary .npy data"},
      {"sum a.npy --out sums.parquet", "would hold binary .npy data"},
      {"sum a.npy --out sums.npy.gz", "would hold binary .npy data"},
      {"sum a.npy --correction 1", "--correction"},
      {"var a.npy --correction nan", "is not a finite number"},
  };
  for (const auto& [arguments, cause] : cases) expect_error("warpfold " + arguments, cause, 2);
}

TEST_F(bad_input, a_file_that_cannot_be_read_is_named) {
  expect_error("warpfold sum missing.npy", "cannot open missing.npy: No such file");
  expect_error("mkdir folder; warpfold sum folder", "folder is a directory");
  expect_error("mkfifo pipe; warpfold sum a.npy --where pipe", "pipe is a pipe");
  expect_error("touch empty; warpfold sum empty", "empty: the file is empty");
  expect_error("head -c -1 a.npy >short.npy; warpfold sum short.npy", "short.npy: truncated");
  expect_error("warpfold sum a.npy --where short.npy", "short.npy: truncated");
}

TEST_F(bad_input, arrays_must_fit_the_operation) {
  write("ints.npy", npy<std::int32_t>("<i4", "(2,)", {0, 2}));
  write("pair.npy", npy<float>("<f4", "(2,)", {0, 2}));
  write("mask.npy", npy<std::uint8_t>("|b1", "(2,)", {0, 1}));
  write("empty.npy", npy(dict("<f4", "(0,)")));
  expect_error("warpfold sum a.npy --axis 2", "out of range");
  expect_error("warpfold sum a.npy --axis 1,-1", "repeated");
  expect_error("warpfold sum a.npy --dtype float16", "wider float");
  expect_error("warpfold sum a.npy --where a.npy", "use bool");
  expect_error("warpfold sum a.npy --where mask.npy", "does not broadcast");
  for (const std::string axes : {"1", "-1", "0,1", "''", "1 --memory 16"})
    expect_error("warpfold sum a.npy --offsets ints.npy --axis " + axes, "offsets cut axis 0");
  expect_error("warpfold dot a.npy pair.npy", "one shape");
  expect_error("warpfold dot ints.npy pair.npy", "one type");
  expect_error("warpfold logsumexp ints.npy", "floats only");
  expect_error("warpfold min empty.npy", "empty");
}

// On a machine with a GPU these run on it, where the library alone would not notice.
TEST_F(bad_input, offsets_are_checked) {
  write("falling.npy", npy<std::int64_t>("<i8", "(4,)", {0, 2, 1, 2}));
  write("beyond.npy", npy<std::int64_t>("<i8", "(2,)", {0, 3}));
  write("scalar.npy", npy<float>("<f4", "()", {1}));
  expect_error("warpfold sum a.npy --offsets falling.npy", "falling.npy: offsets[2] is 1");
  expect_error("warpfold sum a.npy --offsets beyond.npy", "offsets[1] is 3");
  expect_error("warpfold sum a.npy --offsets a.npy", "use int32 or int64");
  expect_error("warpfold sum scalar.npy --offsets beyond.npy", "no axes");
}

TEST_F(bad_input, a_result_may_be_too_large) {
  write("vast.npy", npy(dict("|i1", "(0, 2305843009213693952)")));
  expect_error("warpfold sum vast.npy --axis 0", "overflows");
  expect_error("warpfold any vast.npy --axis 0", "no memory left");
}

}  // namespace
}  // namespace warpfold::cli::test
