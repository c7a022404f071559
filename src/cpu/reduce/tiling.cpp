#include "cpu/reduce/tiling.hpp"

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <optional>
#include <ranges>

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

int64_t extent_of(axis_span axes) {
  int64_t product = 1;
  for (const axis& each : axes) product *= each.extent;
  return product;
}

// The number of outputs along the innermost kept axes that have smaller strides than the last reduced axis.
int64_t adjacent_outputs(const region& work) {
  int64_t count = 1;
  for (const axis& each : work.kept_in_inputs | std::views::reverse) {
    if (input_stride(each) >= input_stride(work.reduced.back())) break;
    count *= each.extent;
  }
  return count;
}

// Whether the innermost kept axis alone has too few columns, and the next ones supply more.
bool spans_short_axis(const region& work) {
  return work.kept_in_inputs.back().extent <= tuning::few_columns &&
         adjacent_outputs(work) > tuning::few_columns;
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
        // makes them too small or too narrow.
        group_(work.kept_in_inputs.back().extent * length_ >= capacity_ / 8 && !spans_short_axis(work)
                   ? work.kept_in_inputs.back().extent
                   : work.outputs) {}

  [[nodiscard]] tiling choose() const {
    const axis& outputs = work_.kept_in_inputs.back();
    const axis& values = work_.reduced.back();
    const axis* fastest = &*std::ranges::min_element(work_.reduced, {}, input_stride);
    // Columns would be gathered one by one if a tile could not span the reduced axis that lies between them.
    const bool columns_are_apart = input_stride(*fastest) < input_stride(outputs) &&
                                   fastest->extent > tuning::few_columns &&
                                   length_ > tuning::max_column_tile_height;
    if (adjacent_outputs(work_) > tuning::few_columns && !columns_are_apart) return column_tiles();
    if (length_ <= short_row() && group_ > tuning::few_columns) return short_rows();
    if (length_ > values.extent && values.extent <= tuning::short_run &&
        input_stride(values) < input_stride(outputs) && input_stride(outputs) <= values.extent &&
        outputs.extent >= call_.kernels.lanes)
      return short_runs();
    if (input_stride(*fastest) < std::min(input_stride(values), input_stride(outputs))) {
      tiling tiles = against_memory_order(fastest);
      tiles.against_memory_order = true;
      return tiles;
    }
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
    const reduction_kernels& kernels = (call_.plain_norm != nullptr ? *call_.plain_norm : call_).kernels;
    return kernels.pack_bytes > kernels.lanes * std::max(call_.value_bytes, 4);
  }

  [[nodiscard]] int64_t short_row() const {
    const reduction_kernels& kernels = call_.kernels;
    const int64_t length = has_large_states() ? tuning::short_row_of_large_states : tuning::short_row;
    const bool ends_cheaply = kernels.keeps_up && kernels.order != value_order::sequence;
    return ends_cheaply ? std::min(length, tuning::vectors_in_long_row * kernels.lanes - 1) : length;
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
    // Rows that stop early would otherwise cost little but the overhead of their tiles.
    if (call_.kernels.are_final != nullptr && length_ >= capacity_ && length_ <= capacity_along(values) &&
        capacity_along(values) > capacity_) {
      const int64_t per_task =
          ceil_div(work_.outputs, threads_ == 1 ? 1 : threads_ * tuning::tasks_per_thread);
      return {.orientation = direction::rows,
              .outputs = std::min({per_task, tuning::max_tile_rows, group_}),
              .length = length_,
              .group = group_,
              .needs_buffer = false};
    }
    int64_t run_length = 1;
    for (const axis& each : work_.reduced)
      run_length *= input_stride(each) < input_stride(work_.kept_in_inputs.back()) ? each.extent : 1;
    if (run_length >= work_.length) return rows(capacity_along(work_.reduced.back()), 1);
    const int64_t together = std::min(
        {ceil_div(values_in(tuning::contiguous_read_bytes), run_length), group_, tuning::max_tile_rows});
    if (run_length > 1) return rows(large_capacity(), together);
    if (together > tuning::few_columns) return rows(capacity_, together);
    const bool folds_quickly = call_.kernels.keeps_up && call_.kernels.order == value_order::tree;
    return rows(values_in(folds_quickly ? tuning::small_sum_tile_bytes : tuning::small_tile_bytes), together);
  }

  [[nodiscard]] tiling rows(int64_t capacity, int64_t min_rows) const {
    const int64_t length = std::min(power_at_most(capacity / min_rows), length_);
    const int64_t count = std::min(in_whole_packs(capacity / length), tuning::max_tile_rows);
    return {direction::rows, std::min(count, group_), length, group_};
  }

  // Runs of `period` values, which the first `axes` reduced axes number. Blocks of `together` of them lie
  // interleaved in memory.
  struct interleaving {
    std::size_t axes;
    int64_t period;
    int64_t together;
  };

  [[nodiscard]] interleaving runs_of(const axis* fastest) const {
    const auto axes = static_cast<std::size_t>(fastest + 1 - work_.reduced.data());
    return {axes, extent_of(work_.reduced.subspan(axes)), fastest->extent};
  }

  // Takes in the axes that continue the fastest in memory, until a block has `wanted` runs.
  [[nodiscard]] interleaving joined_runs(const axis* fastest, int64_t wanted, int64_t min_period) const {
    interleaving runs = runs_of(fastest);
    const auto continues = [&](const axis& each) {
      return each.extent > 1 && each.stride.input == runs.together &&
             (call_.input.planes() == 1 || each.stride.partner == each.stride.input);
    };
    while (fastest->stride.input == 1 && runs.together < wanted) {
      const auto next = std::ranges::find_if(work_.reduced, continues);
      if (next == work_.reduced.end()) break;
      const interleaving wider = runs_of(std::max(&*next, &work_.reduced[runs.axes - 1]));
      if (wider.period < min_period) break;
      runs = {wider.axes, wider.period, runs.together * next->extent};
    }
    return runs;
  }

  [[nodiscard]] static tiling tiles_of(const interleaving& runs, int64_t length) {
    return {.orientation = direction::rows,
            .outputs = 1,
            .length = length,
            .group = 1,
            .period = runs.period,
            .run_axes = runs.axes};
  }

  // As in the total of a transposed matrix: values that share a cache line are a whole period apart in the
  // tree.
  [[nodiscard]] tiling against_memory_order(const axis* fastest) const {
    if (const std::optional<tiling> tiles = permuted_tiles(fastest)) return *tiles;
    interleaving runs = runs_of(fastest);
    if (const int64_t length = skewed_length(*fastest, runs.period); length != 0) {
      tiling tiles = tiles_of(runs, length);
      tiles.skewed = true;
      return tiles;
    }

    const int64_t in_cache_line =
        std::min<int64_t>(cache_line_bytes / call_.element_bytes, values_in(2 * cache_line_bytes));
    runs = joined_runs(fastest, in_cache_line, tuning::min_windowed_period);
    // A very short axis fills little of a cache line. The next one in memory does better, if it is later in
    // the tree.
    if (runs.together <= tuning::few_columns && &work_.reduced.back() - fastest > 1 &&
        input_stride(*fastest) == 1 && input_stride(fastest[1]) == fastest->extent)
      runs = runs_of(++fastest);
    const int64_t sharing = cache_line_bytes / call_.element_bytes / input_stride(*fastest);
    const int64_t interleaved_runs = std::clamp<int64_t>(std::min(sharing, in_cache_line), 1, runs.together);
    if (runs.period < tuning::min_windowed_period || interleaved_runs == 1) {
      const int64_t wanted = std::min(4 * runs.period * interleaved_runs, largest_capacity_);
      return rows(std::max(capacity_, wanted), 1);
    }
    tiling tiles = tiles_of(runs, tuning::interleaved_tile_length);
    tiles.windowed_runs = interleaved_runs;
    return tiles;
  }

  // Skewed tiles whose runs come from several axes, where the fastest is short. Such a tile is a whole
  // output, so there must be enough outputs for the threads.
  [[nodiscard]] std::optional<tiling> permuted_tiles(const axis* fastest) const {
    if (!can_skew(*fastest) || length_ < tuning::min_skewed_length || work_.outputs < 2 * threads_ - 1)
      return std::nullopt;
    const int64_t min_period = fastest->extent <= call_.kernels.lanes
                                   ? skewed_rows
                                   : tuning::joined_values_per_byte * fastest->extent * call_.value_bytes;
    const interleaving runs = joined_runs(fastest, values_in(tuning::joined_skewed_row_bytes), min_period);
    // In the order of memory, no other axis of the runs may come among those of a block.
    int64_t inner = 1;
    for (const axis& each : work_.reduced.first(runs.axes))
      inner *= input_stride(each) < runs.together ? each.extent : 1;
    const int64_t states = length_ / skewed_rows + length_ / runs.period * skewed_levels;
    if (runs.together == fastest->extent || runs.together < call_.kernels.lanes || inner != runs.together ||
        states > affordable_states())
      return std::nullopt;
    tiling tiles = tiles_of(runs, length_);
    tiles.skewed = true;
    tiles.permuted_runs = runs.together;
    return tiles;
  }

  [[nodiscard]] bool can_skew(const axis& runs) const {
    return call_.kernels.fold_skewed != nullptr && !call_.input.always_copies() && runs.stride.input == 1 &&
           (call_.input.planes() == 1 || runs.stride.partner == 1);
  }

  [[nodiscard]] int64_t affordable_states() const {
    return largest_capacity_ * call_.value_bytes / (call_.kernels.pack_bytes / call_.kernels.lanes);
  }

  // The length of a skewed tile, or 0 if such tiles would not serve. They must span a vector of runs and one
  // more, and leave a tile for each thread.
  [[nodiscard]] int64_t skewed_length(const axis& runs, int64_t period) const {
    const reduction_kernels& kernels = call_.kernels;
    if (!can_skew(runs) || period < skewed_rows || runs.extent <= kernels.lanes ||
        runs.extent * period < tuning::min_skewed_length)
      return 0;
    const int64_t wanted = ceil_power(std::max(tuning::skewed_runs * period, tuning::min_skewed_length));
    const int64_t affordable = power_at_most(affordable_states()) * (skewed_rows / 2);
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

// A group is the axes that continue the innermost in the input, short of the output's fastest.
std::size_t banded_axes(axis_span kept, int64_t length, int element_bytes) {
  if (kept.size() <= 1 || length > tuning::max_banded_length) return 0;
  const auto output_stride = [](const axis& each) { return std::abs(each.stride.output); };
  const axis& fastest = *std::ranges::min_element(kept, {}, output_stride);
  int64_t group = 1;
  const auto continues = [&](const axis& each) {
    return each.stride.input == group * kept.back().stride.input;
  };
  std::size_t axes = 0;
  for (const axis* next = &kept.back();
       next != &fastest && group < tuning::max_joined_group && continues(*next); --next, ++axes)
    group *= next->extent;
  // Where the output's fastest axis continues a short group, one tile of columns spans enough of it.
  const bool in_one_tile =
      continues(fastest) && kept.back().stride.input == 1 && group * element_bytes < tuning::min_banded_bytes;
  return group >= tuning::min_banded_extent && !in_one_tile ? axes : 0;
}

tiling choose_tiling(const job& call, const region& work, int threads) {
  tiling tiles = tiler(call, work, threads).choose();
  if (&work == &call.whole) tiles.group_axes = banded_axes(work.kept, work.length, call.element_bytes);
  if (tiles.group_axes == 0) return tiles;
  tiles.group = extent_of(work.kept.last(tiles.group_axes));
  tiles.band = std::clamp(cache_line_bytes / size_of(call.options.result_type), 8, 32);
  const int64_t fitting = tuning::band_bytes / tiles.band / call.kernels.pack_bytes * call.kernels.lanes;
  tiles.outputs = std::min({tiles.outputs, tiles.group, fitting});
  return tiles;
}

}  // namespace warpfold::detail::cpu
