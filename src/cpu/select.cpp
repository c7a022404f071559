#include <cstring>

#include "cpu/backend.hpp"
#include "cpu/boxes.hpp"

namespace warpfold::detail::cpu {

void select(const select_plan& plan) {
  const selection_target& to = plan.target;
  std::int64_t count = 0;
  for (std::int64_t i = 0; i < index_count(plan.shape.reduced); ++i) {
    const offset_set at = index_range{plan.shape.reduced, i, 1}.start();
    if (plan.mask[at.mask] == 0) continue;
    if (count < to.capacity) {
      std::memcpy(static_cast<std::byte*>(to.output) + count * to.stride * to.element_bytes,
                  static_cast<const std::byte*>(plan.input) + at.input * to.element_bytes, to.element_bytes);
    }
    ++count;
  }
  *to.count = count;
}

void run_offsets(const run_offsets_plan& plan) {
  const selection_target& to = plan.target;
  std::int64_t count = 0;
  for (std::int64_t i = 0; i <= plan.length; ++i) {
    if (i < plan.length && !plan.keys.starts_run(i)) continue;
    if (count < to.capacity)
      store_as(to.element_bytes == 8 ? dtype::int64 : dtype::int32, to.output, count * to.stride, i);
    ++count;
  }
  *to.count = count - 1;
}

}  // namespace warpfold::detail::cpu
