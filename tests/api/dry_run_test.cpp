// A dry run checks and plans a call, and writes nothing but the plan.
#include "support/any_call.hpp"
#include "support/fixture.hpp"
#include "support/refusal.hpp"

namespace warpfold::test {
namespace {

WARPFOLD_SUITE(DryRun);

TEST_P(DryRun, LeavesTheOutputsOfAnyCallAlone) {
  for (int repeat = 0; repeat < 200; ++repeat) {
    std::visit([&](const auto& work) { on_device().load(work); },
               arbitrary_call_of_any_kind(random().bits(), 2000));
    const auto untouched = on_device().collect();
    call_plan plan = {1, ""};
    on_device().launch_with({.dry_run = &plan});
    EXPECT_EQ(on_device().collect(), untouched);
    EXPECT_STRNE(plan.text, "");
    EXPECT_TRUE(device().kind == device_kind::cuda || plan.workspace_bytes == 0);
  }
}

TEST_P(DryRun, GivesTheLayoutAfterMerging) {
  on_device().load(random_call(float32_sum, {.input = dense({2, 3, 4, 5}), .axes = {2, 3}}, random()));
  call_plan plan{};
  on_device().launch_with({.dry_run = &plan});
  EXPECT_TRUE(std::string_view(plan.text).ends_with("; kept (6:20), reduced (20:1)")) << plan.text;
}

TEST_P(DryRun, AddsNothingToAnAccumulator) {
  device_array memory(device());
  ExactSum total(dtype::float32, exact_kind::sums, device());
  call_plan plan{};
  total.add(memory.upload(array_of(dtype::float32, {1, 2})), {.dry_run = &plan});
  EXPECT_EQ(total.count(), 0);
  EXPECT_STRNE(plan.text, "");
}

TEST_P(DryRun, IsRefusedByTheCallsThatReturnTheirResult) {
  device_array memory(device());
  const output_view values = memory.upload(array_of(dtype::int64, {1, 2}));
  call_plan plan{};
  EXPECT_TRUE(
      throws([&] { return sum.as<int64_t>(values, {.dry_run = &plan}); }, WF_INVALID_ARGUMENT, {"dry_run"}));
  EXPECT_TRUE(throws([&] { return run_offsets(values, values.slice(0, 0, 0), {.dry_run = &plan}); },
                     WF_INVALID_ARGUMENT, {"dry_run"}));
}

}  // namespace
}  // namespace warpfold::test
