// One warp folds one tile of a contiguous row. It requests all of the tile's 4 KiB before it uses any.
#pragma once

#include <cstdint>

#include "warpfold/device/load/positions.cuh"
#include "warpfold/device/load/source.cuh"
#include "warpfold/device/load/vectors.cuh"
#include "warpfold/device/plan/reduce/rows.hpp"
#include "warpfold/warp/reduce.cuh"

namespace warpfold::detail {

// A Full tile has `size` values, and is spared every check below. If it is misaligned, its loads go a little
// past its end, so the planner's margin of values must follow it.
template <class Source, class Op, bool Full>
class warp_tile {
  using stored = typename Source::elements_type::stored;
  using state = state_of<Op>;
  static constexpr warp_tile_shape shape =
      warp_tile_shape_for(sizeof(stored), sizeof(state), Source::is_paired);
  static constexpr int vector = shape.vector;
  static constexpr int loads = shape.loads;

 public:
  static constexpr int size = shape.size();

  // The tree over `count` values from `x`, and from `y` if they are paired, in lane 0. The first value has
  // the logical index `first`.
  WARPFOLD_DEVICE static state fold(const Source& from, const Op& op, const stored* x, const stored* y,
                                    int count, std::int64_t first) {
    warp_tile tile(from, op, Full ? size : count, first);
    if (tile.full_vectors_ > 0) {
      tile.load(tile.x_, x);
      if constexpr (Source::is_paired) tile.load(tile.y_, y);
    }

    // The values after the last full vector are taken one to a lane, and their total stands in for a vector.
    if (const int rest = Full ? 0 : count % vector; rest > 0) {
      const int index = count - rest + lesser(tile.lane_, rest - 1);
      const state own = lift(op, tile.value_at(x, y, index), first + index);
      tile.remainder_ = shuffle(reduce_to_first_lane<vector>(op, own, rest, whole_warp), 0);
    }
    if (tile.full_vectors_ == 0) return tile.remainder_;
    if constexpr (order_free<Op>) {
      return tile.fold_in_any_order();
    } else {
      return tile.fold_in_order();
    }
  }

 private:
  WARPFOLD_DEVICE warp_tile(const Source& from, const Op& op, int count, std::int64_t first)
      : from_(from),
        op_(op),
        first_(first),
        lane_(lane_index()),
        full_vectors_(count / vector),
        vectors_(ceil_div(count, +vector)),
        remainder_(op.identity()) {}

  [[nodiscard]] WARPFOLD_DEVICE bool exists(int index) const { return Full || index < vectors_; }

  // A lane past the last full vector takes that one again, which is cheaper than a branch.
  [[nodiscard]] WARPFOLD_DEVICE int own_vector(int load) const {
    return Full ? load * warp_size + lane_ : lesser(load * warp_size + lane_, full_vectors_ - 1);
  }

  WARPFOLD_DEVICE void load(raw_vector<stored, vector> (&vectors)[loads], const stored* values) const {
    if constexpr (reads_positions<Source>) {
      const std::int64_t first = position_elements::at(values);
      WARPFOLD_UNROLL
      for (int i = 0; i < loads * vector; ++i)
        vectors[i / vector].set(i % vector, first + own_vector(i / vector) * vector + i % vector);
    } else {
      load_vectors<!Full>(vectors, values, [&](int index) {
        const stored* const own =
            Full ? values + lane_ * vector + index * warp_size * vector : values + own_vector(index) * vector;
        return reinterpret_cast<const unsigned char*>(own);
      });
    }
  }

  WARPFOLD_DEVICE auto value_at(const stored* x, [[maybe_unused]] const stored* y, int index) const {
    if constexpr (reads_positions<Source>) {
      return position_elements::at(x + index);
    } else {
      return decode(x[index], Source::is_paired ? y[index] : x[index]);
    }
  }

  template <class T>
  WARPFOLD_DEVICE auto decode(const T& x, const T& y) const {
    const auto& transform = from_.elements.transform;
    if constexpr (Source::is_paired) {
      return value_pair<decltype(transform(x))>{transform(x), transform(y)};
    } else {
      return transform(x);
    }
  }

  [[nodiscard]] WARPFOLD_DEVICE state fold_vector(int load) const {
    const auto x = as_numbers(x_[load]);
    const auto y = as_numbers((Source::is_paired ? y_ : x_)[load]);
    items<decltype(decode(x[0], y[0])), vector> values;
    WARPFOLD_UNROLL
    for (int j = 0; j < vector; ++j) values.item[j] = decode(x[j], y[j]);
    const state total = fold_values<vector>(op_, values.item, first_ + own_vector(load) * vector);
    return pick(Full || load * warp_size + lane_ < full_vectors_, total, remainder_);
  }

  // `total` and its right sibling, which starts at vector `right_start` if that exists.
  [[nodiscard]] WARPFOLD_DEVICE state join(const state& total, const state& right, int right_start) const {
    if constexpr (Full) return combine_equals(op_, total, right);
    if (!exists(right_start)) return total;
    return op_.combine(total, right);
  }

  [[nodiscard]] WARPFOLD_DEVICE state fold_in_any_order() const {
    state total = fold_vector(0);
    WARPFOLD_UNROLL
    for (int load = 1; load < loads; ++load) {
      if (exists(load * warp_size + lane_)) total = op_.combine(total, fold_vector(load));
    }
    WARPFOLD_UNROLL
    for (int step = 1; step < warp_size; step *= 2)
      total = join(total, shuffle_down(total, step), lane_ + step);
    return total;
  }

  [[nodiscard]] WARPFOLD_DEVICE state fold_in_order() const {
    state total = reduce_loads<loads>(
        lane_, [&](int load) { return fold_vector(load); }, [&](int index) { return exists(index); },
        [&](const state& left, const state& right, int start) { return join(left, right, start); });
    WARPFOLD_UNROLL
    for (int step = loads; step < warp_size; step *= 2) {
      total = join(total, shuffle_down(total, step), lane_ % loads * warp_size + (lane_ & -loads) + step);
    }
    // Lane i now holds the total of load i.
    WARPFOLD_UNROLL
    for (int step = 1; step < loads; step *= 2)
      total = join(total, shuffle_down(total, step), (lane_ + step) * warp_size);
    return total;
  }

  const Source& from_;
  const Op& op_;
  std::int64_t first_;
  int lane_;
  int full_vectors_;
  int vectors_;  // With the remainder, if there is one.
  state remainder_;
  raw_vector<stored, vector> x_[loads];
  raw_vector<stored, vector> y_[loads];
};

}  // namespace warpfold::detail
