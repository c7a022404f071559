#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <cstdint>
#include <cstdlib>
#include <fstream>
#include <warpfold/warpfold.hpp>

#include "io/descriptor.hpp"
#include "sandbox.hpp"

namespace warpfold::cli::test {
namespace {

using testing::HasSubstr;

constexpr std::int64_t mebibyte = 1 << 20;

class large_input : public sandbox {
 protected:
  // A sparse file: `first`, zeros and then `last`.
  void write_sparse(const std::string& name, const std::string& header, std::int64_t bytes,
                    const std::string& first, const std::string& last) const {
    const std::string start = npy(header);
    std::ofstream file(path(name), std::ios::binary);
    file << start << first;
    file.seekp(std::ssize(start) + bytes - std::ssize(last)) << last;
  }

  // How much more memory the line takes than the sum of six values.
  [[nodiscard]] std::int64_t extra_memory(const std::string& arguments, const std::string& answer) const {
    const outcome result = run("warpfold " + arguments + " --device cpu");
    EXPECT_EQ(result.out, answer) << arguments;
    EXPECT_EQ(result.err, "") << arguments;
    return result.peak_bytes - run("warpfold sum a.npy --device cpu").peak_bytes;
  }

  // What a line writes to standard error if that is a terminal.
  [[nodiscard]] std::string on_terminal(const std::string& line) const {
    const descriptor terminal(posix_openpt(O_RDWR | O_NOCTTY));
    EXPECT_TRUE(terminal && grantpt(terminal.get()) == 0 && unlockpt(terminal.get()) == 0);
    EXPECT_EQ(output(line + " 2>" + ptsname(terminal.get())), "21\n");
    std::string text;
    std::array<char, 256> bytes{};
    for (ssize_t count = 0; (count = ::read(terminal.get(), bytes.data(), bytes.size())) > 0;)
      text.append(bytes.data(), count);
    return text;
  }
};

TEST_F(large_input, is_reduced_in_bounded_memory) {
  const std::string shape = "(67108864, 2)";  // 512 MiB
  write_sparse("x.npy", dict("<f4", shape), 512 * mebibyte, bytes_of<float>({1e30F, 1}),
               bytes_of<float>({-1e30F, 0}));
  write_sparse("mask.npy", dict("|b1", shape), 128 * mebibyte, {0, 1}, {0, 1});
  write("offsets.npy", npy<std::int64_t>("<i8", "(3,)", {0, 1, 67108864}));
  const std::pair<std::string, std::string> cases[] = {
      {"sum x.npy", "0\n"},
      {"sum x.npy x.npy --exact", "2\n"},
      {"argmin x.npy --skip-nan", "134217726\n"},
      {"mean x.npy --where mask.npy", "0.5\n"},
      {"max x.npy --offsets offsets.npy", "1e+30 1\n0 0\n"},
      {"norm x.npy --exact", "1.4142135e+30\n"},
  };
  for (const auto& [arguments, answer] : cases)
    EXPECT_LT(extra_memory(arguments + " --memory 32M", answer), 32 * mebibyte) << arguments;
  EXPECT_LT(extra_memory("sum x.npy --axis 0", "0\n1\n"), 256 * mebibyte);
  // Read in place, which shows that the measure sees a file's pages.
  EXPECT_GT(extra_memory("logsumexp x.npy", "1e+30\n"), 256 * mebibyte);
}

TEST_F(large_input, in_another_byte_order_is_converted_a_chunk_at_a_time) {
  write_sparse("x.npy", dict(">i2", "(134217728,)"), 256 * mebibyte, {1, 0}, {0, 1});
  EXPECT_LT(extra_memory("sum x.npy --memory 32M", "257\n"), 32 * mebibyte);
}

TEST_F(large_input, that_must_be_joined_and_does_not_fit_is_refused_at_once) {
  constexpr std::int64_t bytes = 1024 * mebibyte;
  write_sparse("x.npy", dict("<f4", "(268435456,)"), bytes, "", bytes_of<float>({1}));
  const std::int64_t copies = describe(device_id::cpu()).memory_bytes / bytes + 1;
  expect_error("warpfold std $(printf 'x.npy %.0s' {1.." + std::to_string(copies) + "})",
               "is more than half of the CPU's memory; add --exact, or join the files");
}

TEST_F(large_input, that_shrinks_under_several_threads_gives_one_message) {
  for (int trial = 0; trial < 5; ++trial) {
    write_sparse("x.npy", dict("<f4", "(4294967296,)"), 16384 * mebibyte, "", bytes_of<float>({1}));
    // logsumexp reads the file in place, and its threads start once the file is mapped.
    const outcome result = run(R"(
      warpfold logsumexp x.npy --threads 4 --out new.npy &
      until threads=(/proc/$!/task/*); ((${#threads[@]} >= 4)) || ! kill -0 $!; do sleep 0.01; done
      truncate -s 0 x.npy; wait $!)");
    EXPECT_EQ(result.status, 1);
    EXPECT_EQ(result.err, "warpfold: an input file shrank, or its disk failed, as it was read\n");
    EXPECT_THAT(files(), testing::ElementsAre("a.npy", "x.npy"));
  }
}

TEST_F(large_input, shows_a_progress_bar_on_a_terminal_only) {
  const std::string line = "warpfold sum a.npy --memory 48";
  const std::string shown = on_terminal("TERM=xterm " + line);
  EXPECT_THAT(shown, HasSubstr("[############            ] 50% of 24 bytes"));
  EXPECT_THAT(shown, testing::EndsWith("\r\x1b[K"));
  EXPECT_EQ(on_terminal("TERM=dumb " + line), "");
  EXPECT_EQ(on_terminal("TERM=xterm warpfold sum a.npy"), "");
  EXPECT_EQ(output("TERM=xterm " + line), "21\n");
}

class gpu_large_input : public large_input {
 protected:
  void SetUp() override {
    if (devices().size() == 1) GTEST_SKIP() << "there is no GPU";
  }
};

TEST_F(gpu_large_input, that_needs_more_than_the_gpu_has_is_refused_at_once) {
  const std::int64_t length = describe(device_id::cuda()).memory_bytes / 4 + 1;
  write_sparse("x.npy", dict("<f4", "(" + std::to_string(length) + ",)"), 4 * length, "",
               bytes_of<float>({1}));
  expect_error("warpfold std x.npy", "is more than the GPU's memory; add --exact, or use --device cpu");
}

}  // namespace
}  // namespace warpfold::cli::test
