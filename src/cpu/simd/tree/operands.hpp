// From the planes of a tile to the items that an operator lifts: values, pairs of them, or either with a
// flag.
#pragma once

#include <cstdint>

#include "cpu/simd/masks.hpp"
#include "cpu/simd/states/pack.hpp"
#include "cpu/simd/states/traits.hpp"

WARPFOLD_TARGET_BEGIN
namespace warpfold::detail::cpu::WARPFOLD_TARGET {

// The offsets from a tile's first value to the one that is loaded, and to the one that is prefetched in a
// later tile.
struct shift {
  std::int64_t rows;
  std::int64_t columns;
  std::int64_t rows_ahead;
  std::int64_t columns_ahead;
};

template <class V>
struct plane_cursor {
  const V* data;
  std::int64_t pitch;
  std::uintptr_t ahead;  // Where prefetching starts. It moves on by one vector for each load.

  WARPFOLD_INLINE static plane_cursor at(const plane& from) {
    return {static_cast<const V*>(from.data), from.pitch, address_of(from.data) + from.prefetch_bytes};
  }
  [[nodiscard]] WARPFOLD_INLINE plane_cursor moved(const shift& by) const {
    return {data + by.rows * pitch + by.columns, pitch,
            ahead + (by.rows_ahead * pitch + by.columns_ahead) * sizeof(V)};
  }
};

template <class V, int N>
struct vectors {
  static constexpr int lanes = vector_bytes / sizeof(V);
  number_pack<V, lanes> at[N];

  // Consecutive vectors of the first row for rows; the first vector of consecutive rows for columns.
  template <direction Along>
  WARPFOLD_INLINE void load(const plane_cursor<V>& from, std::int64_t first) {
    const std::int64_t step = Along == direction::rows ? lanes : from.pitch;
    const V* start = from.data + (Along == direction::rows ? first : first * step);
    const std::uintptr_t ahead =
        from.ahead + (Along == direction::rows ? first * sizeof(V) : first * vector_bytes);
    WARPFOLD_UNROLL
    for (int k = 0; k < N; ++k) {
      at[k].load(start + k * step);
      if (k * vector_bytes % cache_line_bytes == 0) prefetch(ahead, k * vector_bytes);
    }
  }

  // Lane i of vector k held value `k * lanes + i`, and will hold value `i * N + k`.
  WARPFOLD_INLINE void transpose() {
    if constexpr (N > 1 && vector_bytes <= 32) {
      // Narrow vectors have no fast unzip. Zipping their halves and then their lanes gives the same
      // permutation.
      if constexpr (vector_bytes == 32) zip<zip_unit::half>();
      zip<zip_unit::lane>();
      if constexpr (sizeof(V) == 4) zip<zip_unit::lane>();
    } else if constexpr (N > 1) {
      vectors<V, N / 2> even;
      vectors<V, N / 2> odd;
      WARPFOLD_UNROLL
      for (int k = 0; k < N / 2; ++k)
        unzip_vectors(at[2 * k].lane, at[2 * k + 1].lane, even.at[k].lane, odd.at[k].lane);
      even.transpose();
      odd.transpose();
      WARPFOLD_UNROLL
      for (int k = 0; k < N; ++k) at[k].load((k % 2 == 0 ? even : odd).at[k / 2].lane);
    }
  }

 private:
  template <zip_unit Unit>
  WARPFOLD_INLINE void zip() {
    vectors zipped;
    WARPFOLD_UNROLL
    for (int k = 0; k < N / 2; ++k)
      zip_vectors<Unit>(at[k].lane, at[N / 2 + k].lane, zipped.at[2 * k].lane, zipped.at[2 * k + 1].lane);
    WARPFOLD_UNROLL
    for (int k = 0; k < N; ++k) at[k].load(zipped.at[k].lane);
  }
};

// A place in a tile.
template <class V>
struct cursor {
  plane_cursor<V> values;
  plane_cursor<V> partner;
  plane_cursor<std::uint8_t> mask;
  bool has_mask;
  int keeps_nan;  // 1 or 0
  bool stops_at_ends;

  [[nodiscard]] WARPFOLD_INLINE cursor moved(const shift& by) const {
    return {values.moved(by), partner.moved(by), mask.moved(by), has_mask, keeps_nan, stops_at_ends};
  }
};

template <class V>
WARPFOLD_INLINE cursor<V> corner_of(const tile& input, const kernel_options& options) {
  return {plane_cursor<V>::at(input.values),
          plane_cursor<V>::at(input.partner),
          plane_cursor<std::uint8_t>::at(input.mask),
          options.has_mask,
          options.skip_nan ? 0 : 1,
          input.stops_at_ends};
}

// N items for each lane.
template <class Item, class V, int N>
class operands {
 public:
  template <direction Along>
  WARPFOLD_INLINE void load(const cursor<V>& from, std::int64_t first) {
    values_.template load<Along>(from.values, first);
    if constexpr (paired) partner_.template load<Along>(from.partner, first);
    if constexpr (flagged) {
      load_mask<Along>(from, first);
      // A loop of its own, in integers: the vectoriser gives up on logic that mixes these with other flags.
      WARPFOLD_LANE_LOOP
      for (int i = 0; i < values_.lanes; ++i) {
        WARPFOLD_UNROLL
        for (int k = 0; k < N; ++k) {
          flag kept = kept_.at[k].get(i) != 0 ? 1 : 0;
          kept &= is_nan(values_.at[k].get(i)) ? from.keeps_nan : 1;
          if constexpr (paired) kept &= is_nan(partner_.at[k].get(i)) ? from.keeps_nan : 1;
          kept_.at[k].set(i, kept);
        }
      }
    }
  }

  // Gives each lane N neighbours of a row.
  WARPFOLD_INLINE void transpose() {
    values_.transpose();
    if constexpr (paired) partner_.transpose();
    if constexpr (flagged) kept_.transpose();
  }

  WARPFOLD_INLINE void get(int lane, Item (&items)[N]) const {
    WARPFOLD_UNROLL
    for (int k = 0; k < N; ++k) {
      if constexpr (flagged) {
        items[k] = {value(k, lane), kept_.at[k].get(lane) != 0};
      } else {
        items[k] = value(k, lane);
      }
    }
  }

 private:
  static constexpr bool paired = one_of<Item, value_pair<V>, maybe<value_pair<V>>>;
  static constexpr bool flagged = one_of<Item, maybe<V>, maybe<value_pair<V>>>;
  using flag = lane_number<V>;

  template <direction Along>
  WARPFOLD_INLINE void load_mask(const cursor<V>& from, std::int64_t first) {
    constexpr int lanes = vector_bytes / sizeof(V);
    const std::int64_t step = Along == direction::rows ? lanes : from.mask.pitch;
    const std::uint8_t* start = from.mask.data + (Along == direction::rows ? first : first * step);
    prefetch(from.mask.ahead, Along == direction::rows ? first : first * lanes);
    WARPFOLD_UNROLL
    for (int k = 0; k < N; ++k)
      write_vector(kept_.at[k].lane, from.has_mask ? read_mask<V>(start + k * step) : repeat<flag>(1));
  }

  [[nodiscard]] WARPFOLD_INLINE auto value(int k, int lane) const {
    if constexpr (paired) {
      return value_pair<V>{values_.at[k].get(lane), partner_.at[k].get(lane)};
    } else {
      return values_.at[k].get(lane);
    }
  }

  vectors<V, N> values_;
  vectors<V, N> partner_;
  vectors<flag, N> kept_;
};

}  // namespace warpfold::detail::cpu::WARPFOLD_TARGET
WARPFOLD_TARGET_END
