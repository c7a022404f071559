// From the planes of a tile to the items that an operator lifts: values, pairs of them, or either with a
// flag.
#pragma once

#include <concepts>
#include <cstdint>
#include <type_traits>

#include "cpu/simd/pack.hpp"
#include "cpu/simd/traits.hpp"

WARPFOLD_TARGET_BEGIN
namespace warpfold::detail::cpu::WARPFOLD_TARGET {

// N vectors of one plane.
template <class V, int N>
struct vectors {
  static constexpr int lanes = vector_bytes / sizeof(V);
  number_pack<V, lanes> at[N];

  WARPFOLD_INLINE void load(const V* first, std::int64_t step, std::int64_t prefetch_bytes) {
#pragma GCC unroll 16
    for (int k = 0; k < N; ++k) {
      at[k].load(first + k * step);
      prefetch(first + k * step, prefetch_bytes);
    }
  }

  // From value `k * lanes + i` to value `i * N + k` in lane i of vector k.
  WARPFOLD_INLINE void transpose() {
    if constexpr (N > 1) {
      vectors<V, N / 2> even;
      vectors<V, N / 2> odd;
#pragma GCC unroll 16
      for (int k = 0; k < N / 2; ++k) at[0].unzip(at[2 * k], at[2 * k + 1], even.at[k], odd.at[k]);
      even.transpose();
      odd.transpose();
#pragma GCC unroll 16
      for (int k = 0; k < N; ++k) at[k].load((k % 2 == 0 ? even : odd).at[k / 2].lane);
    }
  }
};

template <class Item, class V>
class operands {
  static constexpr bool paired = one_of<Item, value_pair<V>, maybe<value_pair<V>>>;
  static constexpr bool flagged = one_of<Item, maybe<V>, maybe<value_pair<V>>>;
  static constexpr int lanes = vector_bytes / sizeof(V);

 public:
  template <int N>
  struct block {
    vectors<V, N> values;
    vectors<V, N> partner;
    vectors<V, N> mask;

    WARPFOLD_INLINE void give_each_lane_neighbours() {
      values.transpose();
      if constexpr (paired) partner.transpose();
      if constexpr (flagged) mask.transpose();
    }
  };

  WARPFOLD_INLINE operands(const kernel_options& options, const tile& input)
      : input_(input), unmasked_(options.has_mask ? 0 : 1), keep_nan_(options.skip_nan ? 0 : 1) {}

  [[nodiscard]] WARPFOLD_INLINE operands at(std::int64_t line, std::int64_t position) const {
    operands moved = *this;
    moved.input_.values.data = start(input_.values, line, position);
    moved.input_.partner.data = start(input_.partner, line, position);
    moved.input_.mask.data = start(input_.mask, line, position);
    return moved;
  }

  // Consecutive vectors of the first line.
  template <int N>
  WARPFOLD_INLINE void load_along(std::int64_t position, block<N>& into) const {
    load_along(input_.values, position, into.values);
    if constexpr (paired) load_along(input_.partner, position, into.partner);
    if constexpr (flagged) load_along(input_.mask, position, into.mask);
  }

  // The first vector of consecutive lines.
  template <int N>
  WARPFOLD_INLINE void load_down(std::int64_t line, block<N>& into) const {
    load_down(input_.values, line, into.values);
    if constexpr (paired) load_down(input_.partner, line, into.partner);
    if constexpr (flagged) load_down(input_.mask, line, into.mask);
  }

  template <int N>
  WARPFOLD_INLINE void items(const block<N>& from, int lane, Item (&into)[N]) const {
#pragma GCC unroll 16
    for (int k = 0; k < N; ++k) into[k] = item(from, k, lane);
  }

 private:
  WARPFOLD_INLINE static const V* start(const plane& from, std::int64_t line, std::int64_t position) {
    return static_cast<const V*>(from.data) + line * from.pitch + position;
  }
  template <int N>
  WARPFOLD_INLINE static void load_along(const plane& from, std::int64_t position, vectors<V, N>& into) {
    into.load(start(from, 0, position), lanes, from.prefetch_bytes);
  }
  template <int N>
  WARPFOLD_INLINE static void load_down(const plane& from, std::int64_t line, vectors<V, N>& into) {
    into.load(start(from, line, 0), from.pitch, from.prefetch_bytes);
  }

  template <int N>
  WARPFOLD_INLINE Item item(const block<N>& from, int k, int lane) const {
    const V value = from.values.at[k].get(lane);
    const V partner = (paired ? from.partner : from.values).at[k].get(lane);
    if constexpr (flagged) {
      // In integers as wide as a lane: the vectoriser cannot mix flags of other widths.
      const flag wanted = unmasked_ | bit_cast<flag>(from.mask.at[k].get(lane));
      const flag numbers = is_nan(value) || is_nan(partner) ? keep_nan_ : 1;
      const bool kept = (wanted != 0) & (numbers != 0);
      if constexpr (paired) {
        return {{value, partner}, kept};
      } else {
        return {value, kept};
      }
    } else if constexpr (paired) {
      return {value, partner};
    } else {
      return value;
    }
  }

  using flag = lane_number<V>;
  tile input_;
  flag unmasked_;
  flag keep_nan_;
};

}  // namespace warpfold::detail::cpu::WARPFOLD_TARGET
WARPFOLD_TARGET_END
