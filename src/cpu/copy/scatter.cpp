#include "cpu/copy/scatter.hpp"

#include <algorithm>

namespace warpfold::detail::cpu {

// Long contiguous rows are converted as they are written. Any others are converted first.
void scatterer::store(source from, const offset_set& origin, const index_range& rows,
                      const index_range& columns, void* output, array_choice array) const {
  const bool direct = converts() && has_convertible_rows(rows, columns, array, from.pitch);
  if (converts() && !direct) {
    convert_(from.results, from.staging, {1, 0, 0},
             {std::max<std::int64_t>(rows.count * from.pitch, conversion_step), 1, 1});
    from.results = from.staging;
  }
  // The axes describe a copy from the array to the buffer, so here `from` and `to` are swapped.
  for_each_copy(origin, rows, columns, array, from.pitch,
                [&](std::int64_t at, std::int64_t place, const copy_axis& outer, const copy_axis& inner) {
                  (direct ? convert_ : move_)(static_cast<const std::byte*>(from.results) +
                                                  place * (direct ? from_bytes_ : to_bytes_),
                                              static_cast<std::byte*>(output) + at * to_bytes_,
                                              {outer.extent, outer.to, outer.from},
                                              {inner.extent, inner.to, inner.from});
                });
}

}  // namespace warpfold::detail::cpu
