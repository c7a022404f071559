#include "cpu/tiling.hpp"

#include <algorithm>
#include <bit>
#include <cstdlib>

namespace warpfold::detail::cpu {
namespace {

using std::int64_t;

int64_t power_at_most(int64_t value) {
  return static_cast<int64_t>(std::bit_floor(static_cast<std::uint64_t>(std::max<int64_t>(value, 1))));
}

// How far one step moves through the input. An axis that does not move counts as the slowest.
int64_t pace(const axis& each) {
  return each.extent > 1 && each.stride.input != 0 ? std::abs(each.stride.input) : highest<int64_t>;
}

tiling by_columns(int64_t group, int64_t capacity, int value_bytes) {
  const int64_t width = std::min(group, tuning::strip_bytes / value_bytes);
  return {direction::columns, width, std::max(power_at_most(capacity / width), tuning::least_strip_height),
          group};
}

// The values that a row's tile must span to use the whole of each cache line that it touches.
int64_t span_of_fastest_axis(const region& work, int value_bytes) {
  const axis* fastest = &*std::ranges::min_element(work.reduced, {}, pace);
  if (pace(*fastest) >= pace(work.reduced.back()) || pace(*fastest) > pace(work.kept.back())) return 1;
  int64_t span = std::min<int64_t>(fastest->extent, 256 / value_bytes);
  for (const axis* inner = fastest + 1; inner <= &work.reduced.back(); ++inner) span *= inner->extent;
  return span;
}

tiling by_rows(const region& work, int64_t group, int64_t capacity, int value_bytes, int64_t largest_tile) {
  // Where rows take turns in memory, a tile takes enough of them to read whole stretches.
  int64_t turn = 1;
  for (const axis& each : work.reduced) turn *= pace(each) < pace(work.kept.back()) ? each.extent : 1;
  const int64_t together =
      turn >= work.length
          ? 1
          : std::min({ceil_div(tuning::stretch_bytes / value_bytes, turn), group, int64_t{16}});

  const int64_t span = std::min(span_of_fastest_axis(work, value_bytes), largest_tile);
  const int64_t length = power_at_most(std::max(capacity / together, span));
  const int64_t rows =
      std::clamp<int64_t>(capacity / std::clamp<int64_t>(work.length, 1, length), 1, tuning::most_rows);
  // Whole packs of rows leave no lane idle when they become columns.
  return {direction::rows, std::min(group, rows > 16 ? rows & -16 : rows), length, group};
}

}  // namespace

tiling choose_tiling(const job& call, const region& work, int threads) {
  const int value_bytes = call.value_bytes;
  const int64_t capacity = tuning::tile_bytes / value_bytes;
  if (work.outputs == 1 && work.reduced.size() == 1)
    return {direction::rows, 1, std::min(capacity, std::max<int64_t>(work.length, 1)), 1};

  // Tiles within the innermost kept axis can be read in place, unless that leaves them too little to do.
  const axis& inner = work.kept.back();
  const int64_t group = inner.extent * work.length >= capacity / 4 ? inner.extent : work.outputs;
  const bool outputs_are_adjacent =
      pace(inner) < pace(work.reduced.back()) && inner.extent > tuning::few_columns;
  const bool rows_are_short = work.length <= tuning::short_row && group > tuning::few_columns;
  const int64_t largest_tile = std::min(call.scratch_budget() / (threads * call.input.planes() * value_bytes),
                                        int64_t{1} << max_tile_length_bits);
  tiling tiles = outputs_are_adjacent || rows_are_short
                     ? by_columns(group, capacity, value_bytes)
                     : by_rows(work, group, capacity, value_bytes, largest_tile);
  tiles.length = std::clamp<int64_t>(work.length, 1, tiles.length);
  return tiles;
}

}  // namespace warpfold::detail::cpu
