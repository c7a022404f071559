#include "cpu/reduce/tiling.hpp"

#include <algorithm>
#include <bit>
#include <cstdlib>

namespace warpfold::detail::cpu {
namespace {

using std::int64_t;

int64_t power_at_most(int64_t value) {
  return static_cast<int64_t>(std::bit_floor(static_cast<std::uint64_t>(std::max<int64_t>(value, 1))));
}

// A multiple of 16 rows leaves no lane idle when row packs become column packs.
int64_t in_whole_packs(int64_t rows) { return rows > 16 ? rows & -16 : rows; }

// The size of an axis's stride in the input. A broadcast axis, or one of extent 1, counts as the slowest.
int64_t input_stride(const axis& each) {
  return each.extent > 1 && each.stride.input != 0 ? std::abs(each.stride.input) : highest<int64_t>;
}

class tiler {
 public:
  tiler(const job& call, const region& work, int threads)
      : call_(call),
        work_(work),
        threads_(threads),
        length_(std::max<int64_t>(work.length, 1)),
        capacity_(values_in(tuning::tile_bytes)),
        largest_capacity_(std::min(values_in(call.scratch_budget() / 2) / (threads * call.input.planes()),
                                   int64_t{1} << max_tile_length_bits)),
        // A tile that stays within the innermost kept axis can be read in place, so tiles do unless that
        // makes them too small.
        group_(work.kept_in_inputs.back().extent * length_ >= capacity_ / 8
                   ? work.kept_in_inputs.back().extent
                   : work.outputs) {}

  [[nodiscard]] tiling choose() const {
    const axis& outputs = work_.kept_in_inputs.back();
    const axis& values = work_.reduced.back();
    if (input_stride(outputs) < input_stride(values) && outputs.extent > tuning::few_columns)
      return column_tiles();
    const int64_t short_row = has_large_states() ? tuning::short_row_of_large_states : tuning::short_row;
    if (length_ <= short_row && group_ > tuning::few_columns) return short_rows();
    if (length_ > values.extent && values.extent <= tuning::short_run &&
        input_stride(values) < input_stride(outputs) && input_stride(outputs) <= values.extent &&
        outputs.extent >= call_.kernels.lanes)
      return short_runs();
    const axis* fastest = &*std::ranges::min_element(work_.reduced, {}, input_stride);
    // A very short axis fills little of a cache line. The next one in memory does better, if it is later in
    // the tree.
    if (fastest->extent <= tuning::few_columns && &values - fastest > 1 && input_stride(*fastest) == 1 &&
        input_stride(fastest[1]) == fastest->extent)
      ++fastest;
    if (input_stride(*fastest) < std::min(input_stride(values), input_stride(outputs)))
      return against_memory_order(fastest);
    return rows();
  }

 private:
  [[nodiscard]] int64_t values_in(int64_t bytes) const { return bytes >> log2_of(call_.value_bytes); }

  // The values in a tile whose rows lie along the axis `row`. A segment's tiles stay small, as its scratch is
  // fixed.
  [[nodiscard]] int64_t capacity_along(const axis& row, bool within_runs = false) const {
    const bool in_place =
        !call_.input.always_copies() && row.stride.input == 1 && (work_.reduced.size() == 1 || within_runs);
    const bool large =
        call_.kernels.keeps_up || work_.outputs * length_ >= values_in(tuning::large_input_bytes);
    return in_place && large && &work_ == &call_.whole ? large_capacity() : capacity_;
  }
  [[nodiscard]] int64_t large_capacity() const {
    return std::max(power_at_most(std::min(values_in(tuning::large_tile_bytes), largest_capacity_)),
                    capacity_);
  }
  [[nodiscard]] bool has_large_states() const {
    return call_.kernels.pack_bytes > call_.kernels.lanes * std::max(call_.value_bytes, 4);
  }

