// Every C++ rung, on both sides of each edge of a warp, a block, a pass and a grid.
#include <gmock/gmock.h>

#include <numeric>

#include "ladder/harness/inputs.hpp"
#include "ladder/harness/measure.hpp"

namespace ladder {
namespace {

void expect_right_at_every_edge(std::string_view names) {
  std::vector<rung> steps = choose_rungs(names);
  std::erase_if(steps, [](const rung& step) { return step.races || step.in_python(); });
  const machine host(steps);
  std::vector<std::int64_t> counts = {1, 2, 1003, 3'000'002};
  for (const std::int64_t edge : {4, 32, 64, 256, 512, 1024, 256 * 256, 512 * 512})
    counts.insert(counts.end(), {edge - 1, edge, edge + 1});

  for (const std::int64_t count : counts) {
    const sample integers(small_integers(count, count));
    const sample fractions(uniform_values(count, count));
    for (const rung& step : steps) {
      SCOPED_TRACE(std::string(step.name) + " on " + std::to_string(count));
      const std::unique_ptr<runner> subject = runner_for(step);
      subject->load(integers.values, 0);
      EXPECT_EQ(judge(integers, subject->run(), step.work, 0).error, 0);
      subject->load(fractions.values, 0);
      const double depth = step.depth(count, host.gpu ? host.gpu->multiprocessors : 1);
      EXPECT_TRUE(judge(fractions, subject->run(), step.work, depth).within);
    }
  }
}

std::vector<float> result_of(std::string_view name, const std::vector<float>& values) {
  const std::unique_ptr<runner> subject = runner_for(choose_rungs(name)[0]);
  subject->load(values, 0);
  return subject->run();
}

TEST(cpu_rungs, are_right_at_every_edge) { expect_right_at_every_edge("cpu"); }

TEST(rust_rung, says_what_the_build_lacked) {
  rung step = choose_rungs("rust")[0];
  step.call = nullptr;
  EXPECT_THAT([&] { runner_for(step); },
              testing::ThrowsMessage<unavailable>(testing::HasSubstr("built without")));
}

class gpu_rungs : public testing::Test {
  void SetUp() override {
    if (!machine(all_rungs()).gpu) GTEST_SKIP() << "there is no GPU";
  }
};

TEST_F(gpu_rungs, sums_are_right_at_every_edge) { expect_right_at_every_edge("cuda"); }
TEST_F(gpu_rungs, scans_are_right_at_every_edge) { expect_right_at_every_edge("scan"); }

TEST_F(gpu_rungs, the_sum_in_rust_is_right_at_every_edge) {
  if (choose_rungs("rust")[0].call == nullptr) GTEST_SKIP() << "the build had no Rust for GPUs";
  expect_right_at_every_edge("rust");
}

TEST_F(gpu_rungs, the_sweeps_carry_totals_across_three_levels_of_blocks) {
  const std::vector<float> values = small_integers(2 * 512 * 512 + 513, 7);
  std::vector<float> expected(values.size());
  std::exclusive_scan(values.begin(), values.end(), expected.begin(), 0.0F);
  EXPECT_TRUE(result_of("scan-sweeps", values) == expected);
}

TEST_F(gpu_rungs, interleaved_addressing_is_the_tree_of_the_library) {
  const std::vector<float> values = cancelling_values(100'003, 7);
  for (const char* name : {"modulo", "strided", "warpfold"})
    EXPECT_EQ(result_of(name, values), result_of("cpu-threads", values)) << name;
  EXPECT_NE(result_of("sequential", values), result_of("cpu-threads", values));
}

}  // namespace
}  // namespace ladder
