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

// Whole packs of rows leave no lane idle when they become columns.
int64_t in_whole_packs(int64_t rows) { return rows > 16 ? rows & -16 : rows; }

// How far one step moves through the input. An axis that does not move counts as the slowest.
int64_t pace(const axis& each) {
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
        // Tiles within the innermost kept axis can be read in place, unless that leaves them too little to
        // do.
        group_(work.kept.back().extent * length_ >= capacity_ / 4 ? work.kept.back().extent : work.outputs) {}

  [[nodiscard]] tiling choose() const {
    const axis& outputs = work_.kept.back();
    const axis& values = work_.reduced.back();
    if (pace(outputs) < pace(values) && outputs.extent > tuning::few_columns) return strips();
    const int64_t short_row = has_large_states() ? tuning::short_row_of_large_states : tuning::short_row;
    if (length_ <= short_row && group_ > tuning::few_columns) return short_rows();
    const axis* fastest = &*std::ranges::min_element(work_.reduced, {}, pace);
    if (pace(*fastest) < std::min(pace(values), pace(outputs))) return against_memory_order(fastest);
    return rows();
  }

 private:
  [[nodiscard]] int64_t values_in(int64_t bytes) const {
    return call_.value_bytes == 4 ? bytes / 4 : bytes / 8;
  }

  // The capacity of tiles whose lines run along `line`. Those of a segment stay small, as its scratch is
  // fixed.
  [[nodiscard]] int64_t capacity_along(const axis& line) const {
    const bool in_place = !call_.input.always_copies() && line.stride.input == 1 && work_.reduced.size() == 1;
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

  [[nodiscard]] tiling strips() const {
    const int64_t capacity =
        std::max(capacity_along(work_.kept.back()) / (has_large_states() ? 2 : 1), capacity_);
    const bool few_lines =
        length_ <= tuning::least_strip_height;  // Their results should stay in the first cache.
    const int64_t width = std::min(group_, (few_lines ? capacity_ : capacity) / tuning::least_strip_height);
    // Lines a multiple of 1 KiB apart compete for a few sets of the first-level cache.
    const bool compete = pace(work_.reduced.back()) % values_in(1024) == 0;
    const int64_t tall =
        compete ? tuning::least_strip_height : std::min(capacity / width, tuning::tall_strip_height);
    return {direction::columns, width, std::min(power_at_most(std::max(capacity_ / width, tall)), length_),
            group_};
  }

  // Transposed into columns.
  [[nodiscard]] tiling short_rows() const {
    const int64_t width = std::min(
        group_, round_up<int64_t>(values_in(tuning::small_tile_bytes) / std::max<int64_t>(length_, 2), 16));
    return {direction::columns, width, length_, group_};
  }

  // Where rows take turns in memory, a tile takes enough of them to read long stretches.
  [[nodiscard]] tiling rows() const {
    int64_t turn = 1;
    for (const axis& each : work_.reduced) turn *= pace(each) < pace(work_.kept.back()) ? each.extent : 1;
    if (turn >= work_.length) return rows(capacity_along(work_.reduced.back()), 1);
    const int64_t together =
        std::min({ceil_div(values_in(tuning::stretch_bytes), turn), group_, tuning::most_rows});
    if (turn > 1) return rows(large_capacity(), together);
    return rows(together <= tuning::few_columns ? values_in(tuning::small_tile_bytes) : capacity_, together);
  }

  [[nodiscard]] tiling rows(int64_t capacity, int64_t least_rows) const {
    const int64_t length = std::min(power_at_most(capacity / least_rows), length_);
    const int64_t count = std::min(in_whole_packs(capacity / length), tuning::most_rows);
    return {direction::rows, std::min(count, group_), length, group_};
  }

  // As in the total of a transposed matrix: values that share a cache line are a whole `period` apart in the
  // tree.
  [[nodiscard]] tiling against_memory_order(const axis* fastest) const {
    int64_t period = 1;
    for (const axis* inner = fastest + 1; inner <= &work_.reduced.back(); ++inner) period *= inner->extent;
    const int64_t sharing =
        std::clamp<int64_t>(cache_line_bytes / call_.element_bytes / pace(*fastest), 1, fastest->extent);
    if (period * sharing <= power_at_most(largest_capacity_))
      return rows(std::max(capacity_, std::min(4 * period * sharing, largest_capacity_)), 1);
    return {direction::rows, 1, std::min(tuning::woven_length, length_), 1, period, sharing};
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