  // Whether tiles of this many outputs should end with the innermost reduced axis, so as to be read in place.
  [[nodiscard]] bool stays_within_runs(int64_t outputs) const {
    return call_.kernels.order != value_order::tree && work_.reduced.size() > 1 &&
           outputs * work_.reduced.back().extent >= capacity_ / 8;
  }

  [[nodiscard]] tiling column_tiles() const {
    const int64_t full_width = std::min(group_, values_in(tuning::column_tile_width_bytes));
    const bool within_runs = stays_within_runs(full_width);
    tiling tiles = tree_column_tiles(within_runs);
    if (call_.kernels.keeps_up) {
      const int64_t capacity = capacity_along(work_.kept_in_inputs.back(), within_runs);
      tiles = {direction::columns, full_width, std::min(power_at_most(capacity / full_width), length_),
               group_};
    }
    if (within_runs) tiles.boundary = work_.reduced.back().extent;
    return tiles;
  }

  [[nodiscard]] tiling tree_column_tiles(bool within_runs) const {
    const int64_t capacity = std::max(
        capacity_along(work_.kept_in_inputs.back(), within_runs) / (has_large_states() ? 2 : 1), capacity_);
    const bool few_rows = length_ <= tuning::min_column_tile_height;  // Results stay in L1.
    const int64_t width =
        std::min(group_, (few_rows ? capacity_ : capacity) / tuning::min_column_tile_height);
    // Rows a multiple of 1 KiB apart compete for a few sets of the first-level cache.
    const bool compete = input_stride(work_.reduced.back()) % values_in(1024) == 0;
    const int64_t tall =
        compete ? tuning::min_column_tile_height : std::min(capacity / width, tuning::max_column_tile_height);
    return {direction::columns, width, std::min(power_at_most(std::max(capacity_ / width, tall)), length_),
            group_};
  }

  // Short rows are transposed, and reduced as columns.
  [[nodiscard]] tiling short_rows() const {
    const int64_t width = std::min(
        group_, round_up<int64_t>(values_in(tuning::small_tile_bytes) / std::max<int64_t>(length_, 2),
                                  std::max(call_.kernels.lanes, 16)));
    return {direction::columns, width, length_, group_};
  }

  // The same, where each output has many short runs, and those of neighbouring outputs are adjacent.
  [[nodiscard]] tiling short_runs() const {
    const int64_t width = std::min(group_, capacity_ / tuning::max_column_tile_height);
    return {direction::columns, width, std::min(power_at_most(capacity_ / width), length_), group_};
  }

  // Where the values of different outputs alternate in memory, in runs of `run_length`, a tile takes enough
  // outputs to make its reads long and contiguous.
  [[nodiscard]] tiling rows() const {
    const axis& values = work_.reduced.back();
    if (values.stride.input == 1 && stays_within_runs(std::min(group_, tuning::max_tile_rows))) {
      const int64_t capacity = capacity_along(values, true);
      const int64_t length = std::min(capacity, values.extent);
      return {.orientation = direction::rows,
              .outputs = std::min({capacity / length, tuning::max_tile_rows, group_}),
              .length = length,
              .group = group_,
              .boundary = values.extent};
    }
    int64_t run_length = 1;
    for (const axis& each : work_.reduced)
      run_length *= input_stride(each) < input_stride(work_.kept_in_inputs.back()) ? each.extent : 1;
    if (run_length >= work_.length) return rows(capacity_along(work_.reduced.back()), 1);
    const int64_t together = std::min(
        {ceil_div(values_in(tuning::contiguous_read_bytes), run_length), group_, tuning::max_tile_rows});
    if (run_length > 1) return rows(large_capacity(), together);
    return rows(together <= tuning::few_columns ? values_in(tuning::small_tile_bytes) : capacity_, together);
  }

  [[nodiscard]] tiling rows(int64_t capacity, int64_t min_rows) const {
    const int64_t length = std::min(power_at_most(capacity / min_rows), length_);
    const int64_t count = std::min(in_whole_packs(capacity / length), tuning::max_tile_rows);
    return {direction::rows, std::min(count, group_), length, group_};
  }

