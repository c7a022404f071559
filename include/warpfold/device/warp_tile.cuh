// One warp folds one tile of a contiguous row: about 4 KiB, all requested before the first is used.
#pragma once

#include <cstdint>

#include "warpfold/device/packs.cuh"
#include "warpfold/warp/reduce.cuh"

namespace warpfold::detail {

template <class Source, class Op>
class warp_tile {
  using stored = typename Source::elements_type::stored;
  using state = state_of<Op>;

  // Each pack costs a shuffle of the state, so a large state gets larger packs.
  static constexpr int pack_bytes = sizeof(state) > 8 && !order_free<Op> && sizeof(stored) > 1 ? 32 : 16;
  static constexpr int pack = 16 % sizeof(stored) == 0 ? pack_bytes / sizeof(stored) : 1;
  static constexpr int loads =
      clamp<int>(floor_power((Source::is_paired ? 64 : 128) / (pack * sizeof(stored))), 1, 8);

 public:
  static constexpr int size = loads * warp_size * pack;

  // The tree over up to `size` values from offsets `at`, in lane 0. The first has logical index `first`.
  WARPFOLD_DEVICE static state fold(const Source& from, const Op& op, const offset_set& at, int count,
                                    std::int64_t first) {
    const auto* const x = reinterpret_cast<const stored*>(from.arrays[operand::input].data) + at.input;
    const auto* const y = reinterpret_cast<const stored*>(from.arrays[operand::partner].data) + at.partner;
    warp_tile tile(from, op, count, first);
    if (tile.whole_ > 0) {
      load_packs(tile.x_, x, tile.whole_ - 1);
      if constexpr (Source::is_paired) load_packs(tile.y_, y, tile.whole_ - 1);
    }

    // Values that do not fill a last pack are spread one to a lane, and their total stands in for that pack.
    if (const int rest = count % pack; rest > 0) {
      const int index = count - rest + lesser(lane_index(), rest - 1);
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
        whole_(count / pack),
        packs_(ceil_div(count, +pack)),
        ragged_(op.identity()) {}

  [[nodiscard]] WARPFOLD_DEVICE auto decode(const stored& x, const stored& y) const {
    return Source::pair_up(from_.elements.transform(x), from_.elements.transform(y));
  }

  [[nodiscard]] WARPFOLD_DEVICE state fold_pack(int load) const {
    items<typename Source::value, pack> values;
    WARPFOLD_UNROLL
    for (int j = 0; j < pack; ++j)
      values.item[j] = decode(x_[load][j], (Source::is_paired ? y_ : x_)[load][j]);
    const int index = load * warp_size + lane_index();
    return pick(index < whole_,
                fold_values<pack>(op_, values.item, first_ + lesser(index, whole_ - 1) * pack), ragged_);
  }

  [[nodiscard]] WARPFOLD_DEVICE state fold_in_any_order() const {
    state total = fold_pack(0);
    WARPFOLD_UNROLL
    for (int load = 1; load < loads; ++load) {
      if (load * warp_size + lane_index() < packs_) total = op_.combine(total, fold_pack(load));
    }
    return reduce_to_first_lane<warp_size>(op_, total, lesser(packs_, +warp_size), whole_warp);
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
      const int lane = lane_index();
      const state lower = trade<half, First>();
      state upper = lower;
      if ((First + half) * warp_size < packs_) upper = trade<half, First + half>();
      const bool takes_upper = (lane & half) != 0;
      const state received = shuffle(pick(takes_upper, lower, upper), lane ^ half);
      state total = pick(takes_upper, received, lower);
      const int right = (First + lane % Loads) * warp_size + (lane & -Loads) + half;
      if (right < packs_) total = op_.combine(total, pick(takes_upper, upper, received));
      return total;
    }
  }

  [[nodiscard]] WARPFOLD_DEVICE state fold_in_order() const {
    const int lane = lane_index();
    state total = trade<loads, 0>();
    WARPFOLD_UNROLL
    for (int step = loads; step < warp_size; step *= 2) {
      const state right = shuffle(total, lane + step);
      if (lane % loads * warp_size + (lane & -loads) + step < packs_) total = op_.combine(total, right);
    }
    // Lane i now holds the total of load i.
    return reduce_to_first_lane<loads>(op_, total, ceil_div(packs_, +warp_size), whole_warp);
  }

  const Source& from_;
  const Op& op_;
  std::int64_t first_;
  int whole_;  // Full packs.
  int packs_;  // With the ragged one.
  state ragged_;
  raw_pack<stored, pack> x_[loads];
  raw_pack<stored, pack> y_[loads];
};

}  // namespace warpfold::detail
