#include "cpu/copy/scatter.hpp"

#include <cstddef>

namespace warpfold::detail::cpu {

void scatterer::store(const void* results, std::int64_t pitch, const offset_set& origin,
                      const index_range& rows, const index_range& columns, void* output,
                      array_choice array) const {
  // A subarray describes a copy from the array to the buffer, so here `from` and `to` are swapped.
  const auto store_rows = [&](std::int64_t at, std::int64_t result, const copy_axis& outer,
                              const copy_axis& inner) {
    store_(static_cast<const std::byte*>(results) + result * from_bytes_,
           static_cast<std::byte*>(output) + at * to_bytes_, {outer.extent, outer.to, outer.from},
           {inner.extent, inner.to, inner.from});
  };
  if (rows.is_straight() && columns.is_straight()) {
    const std::int64_t at = origin.*array + rows.start().*array + columns.start().*array;
    const copy_axis outer{rows.count, rows.axes.back().stride.*array, pitch};
    const copy_axis inner{columns.count, columns.axes.back().stride.*array, 1};
    if (outer.to == inner.extent && outer.from == inner.extent * inner.from)
      return store_rows(at, 0, {1, 0, 0}, {outer.extent * inner.extent, inner.from, 1});
    return store_rows(at, 0, outer, inner);
  }
  subarray slab;
  slab.from = origin.*array;
  const auto store_subarray = [&] {
    const copy_plan plan(slab);
    for_each_offset(
        {plan.rest.begin(), plan.rest.end()}, slab.from, slab.to,
        [&](std::int64_t at, std::int64_t result) { store_rows(at, result, plan.outer, plan.inner); });
  };
  for_each_subarray(rows, array, pitch, slab,
                    [&] { for_each_subarray(columns, array, 1, slab, store_subarray); });
}

}  // namespace warpfold::detail::cpu
