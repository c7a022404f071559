// One warp folds one tile of a contiguous row: about 4 KiB, all requested before the first is used.
#pragma once

#include <cstdint>

#include "warpfold/device/packs.cuh"
#include "warpfold/warp/reduce.cuh"

namespace warpfold::detail {

// A Full tile has `size` values and, unless it starts on a `load_unit`, one of those after them. It is spared
// every check below.
template <class Source, class Op, bool Full>
class warp_tile {
  using stored = typename Source::elements_type::stored;
  using state = state_of<Op>;

  // Each pack costs a combine or a shuffle of the state, so a large state gets larger packs.
  static constexpr int pack_bytes = sizeof(state) > 8 ? 32 : 16;
  static constexpr int pack = 16 % sizeof(stored) == 0 ? pack_bytes / sizeof(stored) : 1;
  static constexpr int loads =
      clamp<int>(floor_power((Source::is_paired ? 64 : 128) / (pack * sizeof(stored))), 1, 8);

 public:
  static constexpr int size = loads * warp_size * pack;
  static constexpr int load_unit =
      pack * sizeof(stored) == 32 && 16 % sizeof(stored) == 0 ? 16 : 4;  // Bytes.

  // The tree over `count` values from `x`, and from `y` if they are paired, in lane 0. The first has logical
  // index `first`.
  WARPFOLD_DEVICE static state fold(const Source& from, const Op& op, const stored* x, const stored* y,
                                    int count, std::int64_t first) {
    warp_tile tile(from, op, Full ? size : count, first);
    if (tile.whole_ > 0) {
      tile.load(tile.x_, x);
      if constexpr (Source::is_paired) tile.load(tile.y_, y);
    }

    // Values that do not fill a last pack are spread one to a lane, and their total stands in for that pack.
    if (const int rest = Full ? 0 : count % pack; rest > 0) {
      const int index = count - rest + lesser(tile.lane_, rest - 1);
      const state own =
          lift(op, tile.decode(x[index], Source::is_paired ? y[index] : x[index]), first + index);
      tile.ragged_ = shuffle(reduce_to_first_lane<pack>(op, own, rest, whole_warp), 0);
    }
    if (tile.whole_ == 0) return tile.ragged_;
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
        whole_(count / pack),
        packs_(ceil_div(count, +pack)),
        ragged_(op.identity()) {}

  [[nodiscard]] WARPFOLD_DEVICE bool exists(int index) const { return Full || index < packs_; }

  // A lane past the last full pack takes that one again, which is cheaper than a branch.
  [[nodiscard]] WARPFOLD_DEVICE int own_pack(int load) const {
    return Full ? load * warp_size + lane_ : lesser(load * warp_size + lane_, whole_ - 1);
  }

  WARPFOLD_DEVICE void load(raw_pack<stored, pack> (&packs)[loads], const stored* values) const {
    load_packs<!Full>(packs, values, [&](int index) {
      const stored* const own =
          Full ? values + lane_ * pack + index * warp_size * pack : values + own_pack(index) * pack;
      return reinterpret_cast<const unsigned char*>(own);
    });
  }

  template <class T>
  [[nodiscard]] WARPFOLD_DEVICE auto decode(const T& x, const T& y) const {
    const auto& transform = from_.elements.transform;
    if constexpr (Source::is_paired) {
      return value_pair<decltype(transform(x))>{transform(x), transform(y)};
    } else {
      return transform(x);
    }
  }

  [[nodiscard]] WARPFOLD_DEVICE state fold_pack(int load) const {
    const auto x = as_numbers(x_[load]);
    const auto y = as_numbers((Source::is_paired ? y_ : x_)[load]);
    items<decltype(decode(x[0], y[0])), pack> values;
    WARPFOLD_UNROLL
    for (int j = 0; j < pack; ++j) values.item[j] = decode(x[j], y[j]);
    const state total = fold_values<pack>(op_, values.item, first_ + own_pack(load) * pack);
    return pick(Full || load * warp_size + lane_ < whole_, total, ragged_);
  }

  // `total` and its right sibling, which starts at pack `right_start` if there is one.
  [[nodiscard]] WARPFOLD_DEVICE state join(const state& total, const state& right, int right_start) const {
    if constexpr (Full) return combine_equals(op_, total, right);
    if (!exists(right_start)) return total;
    return op_.combine(total, right);
  }

  [[nodiscard]] WARPFOLD_DEVICE state fold_in_any_order() const {
    state total = fold_pack(0);
    WARPFOLD_UNROLL
    for (int load = 1; load < loads; ++load) {
      if (exists(load * warp_size + lane_)) total = op_.combine(total, fold_pack(load));
    }
    WARPFOLD_UNROLL
    for (int step = 1; step < warp_size; step *= 2)
      total = join(total, shuffle_down(total, step), lane_ + step);
    return total;
  }

  // Reducing each load across the warp would take five shuffles a load. Instead two lanes trade: of two
  // loads, one lane takes over the first for both of them, and the other the second. Each level so halves the
  // states that a lane holds. After it a lane has the total of its aligned group of Loads lanes, for load
  // First + lane % Loads.
  template <int Loads, int First>
  [[nodiscard]] WARPFOLD_DEVICE state trade() const {
    if constexpr (Loads == 1) {
      return fold_pack(First);
    } else {
      constexpr int half = Loads / 2;
      const state lower = trade<half, First>();
      state upper = lower;
      if (exists((First + half) * warp_size)) upper = trade<half, First + half>();
      const bool takes_upper = (lane_ & half) != 0;
      const state received = shuffle(pick(takes_upper, lower, upper), lane_ ^ half);
      return join(pick(takes_upper, received, lower), pick(takes_upper, upper, received),
                  (First + lane_ % Loads) * warp_size + (lane_ & -Loads) + half);
    }
  }

  [[nodiscard]] WARPFOLD_DEVICE state fold_in_order() const {
    state total = trade<loads, 0>();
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
  int whole_;  // Full packs.
  int packs_;  // With the ragged one.
  state ragged_;
  raw_pack<stored, pack> x_[loads];
  raw_pack<stored, pack> y_[loads];
};

}  // namespace warpfold::detail
