#include "cpu/scatter.hpp"

#include <cstddef>

namespace warpfold::detail::cpu {

void scatterer::store(const void* results, std::int64_t pitch, const offset_set& origin,
                      const index_range& lines, const index_range& along, void* output,
                      array_choice array) const {
  // Boxes lead from the array to the buffer, and here the values go the other way.
  const auto store_lines = [&](std::int64_t at, std::int64_t result, const copy_axis& outer,
                               const copy_axis& inner) {
    store_(static_cast<const std::byte*>(results) + result * from_bytes_,
           static_cast<std::byte*>(output) + at * to_bytes_, {outer.extent, outer.to, outer.from},
           {inner.extent, inner.to, inner.from});
  };
  if (lines.is_straight() && along.is_straight()) {
    const std::int64_t at = origin.*array + lines.start().*array + along.start().*array;
    const copy_axis outer{lines.count, lines.axes.back().stride.*array, pitch};
    const copy_axis inner{along.count, along.axes.back().stride.*array, 1};
    if (outer.to == inner.extent && outer.from == inner.extent * inner.from)
      return store_lines(at, 0, {1, 0, 0}, {outer.extent * inner.extent, inner.from, 1});
    return store_lines(at, 0, outer, inner);
  }
  box part;
  part.from = origin.*array;
  const auto store_box = [&] {
    const copy_plan plan(part);
    for_each_offset(
        {plan.rest.begin(), plan.rest.end()}, part.from, part.to,
        [&](std::int64_t at, std::int64_t result) { store_lines(at, result, plan.outer, plan.inner); });
  };
  for_each_box(lines, array, pitch, part, [&] { for_each_box(along, array, 1, part, store_box); });
}

}  // namespace warpfold::detail::cpu
