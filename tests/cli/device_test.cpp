#include <cstdint>
#include <nlohmann/json.hpp>
#include <random>
#include <warpfold/warpfold.hpp>

#include "sandbox.hpp"

namespace warpfold::cli::test {
namespace {

using nlohmann::json;
using testing::HasSubstr;

class device_choice : public sandbox {
 protected:
  [[nodiscard]] bool has_gpu() const {
    return json::parse(output("warpfold info --json"))["devices"].size() > 1;
  }

  [[nodiscard]] std::string device_of(const std::string& line) const {
    return json::parse(output(line + " --json"))["device"];
  }
};

TEST_F(device_choice, is_the_gpu_if_there_is_one) {
  const std::string expected = has_gpu() ? "cuda:0" : "cpu";
  EXPECT_EQ(device_of("warpfold sum a.npy"), expected);
  EXPECT_THAT(output("warpfold info"), HasSubstr("default device: " + expected));
}

TEST_F(device_choice, is_the_cpu_on_request) {
  EXPECT_EQ(device_of("warpfold sum a.npy --device cpu"), "cpu");
  EXPECT_EQ(device_of("warpfold sum a.npy --threads 3"), "cpu");
}

TEST_F(device_choice, never_passes_the_cpu_off_as_a_gpu) {
  const std::string without_gpu = "CUDA_VISIBLE_DEVICES= warpfold ";
  EXPECT_EQ(device_of(without_gpu + "sum a.npy"), "cpu");
  EXPECT_THAT(output(without_gpu + "info"), HasSubstr("no GPU: "));
  expect_error(without_gpu + "sum a.npy --device cuda", "cuda:0");
  expect_error("warpfold sum a.npy --device cuda:99", "cuda:99");
}

class gpu_command : public device_choice {
 protected:
  void SetUp() override {
    if (!has_gpu()) GTEST_SKIP() << "there is no GPU";
    std::mt19937 random(1);
    const auto values = [&]<class T>(T low, T high) {
      std::vector<T> drawn(std::size_t{301} * 7 * 33);
      for (T& value : drawn)
        value = static_cast<T>(std::uniform_real_distribution<double>(low, high)(random));
      return bytes_of(drawn);
    };
    const std::string shape = "(301, 7, 33)";
    write("floats.npy", npy(dict("<f4", shape), values(0.9F, 1.1F)));
    write("columns.npy", npy(dict("<f8", shape, true), values(-2.0, 2.0), 1, 3));
    write("halves.npy", npy(dict("<f2", shape), values(std::uint16_t{0x3800}, std::uint16_t{0x4000})));
    write("mask.npy", npy(dict("|b1", shape), values(std::uint8_t{0}, std::uint8_t{2})));
    write("keys.npy", npy(dict("|u1", "(301,)"), values(std::uint8_t{0}, std::uint8_t{2})));
    write("offsets.npy", npy<std::int64_t>("<i8", "(4,)", {0, 5, 100, 301}));
  }

  void expect_same_on_both(const std::string& file, const std::string& options) const {
    for (const reduction op : all_reductions) {
      std::string line = "warpfold ";
      line.append(name(op)).append(options);
      for (int i = 0; i < input_count(op); ++i) line.append(" ").append(file);
      const std::string on_cpu = output(line + " --device cpu");
      const std::string on_gpu = output(line + " --device cuda");
      EXPECT_EQ(on_gpu, on_cpu) << line;
    }
  }
};

TEST_F(gpu_command, prints_the_same_for_a_whole_array) { expect_same_on_both("floats.npy", ""); }
TEST_F(gpu_command, prints_the_same_along_axes) { expect_same_on_both("columns.npy", " --axis 0,2"); }
TEST_F(gpu_command, prints_the_same_for_masked_segments) {
  expect_same_on_both("halves.npy", " --offsets offsets.npy --where mask.npy");
}

TEST_F(gpu_command, prints_the_same_for_scans_and_compactions) {
  for (const std::string line : {"warpfold cumsum columns.npy --axis 1 --include-initial",
                                 "warpfold cumulative_prod floats.npy --offsets offsets.npy --reverse",
                                 "warpfold cumulative_max halves.npy --keys keys.npy --exclusive",
                                 "warpfold select columns.npy mask.npy", "warpfold run_offsets keys.npy"})
    EXPECT_TRUE(output(line + " --device cuda") == output(line + " --device cpu")) << line;
}

}  // namespace
}  // namespace warpfold::cli::test