  // As in the total of a transposed matrix: values that share a cache line are a whole `period` apart in the
  // tree.
  [[nodiscard]] tiling against_memory_order(const axis* fastest) const {
    int64_t period = 1;
    for (const axis* inner = fastest + 1; inner <= &work_.reduced.back(); ++inner) period *= inner->extent;
    tiling tiles{.orientation = direction::rows,
                 .outputs = 1,
                 .length = skewed_length(*fastest, period),
                 .group = 1,
                 .period = period,
                 .run_axes = static_cast<std::size_t>(fastest + 1 - work_.reduced.data())};
    tiles.skewed = tiles.length != 0;
    if (tiles.skewed) return tiles;

    const int64_t in_cache_line = cache_line_bytes / call_.element_bytes / input_stride(*fastest);
    const int64_t interleaved_runs =
        std::clamp<int64_t>(std::min(in_cache_line, values_in(2 * cache_line_bytes)), 1, fastest->extent);
    if (period < tuning::min_windowed_period || interleaved_runs == 1) {
      const int64_t wanted = std::min(4 * period * interleaved_runs, largest_capacity_);
      return rows(std::max(capacity_, wanted), 1);
    }
    tiles.length = tuning::interleaved_tile_length;
    tiles.windowed_runs = interleaved_runs;
    return tiles;
  }

  // The length of a skewed tile, or 0 if such tiles would not serve. They must span a vector of runs and one
  // more, and leave a tile for each thread.
  [[nodiscard]] int64_t skewed_length(const axis& runs, int64_t period) const {
    const reduction_kernels& kernels = call_.kernels;
    const bool contiguous = runs.stride.input == 1 && (call_.input.planes() == 1 || runs.stride.partner == 1);
    if (kernels.fold_skewed == nullptr || call_.input.always_copies() || !contiguous ||
        period < skewed_rows || runs.extent <= kernels.lanes ||
        runs.extent * period < tuning::min_skewed_length)
      return 0;
    const int64_t wanted =
        ceil_power(std::max(values_in(tuning::skewed_row_bytes) * period, tuning::min_skewed_length));
    const int64_t affordable =
        power_at_most(largest_capacity_ * call_.value_bytes / (kernels.pack_bytes / kernels.lanes)) *
        (skewed_rows / 2);
    const int64_t length = std::min(
        {wanted, affordable, threads_ == 1 ? wanted : ceil_power(work_.outputs * length_ / (2 * threads_))});
    return length / period >= std::min<int64_t>(runs.extent, 2 * kernels.lanes) ? std::min(length, length_)
                                                                                : 0;
  }

  const job& call_;
  const region& work_;
  int threads_;
  int64_t length_;
  int64_t capacity_;  // Values in a tile.
  int64_t largest_capacity_;
  int64_t group_;
};

}  // namespace

bool writes_in_bands(axis_span kept, int64_t length) {
  const auto output_stride = [](const axis& each) { return std::abs(each.stride.output); };
  return kept.size() > 1 && kept.back().extent >= tuning::min_banded_extent &&
         length <= tuning::max_banded_length &&
         std::ranges::min_element(kept, {}, output_stride) != kept.end() - 1;
}

tiling choose_tiling(const job& call, const region& work, int threads) {
  tiling tiles = tiler(call, work, threads).choose();
  if (&work != &call.whole || !writes_in_bands(work.kept, work.length)) return tiles;
  tiles.group = work.kept.back().extent;
  tiles.band = std::clamp(cache_line_bytes / size_of(call.options.result_type), 8, 32);
  const int64_t fitting = tuning::band_bytes / tiles.band / call.kernels.pack_bytes * call.kernels.lanes;
  tiles.outputs = std::min({tiles.outputs, tiles.group, fitting});
  return tiles;
}

}  // namespace warpfold::detail::cpu
