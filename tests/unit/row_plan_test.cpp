// The GPU's plans for rows, on machines with and without clusters.
#include "plan/row_plan.hpp"

#include <gtest/gtest.h>

#include <random>
#include <set>

#include "warpfold/device/plan/rows.hpp"

namespace warpfold::detail {
namespace {

// Nothing is read through it.
alignas(16) constexpr char memory[32] = {};

void expect_covered(const gpu_row_plan& plan, const row_call& call, int max_cluster_blocks) {
  const row_teams& teams = plan.work.teams;
  const bool is_held = plan.kind != kernel_kind::streamed_rows;
  const row_kernel_shape kernel = row_kernel_shape_for(call.operation, size_of(plan.vector_type), plan.kind);
  const int lanes = 1 << teams.lane_bits;
  const std::int64_t tile =
      std::int64_t{teams.warps} * lanes * teams.vectors * 16 / size_of(plan.vector_type);
  EXPECT_TRUE(is_held ? tile >= call.shape.along().extent : tile == ceil_power(tile)) << tile;
  EXPECT_LE(teams.vectors, kernel.vectors);
  EXPECT_LE(plan.grid.threads, kernel.warps * warp_size);
  EXPECT_LE(plan.grid.shared_bytes, max_shared_bytes);
  EXPECT_LE(plan.grid.cluster_blocks, lesser(max_cluster_blocks, lanes)) << "a lane sends to one block";
  EXPECT_LE(1 << teams.slot_row_bits, row_totals_per_lane);
  EXPECT_GE(teams.slot_columns << teams.slot_row_bits, teams.warps);
  const std::int64_t all_teams =
      plan.grid.blocks / plan.grid.cluster_blocks * teams.crews * (warp_size / lanes);
  EXPECT_GE(all_teams * plan.work.rows_per_team, index_count(call.shape.kept));
}

TEST(GpuRowPlan, CoversEveryRowWithALaunchableGrid) {
  std::mt19937_64 random(1);  // NOLINT(cert-msc32-c, cert-msc51-cpp): a failure must repeat.
  const auto below = [&](std::int64_t limit) { return static_cast<std::int64_t>(random() % limit); };
  const auto extent = [&] { return 1 + below(std::int64_t{1} << below(22)); };
  constexpr dtype types[] = {dtype::float16, dtype::bfloat16, dtype::float32, dtype::float64};
  std::set<std::pair<kernel_kind, bool>> reached;
  for (int i = 0; i < 50'000 && !HasFailure(); ++i) {
    const auto operation = static_cast<row_operation>(below(8));
    const input_view x(memory + 8 * below(2), types[below(4)], {extent(), extent()});
    const int axis = below(4) == 0 ? 0 : 1;
    const input_view column(memory, x.dtype(), {x.shape()[axis]});
    row_views views = {.input = &x, .output = &x};
    if (operation == row_operation::norm_backward) {
      views.gradient = &x;
      views.weight_gradient = views.bias_gradient = &column;
    }
    const row_plan call = plan_row_call(operation, {}, views, axis, {});
    const int max_cluster_blocks = 1 << below(5);
    const gpu_row_plan plan = plan_gpu_rows(call, {1 + below(160)}, max_cluster_blocks);
    SCOPED_TRACE(to_string(plan, call.shape.of_input()));
    reached.emplace(plan.kind, plan.grid.cluster_blocks > 1);
    expect_covered(plan, call, max_cluster_blocks);
    EXPECT_LE(plan.workspace.caller_bytes(), 2 * x.size() * size_of(x.dtype()) / 50 + (16 << 20));
  }
  EXPECT_EQ(reached.size(), 6) << "held, plain and streamed rows, each with and without clusters";
}

}  // namespace
}  // namespace warpfold::detail
