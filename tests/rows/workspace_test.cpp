// A call on rows keeps to the usual limit on scratch: 2% of the input plus 16 MiB.
#include <malloc.h>

#include "rows/fixture.hpp"

namespace warpfold::test {
namespace {

WARPFOLD_ROW_SUITE(RowWorkspace, device_test);

int64_t heap_in_use() { return static_cast<int64_t>(mallinfo2().uordblks + mallinfo2().hblkhd); }

// A GPU's dry run says what it needs, and reads nothing. The CPU has to run, so it gets smaller arrays.
TEST_P(RowWorkspace, StaysWithinTheLimit) {
  const bool on_cpu = device().kind == device_kind::cpu;
  const int64_t values = on_cpu ? 1 << 23 : 1 << 27;
  const buffer memory(device(), 4 * values * 8);
  if (on_cpu) std::memset(memory.data(), 0, memory.size_bytes());
  set_thread_count(64);
  for (const dtype type : {dtype::bfloat16, dtype::float64}) {
    const auto part = [&](int index, const extents& shape) {
      return output_view(static_cast<char*>(memory.data()) + index * values * 8, type, shape, device());
    };
    for (const int64_t length :
         {int64_t{2}, int64_t{4096}, int64_t{16'384}, int64_t{65'536}, int64_t{1 << 20}, values}) {
      const output_view x = part(0, {values / length, length});
      const output_view g = part(1, x.shape());
      call_plan plan{};
      call_plan* const dry_run = on_cpu ? nullptr : &plan;
      const auto expect_within_limit = [&](const auto& work) {
        release_scratch(device_id::cpu());
        const int64_t before = heap_in_use();
        work();
        EXPECT_LE(on_cpu ? heap_in_use() - before : static_cast<int64_t>(plan.workspace_bytes),
                  values * size_of(type) / 50 + (16 << 20))
            << "rows of " << length << ' ' << name(type) << ' ' << plan.text;
      };
      expect_within_limit([&] { softmax_backward(g, x, g, {.dry_run = dry_run}); });
      expect_within_limit([&] { softmax(x, x, {.axis = 0, .dry_run = dry_run}); });
      expect_within_limit([&] {
        layer_norm_backward(g, x, {g, part(2, {length}), part(3, {length})}, {.dry_run = dry_run});
      });
    }
  }
  set_thread_count(0);
}

}  // namespace
}  // namespace warpfold::test
