#include <gtest/gtest.h>

#include "cpu/reduce/axes.hpp"
#include "direct_call.hpp"

namespace warpfold::detail::cpu {
namespace {

// The calls are planned and never run, so they need no memory.
void expect_little_scratch(const input_view& input, const axis_list& axes) {
  const std::int64_t promised = input.size() * size_of(input.dtype()) / 50 + (16 << 20);
  const input_view mask(nullptr, dtype::boolean, input.shape());
  const reduce_options masked{.axes = axes, .where = mask};
  const reduce_options plain{.axes = axes};
  for (const auto& [op, options] : {std::pair(reduction::sum, &masked),
                                    {reduction::dot, &masked},
                                    {reduction::var, &masked},
                                    {reduction::argmax, &masked},
                                    {reduction::sum, &plain},
                                    {reduction::dot, &plain},
                                    {reduction::var, &plain},
                                    {reduction::argmax, &plain}}) {
    const reduction_plan plan = plan_of(op, input, nullptr, *options);
    const reduction_kernels kernels = active_target().kernels(plan);
    const job call(plan, active_target(), kernels);
    const axes_reduction work(call, call.whole, call.threads_for(input.size()));
    EXPECT_LE(work.scratch_bytes(), promised)
        << name(op) << " of " << name(input.dtype()) << to_string(input.shape());
  }
}

TEST(Scratch, StaysUnderThePromiseForAnyShapeAndThreadCount) {
  for (const int threads : {1, 16, 1000}) {
    set_thread_count(threads);
    for (const dtype type : {dtype::int8, dtype::float32, dtype::float64}) {
      for (std::int64_t rows = 3; rows < (1 << 26); rows *= 7) {
        for (std::int64_t length = 2; length < (1 << 26); length *= 5) {
          expect_little_scratch({nullptr, type, {rows, length}}, {0});
          expect_little_scratch({nullptr, type, {rows, length}}, {1});
          expect_little_scratch({nullptr, type, {rows, length}, {1, rows}}, {0, 1});
          expect_little_scratch({nullptr, type, {rows, length, 49}}, {0, 2});
          expect_little_scratch({nullptr, type, {rows, 3, length}, {1, rows, 3 * rows}}, {1});
        }
      }
    }
  }
  set_thread_count(0);
}

}  // namespace
}  // namespace warpfold::detail::cpu
