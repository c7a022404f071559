// The plans of matrix products on both back ends, for sizes up to the largest.
#include "plan/matmul_plan.hpp"

#include <gtest/gtest.h>

#include <cmath>

#include "cpu/matmul/blocking.hpp"
#include "support/random.hpp"
#include "warpfold/device/plan/matmul.hpp"

namespace warpfold::detail {
namespace {

// Nothing is read through the arrays.
matmul_call product_of(const extents& a, const extents& b, dtype type = dtype::float32) {
  return plan_matmul({nullptr, type, a}, {nullptr, type, b}, {nullptr, type, matmul_shape(a, b)}, {});
}

matmul_call any_product(test::random_source& random) {
  const auto extent = [&](int bits) {
    return static_cast<std::int64_t>(std::exp2(bits * random.fraction()));
  };
  const std::int64_t batch = random.chance(0.5) ? 1 : extent(10);
  const std::int64_t inner = extent(26);
  return product_of({batch, extent(16), inner}, {batch, inner, extent(18)},
                    random.pick({dtype::bfloat16, dtype::float32, dtype::float64}));
}

std::int64_t promised_scratch(const matmul_call& call) { return call.input_bytes() / 50 + (16 << 20); }

TEST(MatmulPlan, ABatchOfActivationsBecomesRowsAndAShortSideComesFirst) {
  const matmul_call joined = product_of({8, 100, 768}, {768, 3072});
  EXPECT_TRUE(joined.batch.empty());
  EXPECT_EQ(joined.rows.extent, 800);
  EXPECT_EQ(product_of({4096, 4096}, {4096}).rows.extent, 1);
}

TEST(MatmulPlan, TheGpuKernelFollowsTheShape) {
  const auto kind = [](std::int64_t rows, std::int64_t columns, dtype type = dtype::float32) {
    return plan_gpu_matmul(product_of({rows, 768}, {768, columns}, type), {132}).kind;
  };
  EXPECT_EQ(kind(1, 768), kernel_kind::matmul_tiny_tiles);
  EXPECT_EQ(kind(8, 4096), kernel_kind::matmul_few_rows);
  EXPECT_EQ(kind(4096, 64), kernel_kind::matmul_small_tiles);
  EXPECT_EQ(kind(4096, 4096), kernel_kind::matmul_large_tiles);
  EXPECT_EQ(kind(4096, 4096, dtype::float64), kernel_kind::matmul_small_tiles);
}

TEST(MatmulPlan, GpuPlansCoverTheInnerAxisWithinEveryLimit) {
  test::random_source random(1);
  for (int draw = 0; draw < 20'000; ++draw) {
    const matmul_call call = any_product(random);
    const gpu_matmul_plan plan = plan_gpu_matmul(call, {random.pick({1, 40, 132})});
    SCOPED_TRACE(to_string(plan, call.as_reduction()));
    const std::int64_t teams = plan.grid.threads / plan.tile.threads();
    const std::int64_t per_block = teams * plan.runs_per_team * matmul_run_length;
    ASSERT_EQ(plan.runs_per_team, ceil_power(plan.runs_per_team));
    ASSERT_TRUE(plan.splits == 1 || teams == ceil_power(teams));
    ASSERT_EQ(plan.splits, ceil_div(call.inner.extent, per_block));
    ASSERT_LE(plan.runs_per_team, 1 << matmul_stack_levels);
    ASSERT_LE(plan.grid.blocks, INT32_MAX);
    ASSERT_LE(plan.grid.shared_bytes, max_shared_bytes);
    ASSERT_LE(plan.workspace.caller_bytes(), promised_scratch(call));
  }
}

TEST(MatmulPlan, CpuBlocksKeepToTheLimitOnScratch) {
  test::random_source random(2);
  for (int draw = 0; draw < 20'000; ++draw) {
    const matmul_call call = any_product(random);
    const std::int64_t strip = random.pick({32, 64, 256}) / call.real_bytes();
    cpu::set_thread_count(random.pick({1, 3, 16, 256}));
    const cpu::matmul_blocking blocks = cpu::choose_blocking(call, strip);
    ASSERT_LE(blocks.threads * blocks.scratch_values(strip, call.inner.extent) * call.real_bytes(),
              promised_scratch(call));
  }
  cpu::set_thread_count(0);
}

}  // namespace
}  // namespace warpfold::detail
