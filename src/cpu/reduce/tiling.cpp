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

// The number of values along the reduced axes that have smaller strides than the innermost kept axis.
int64_t values_between_outputs(const region& work) {
  int64_t count = 1;
  for (const axis& each : work.reduced)
    count *= input_stride(each) < input_stride(work.kept_in_inputs.back()) ? each.extent : 1;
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
    if (adjacent_outputs(work_) > tuning::few_columns) {
      if (values_between_outputs(work_) <= tuning::few_columns) return column_tiles();
      // Columns would be gathered one by one if a tile did not span the reduced axes that lie between them.
      if (length_ <= tuning::max_column_tile_height) return short_rows(tuning::tile_bytes);
    }
    if (length_ <= short_row() && group_ > tuning::few_columns) return short_rows(tuning::small_tile_bytes);
    if (length_ > values.extent && values.extent <= tuning::short_run &&
        input_stride(values) < input_stride(outputs) && input_stride(outputs) <= values.extent &&
        outputs.extent >= call_.kernels.lanes)
      return short_runs();
    if (input_stride(*fastest) < std::min(input_stride(values), input_stride(outputs)) ||
        reads_short_pieces()) {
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
  [[nodiscard]] tiling short_rows(int64_t bytes) const {
    const int64_t width = std::min(group_, round_up<int64_t>(values_in(bytes) / std::max<int64_t>(length_, 2),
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
    const int64_t run_length = values_between_outputs(work_);
    if (run_length >= work_.length) return rows(capacity_along(work_.reduced.back()), 1);
    const int64_t together = std::min(
        {ceil_div(values_in(tuning::contiguous_read_bytes), run_length), group_, tuning::max_tile_rows});
    if (run_length > 1) {
      // A tile is read in place if none of its subtrees crosses the end of a run.
      const int64_t subtree = values.extent & -values.extent;
      const bool in_place = values.stride.input == 1 && !call_.input.always_copies() &&
                            subtree >= values_in(tuning::min_subtree_in_place_bytes);
      return rows(large_capacity(), in_place ? std::max(together, large_capacity() / subtree) : together);
    }
    if (together > tuning::few_columns) return rows(capacity_, together);
    const bool folds_quickly = call_.kernels.keeps_up && call_.kernels.order == value_order::tree;
    return rows(values_in(folds_quickly ? tuning::small_sum_tile_bytes : tuning::small_tile_bytes), together);
  }

  [[nodiscard]] tiling rows(int64_t capacity, int64_t min_rows) const {
    const int64_t length = std::min(power_at_most(capacity / min_rows), length_);
    const int64_t count = std::min(in_whole_packs(capacity / length), tuning::max_tile_rows);
    return {direction::rows, std::min(count, group_), length, group_};
  }

  // Whether a reduced axis lies close in memory, but comes before a slower one in the tree.
  [[nodiscard]] bool reads_short_pieces() const {
    if (call_.kernels.order != value_order::tree) return false;
    int64_t slowest = 0;
    for (const axis& each : work_.reduced | std::views::reverse) {
      if (input_stride(each) < std::min(slowest, tuning::short_piece_bytes / call_.element_bytes))
        return true;
      slowest = std::max(slowest, std::abs(each.stride.input));
    }
    return false;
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
    const interleaving runs = runs_of(fastest);
    const int64_t length = skewed_length(*fastest, runs.period);
    if (length == 0) return transposed_tiles();
    tiling tiles = tiles_of(runs, length);
    tiles.skewed = true;
    return tiles;
  }

  // Tiles that are copied into the order of the tree. They read the longest pieces of memory with which they
  // fit the cache, and divide an output into as few runs as they can. Pieces of a cache line may take larger
  // tiles. Shorter pieces are tried only if the scratch cannot hold those.
  [[nodiscard]] tiling transposed_tiles() const {
    const int64_t capacity =
        std::max(std::min(values_in(tuning::permuted_tile_bytes) / call_.input.planes(), largest_capacity_),
                 capacity_);
    const int64_t shortest =
        std::min<int64_t>(cache_line_bytes / call_.element_bytes, values_in(2 * cache_line_bytes));
    const int64_t chunk = windowed_chunk();
    const int64_t min_period =
        std::max(values_in(tuning::min_windowed_run_bytes),
                 tuning::min_chunks_in_run * std::min(chunk, tuning::max_windowed_chunk_length));
    for (int64_t piece = tuning::piece_bytes / call_.element_bytes;; piece /= 2) {
      const tile_span whole = span_of(piece, 0);
      tiling tiles = whole_runs(whole);
      if (tiles.outputs * tiles.length <= capacity) return tiles;
      bool spans_piece = tiles.length >= std::min(whole.length, length_) / 2;
      for (std::size_t axes = 1; extent_of(work_.reduced.subspan(axes)) >= min_period; ++axes) {
        const tile_span span = span_of(piece, axes);
        // Without a window, only neighbouring runs can share what they read.
        if (chunk > tuning::max_windowed_chunk_length && span.length > 1) continue;
        tiles = windows(span, axes, chunk);
        if (span.runs * std::max(span.length, tuning::chunks_in_window * chunk) <= capacity) return tiles;
        spans_piece = true;
      }
      if (piece <= shortest && spans_piece) return tiles;
    }
  }

  struct tile_span {
    int64_t runs;
    int64_t length;  // Of each run.
  };

  // What a tile must span to read `piece` neighbouring elements of memory, if the outputs and the first
  // `axes` reduced axes number its runs. The length is doubled, since a tile may start anywhere among the
  // axes.
  [[nodiscard]] tile_span span_of(int64_t piece, std::size_t axes) const {
    const auto in_piece = [&](const axis& each) {
      return input_stride(each) < piece ? std::min(each.extent, ceil_div(piece, input_stride(each))) : 1;
    };
    tile_span span{1, 1};
    for (const axis_span numbering : {work_.kept_in_inputs, work_.reduced.first(axes)}) {
      for (const axis& each : numbering) span.runs = std::min(span.runs * in_piece(each), 2 * piece);
    }
    int64_t step = 1;
    for (const axis& each : work_.reduced.subspan(axes) | std::views::reverse) {
      if (in_piece(each) > 1) span.length = 2 * in_piece(each) * step;
      step *= each.extent;
    }
    return span;
  }

  // Here each run is an output.
  [[nodiscard]] tiling whole_runs(const tile_span& span) const {
    const int64_t outputs = std::min({span.runs, group_, tuning::max_tile_rows});
    const int64_t wanted = outputs * ceil_power(std::min(span.length, length_));
    return rows(std::max(std::min(wanted, largest_capacity_), capacity_), outputs);
  }

  // The chunks' partials must take little memory, and little time to merge.
  [[nodiscard]] int64_t windowed_chunk() const {
    const int64_t bytes = call_.kernels.bytes_for(1);
    return ceil_power(std::max({ceil_div(length_, affordable_chunks(call_, work_, work_.outputs * bytes)),
                                tuning::chunk_to_partial_ratio * bytes / call_.element_bytes,
                                tuning::interleaved_tile_length}));
  }

  // Very long chunks have no window, and are each read by themselves.
  [[nodiscard]] tiling windows(const tile_span& span, std::size_t axes, int64_t chunk) const {
    tiling tiles = tiles_of(runs_of(&work_.reduced[axes - 1]), tuning::interleaved_tile_length);
    tiles.chunk = chunk;
    tiles.windowed_runs = span.runs;
    if (chunk > tuning::max_windowed_chunk_length) return tiles;
    tiles.window =
        std::max({tuning::chunks_in_window * chunk, std::min(span.length, largest_capacity_ / span.runs),
                  power_at_most(values_in(tuning::large_tile_bytes) / span.runs)});
    // At least one thread's window must fit the scratch.
    tiles.windowed_runs = std::clamp<int64_t>(largest_capacity_ * threads_ / tiles.window, 1, span.runs);
    return tiles;
  }

  // Skewed tiles whose runs come from several axes, where the fastest is short. Such a tile is a whole
  // output, so there must be enough outputs for the threads.
  [[nodiscard]] std::optional<tiling> permuted_tiles(const axis* fastest) const {
    if (!can_skew(*fastest) || length_ < tuning::min_skewed_length || work_.outputs < 2 * threads_ - 1)
      return std::nullopt;
    const int64_t min_period = fastest->extent < 2 * call_.kernels.lanes
                                   ? tuning::min_joined_period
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

int64_t affordable_chunks(const job& call, const region& work, int64_t bytes) {
  return std::max<int64_t>(partials_budget_for(work.outputs * work.length * call.element_bytes) / bytes, 1);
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
