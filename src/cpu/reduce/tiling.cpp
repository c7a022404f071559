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
        length_(std::max<int64_t>(work.length, 1)),
        capacity_(values_in(tuning::tile_bytes)),
        largest_capacity_(std::min(values_in(call.scratch_budget() / 2) / (threads * call.input.planes()),
                                   int64_t{1} << max_tile_length_bits)),
        // A tile that stays within the innermost kept axis can be read in place, so tiles do unless that
        // makes them too small.
        group_(work.kept.back().extent * length_ >= capacity_ / 4 ? work.kept.back().extent : work.outputs) {}

  [[nodiscard]] tiling choose() const {
    const axis& outputs = work_.kept.back();
    const axis& values = work_.reduced.back();
    if (input_stride(outputs) < input_stride(values) && outputs.extent > tuning::few_columns)
      return column_tiles();
    const int64_t short_row = has_large_states() ? tuning::short_row_of_large_states : tuning::short_row;
    if (length_ <= short_row && group_ > tuning::few_columns) return short_rows();
    const axis* fastest = &*std::ranges::min_element(work_.reduced, {}, input_stride);
    if (input_stride(*fastest) < std::min(input_stride(values), input_stride(outputs)))
      return against_memory_order(fastest);
    return rows();
  }

 private:
  [[nodiscard]] int64_t values_in(int64_t bytes) const {
    return call_.value_bytes == 4 ? bytes / 4 : bytes / 8;
  }

  // The values in a tile whose rows lie along the axis `row`. A segment's tiles stay small, as its scratch is
  // fixed.
  [[nodiscard]] int64_t capacity_along(const axis& row) const {
    const bool in_place = !call_.input.always_copies() && row.stride.input == 1 && work_.reduced.size() == 1;
    const bool large =
        &work_ == &call_.whole && work_.outputs * length_ >= values_in(tuning::large_input_bytes);
    return in_place && large ? large_capacity() : capacity_;
  }
  [[nodiscard]] int64_t large_capacity() const {
    return std::max(power_at_most(std::min(values_in(tuning::large_tile_bytes), largest_capacity_)),
                    capacity_);
  }
  [[nodiscard]] bool has_large_states() const {
    return call_.kernels.pack_bytes > call_.kernels.lanes * call_.value_bytes;
  }

  [[nodiscard]] tiling column_tiles() const {
    const int64_t capacity =
        std::max(capacity_along(work_.kept.back()) / (has_large_states() ? 2 : 1), capacity_);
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
        group_, round_up<int64_t>(values_in(tuning::small_tile_bytes) / std::max<int64_t>(length_, 2), 16));
    return {direction::columns, width, length_, group_};
  }

  // Where the values of different outputs alternate in memory, in runs of `run_length`, a tile takes enough
  // outputs to make its reads long and contiguous.
  [[nodiscard]] tiling rows() const {
    int64_t run_length = 1;
    for (const axis& each : work_.reduced)
      run_length *= input_stride(each) < input_stride(work_.kept.back()) ? each.extent : 1;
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
    const int64_t interleaved_runs = std::clamp<int64_t>(
        cache_line_bytes / call_.element_bytes / input_stride(*fastest), 1, fastest->extent);
    if (period * interleaved_runs <= power_at_most(largest_capacity_))
      return rows(std::max(capacity_, std::min(4 * period * interleaved_runs, largest_capacity_)), 1);
    return {direction::rows, 1, std::min(tuning::interleaved_tile_length, length_), 1, period,
            interleaved_runs};
  }

  const job& call_;
  const region& work_;
  int64_t length_;
  int64_t capacity_;  // Values in a tile.
  int64_t largest_capacity_;
  int64_t group_;
};

}  // namespace

tiling choose_tiling(const job& call, const region& work, int threads) {
  return tiler(call, work, threads).choose();
}

}  // namespace warpfold::detail::cpu
