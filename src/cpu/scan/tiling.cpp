#include "cpu/scan/tiling.hpp"

#include <algorithm>
#include <cstdlib>

#include "cpu/tuning.hpp"

namespace warpfold::detail::cpu {

using std::int64_t;

namespace {

// The plan has the kept axes in the input's order. If the output's fastest axis is another of them, a tile
// must span that too, or each result would go to a cache line of its own. Returns whether it is then second
// to last.
bool bring_output_axis_inwards(per_axis<axis>& kept, const axis& along) {
  const auto output_stride = [](const axis& each) { return std::abs(each.stride.output); };
  axis* fastest = std::ranges::min_element(kept, {}, output_stride);
  if (fastest == &kept.back() || output_stride(*fastest) > output_stride(along)) return false;
  const bool input_along = std::abs(along.stride.input) < std::abs(kept.back().stride.input);
  std::rotate(fastest, fastest + 1, kept.end() - (input_along ? 0 : 1));
  return !input_along;
}

}  // namespace

scan_tiling::scan_tiling(const per_axis<axis>& kept_axes, const axis& along, int value_bytes, int threads)
    : kept(kept_axes) {
  if (kept.empty()) kept.push_back(unit_axis[0]);
  const bool has_output_axis = bring_output_axis_inwards(kept, along);
  const bool is_few = kept.back().extent <= tuning::few_columns;
  const bool spans_two_axes = has_output_axis && (is_few ? along.extent > tuning::short_row
                                                         : kept.back().extent <= tuning::short_scan_axis);
  const axis& across = kept.back();
  const auto lies_across = [&](array_choice array) {
    const int64_t stride = std::abs(across.stride.*array);
    return across.extent > 1 && stride != 0 && (stride < std::abs(along.stride.*array) || along.extent == 1);
  };
  const bool input_across = lies_across(&offset_set::input);
  const bool output_across = lies_across(&offset_set::output);
  // The output's layout chooses the orientation, since only the reader transposes with vectors.
  const bool narrow = across.extent <= tuning::few_scan_columns && along.extent > tuning::short_row;
  orientation = (spans_two_axes ? !is_few : output_across && !narrow) ? direction::columns : direction::rows;

  int64_t scans = 1;
  for (const axis& each : kept) scans *= each.extent;
  const int64_t capacity =
      (orientation == direction::rows && !input_across ? tuning::scan_tile_bytes : tuning::tile_bytes) /
      value_bytes;
  // A tile that stays within the innermost kept axis can be read in place, so tiles do unless that makes them
  // too small.
  group = !spans_two_axes && across.extent * along.extent >= capacity / 4 ? across.extent : scans;

  // The width must make reads and writes long and contiguous. Short scans leave room in a tile for a greater
  // one.
  const int64_t full_width = tuning::column_tile_width_bytes / value_bytes;
  if (spans_two_axes) {
    // If the scanned axis comes next in the output's memory, a longer tile fills cache lines, and a wider one
    // does not.
    const axis& fastest = kept[kept.size() - 2];
    const bool is_continued = along.stride.output == fastest.stride.output * fastest.extent;
    const int64_t spanned = tuning::transposed_width / 2;
    width = std::min(scans, across.extent * (is_continued ? std::min(fastest.extent, spanned) : spanned));
  } else if (orientation == direction::rows) {
    width = input_across || output_across ? std::min(across.extent, tuning::transposed_width) : 1;
  } else if (input_across) {
    const int64_t per_thread = round_up<int64_t>(ceil_div<int64_t>(scans, threads), full_width / 4);
    width = std::min({across.extent, full_width, per_thread});
  } else {
    width = std::min(across.extent, tuning::transposed_width);
  }
  width = std::max(width, std::min({group, full_width, capacity / along.extent}));
  length = width * along.extent <= capacity ? along.extent : floor_power(capacity / width);
  panels = scans / group * ceil_div(group, width);

  // Dividing a panel into chunks costs a second pass through the cache, so it is done only where there are
  // too few panels to balance the threads.
  chunk_length = floor_power(tuning::chunk_bytes / value_bytes / width);
  if (panels % threads != 0 && panels < 3 * threads) chunks = ceil_div(along.extent, chunk_length);
}

index_range scan_tiling::scans_of(int64_t panel) const {
  const int64_t panels_per_group = ceil_div(group, width);
  const int64_t within = panel % panels_per_group * width;
  return {kept, panel / panels_per_group * group + within, std::min(width, group - within)};
}

}  // namespace warpfold::detail::cpu
