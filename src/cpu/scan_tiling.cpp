#include "cpu/scan_tiling.hpp"

#include <algorithm>
#include <cstdlib>

#include "cpu/tuning.hpp"

namespace warpfold::detail::cpu {

using std::int64_t;

scan_tiling::scan_tiling(axis_span kept_axes, const axis& along, int value_bytes, int threads)
    : kept(kept_axes) {
  const axis& across = kept.back();
  const auto lies_across = [&](array_choice array) {
    const int64_t stride = std::abs(across.stride.*array);
    return across.extent > 1 && stride != 0 && (stride < std::abs(along.stride.*array) || along.extent == 1);
  };
  const bool input_across = lies_across(&offset_set::input);
  const bool output_across = lies_across(&offset_set::output);
  // The output decides, as only the reader transposes by vectors.
  const bool narrow = across.extent <= tuning::few_scan_columns && along.extent > tuning::short_row;
  walked = output_across && !narrow ? direction::columns : direction::rows;

  int64_t scans = 1;
  for (const axis& each : kept) scans *= each.extent;
  const int64_t capacity =
      (walked == direction::rows ? tuning::scan_tile_bytes : tuning::tile_bytes) / value_bytes;
  // Tiles within the innermost kept axis can be read in place, unless that leaves them too little to do.
  group = across.extent * along.extent >= capacity / 4 ? across.extent : scans;

  // The width that reads and writes memory in long enough stretches. Short scans leave room for more.
  const int64_t strip = tuning::strip_bytes / value_bytes;
  if (walked == direction::rows) {
    width = input_across || output_across ? std::min(across.extent, tuning::transposed_width) : 1;
  } else if (input_across) {
    const int64_t share = round_up<int64_t>(ceil_div<int64_t>(scans, threads), strip / 4);
    width = std::min({across.extent, strip, share});
  } else {
    width = std::min(across.extent, tuning::transposed_width);
  }
  width = std::max(width, std::min({group, strip, capacity / along.extent}));
  length = width * along.extent <= capacity ? along.extent : floor_power(capacity / width);
  bands = scans / group * ceil_div(group, width);

  // Sharing a band costs a second pass through the cache, so it is for bands too few to deal out evenly.
  chunk_length = floor_power(tuning::chunk_bytes / value_bytes / width);
  if (bands % threads != 0 && bands < 3 * threads) chunks = ceil_div(along.extent, chunk_length);
}

index_range scan_tiling::scans_of(int64_t band) const {
  const int64_t bands_per_group = ceil_div(group, width);
  const int64_t within = band % bands_per_group * width;
  return {kept, band / bands_per_group * group + within, std::min(width, group - within)};
}

}  // namespace warpfold::detail::cpu
