// A scan by the tree, one vector at a time. On the path from a value's leaf to the root, its result is
// combined with the left sibling of each node that is a right child. Those siblings lie first in its own
// vector, then in a batch of vectors that registers hold, and then in the carry.
#pragma once

#include <bit>
#include <concepts>
#include <cstdint>
#include <cstring>
#include <utility>

#include "cpu/scan/kernels.hpp"
#include "cpu/simd/vector_operators.hpp"

WARPFOLD_TARGET_BEGIN
namespace warpfold::detail::cpu::WARPFOLD_TARGET {

// Scans one row, or as many columns as a vector has lanes. No result depends on a later value or on another
// column, so a partly filled vector needs no padding. What is stored past the end is overwritten by the next
// segment or row.
//
// NaNs are made canonical in a second pass, which most tiles do not need. A NaN comes from a whole subtree
// that is not finite, or in a product is zero. Every later result of the segment includes that subtree, and
// so is not finite either, or is zero. The last result of each segment therefore tells.
template <class Op, direction Direction>
class vector_scan {
  using T = state_of<Op>;
  static constexpr bool by_rows = Direction == direction::rows;
  static constexpr int lanes = vector_bytes / sizeof(T);
  static constexpr int span = by_rows ? lanes : 1;               // Positions in a vector.
  static constexpr int batch = Op::exactly_associative ? 1 : 8;  // Enough to hide the latency of `combine`.
  using states = vector<T>;
  using flags = decltype(states{} == 0);

 public:
  static void scan(const scan_tile& shared) {
    const scan_tile tile = shared;  // Stores cannot alias a local copy.
    flags suspects{};
    if constexpr (by_rows) {
      if (tile.segments == 1 && tile.position == 0 && tile.ends[0] <= span &&
          tile.results_pitch == tile.ends[0]) {
        suspects = vector_scan(tile, 0).scan_short_rows();
      } else {
        for (std::int64_t row = 0; row < tile.width; ++row)
          suspects |= vector_scan(tile, row).scan_segments();
      }
    } else {
      // Right to left, since a partly filled vector stores into the start of the next row.
      for (std::int64_t column = (tile.width - 1) & -lanes; column >= 0; column -= lanes)
        suspects |= vector_scan(tile, column).scan_segments();
    }
    if (any_true(suspects)) make_canonical(tile);
  }

 private:
  WARPFOLD_INLINE vector_scan(const scan_tile& tile, std::int64_t index)
      : tile_(tile),
        index_(index),
        from_(static_cast<const T*>(tile.values.data) + index * (by_rows ? tile.values.pitch : 1)),
        to_(static_cast<T*>(tile.results) + index * (by_rows ? tile.results_pitch : 1)) {}

  WARPFOLD_INLINE static flags may_follow_nan(states last) {
    const flags not_finite = last * 0 != 0;
    return std::same_as<Op, ops::prod<T>> ? not_finite | (last == 0) : not_finite;
  }

  // Packed results are taken as one row.
  [[gnu::noinline]] static void make_canonical(const scan_tile tile) {
    const std::int64_t length = tile.ends[tile.segments - 1];
    const std::int64_t rows = by_rows ? tile.width : length;
    const std::int64_t columns = by_rows ? length : tile.width;
    const std::int64_t together = tile.results_pitch == columns ? rows : 1;
    for (std::int64_t row = 0; row < rows; row += together) {
      T* results = static_cast<T*>(tile.results) + row * tile.results_pitch;
      for (std::int64_t at = 0; at < together * columns; at += lanes)
        write_vector(results + at, canonical_lanes<T>(read_vector<T>(results + at)));
    }
  }

  // Returns as scan_segments does. The total of all the results is NaN if any of them is.
  WARPFOLD_INLINE flags scan_short_rows() {
    const std::int64_t length = tile_.ends[0];
    states total{};
    for (std::int64_t row = 0; row < tile_.width; ++row) {
      if (tile_.exclusive) to_[row * length] = initial_of<T>(tile_);
      const states results = scan_lanes(load(row * tile_.values.pitch));
      write_vector(to_ + row * length + shift(), results);
      total += results;
    }
    return total != total;  // NOLINT(misc-redundant-expression): true for NaN.
  }

  // A whole segment that fits one vector needs no carry.
  WARPFOLD_INLINE void scan_short(std::int64_t first) {
    to_[first] = initial_of<T>(tile_);
    store(first + shift(), canonical_lanes<T>(scan_lanes(load(first))));
  }

  // Returns the lanes in which a result may be a NaN that is not yet canonical.
  WARPFOLD_INLINE flags scan_segments() {
    flags suspects{};
    std::int64_t position = tile_.position;
    std::int64_t first = 0;
    for (int segment = 0; segment < tile_.segments; ++segment, position = 0) {
      const std::int64_t end = tile_.ends[segment];
      if (by_rows && position == 0 && end - first <= span) {
        scan_short(first);
      } else {
        states latest = position == 0 ? repeat(op.neutral()) : load_carry(tile_.carry.latest);
        if (tile_.exclusive) store(first, position == 0 ? repeat(initial_of<T>(tile_)) : latest);
        std::int64_t at = first;
        for (; batch > 1 && end - at >= batch * span; at += batch * span)
          scan_subtree<batch>(at, at + shift(), position + at - first, latest);
        if (by_rows && batch > 1 && end - at > 2 * span) {
          scan_subtree<4>(at, at + shift(), position + at - first, latest, end - at > 3 * span);
          at += 4 * span;
        }
        if (by_rows && batch > 1 && end - at > span) {
          scan_subtree<2>(at, at + shift(), position + at - first, latest);
          at += 2 * span;
        }
        for (; at < end; at += span) scan_subtree<1>(at, at + shift(), position + at - first, latest);
        store_carry(tile_.carry.latest, latest);
        suspects |= may_follow_nan(latest);
      }
      first = end;
    }
    return suspects;
  }

  // N vectors, which are a subtree. The segment may end before the last.
  template <int N>
  WARPFOLD_INLINE void scan_subtree(std::int64_t from, std::int64_t to, std::uint64_t position,
                                    states& latest, bool has_last = true) {
    states values[N];
    WARPFOLD_UNROLL
    for (int i = 0; i < N; ++i)
      values[i] = i + 1 < N || has_last ? scan_lanes(load(from + i * span)) : repeat(op.neutral());
    scan_vectors<N>(values);

    if constexpr (Op::exactly_associative) {
      const states total = last_of(values[N - 1]);
      prepend<N>(latest, values);
      latest = combine(latest, total);
    } else {
      // As in a binary counter, the subtree merges with its siblings up to the first level that has none.
      int level = std::countr_zero(unsigned{N * span});
      for (; ((position >> level) & 1) != 0; ++level) prepend<N>(load_carry(row_of(level)), values);
      store_carry(row_of(level), last_of(values[N - 1]));
      for (position &= ~std::uint64_t{0} << level; position != 0; position &= position - 1)
        prepend<N>(load_carry(row_of(std::countr_zero(position))), values);
      latest = last_of(values[N - 1]);
    }
    WARPFOLD_UNROLL
    for (int i = 0; i < N; ++i) {
      if (i + 1 < N || has_last) store(to + i * span, values[i]);
    }
  }

  template <int N>
  WARPFOLD_INLINE void scan_vectors(states* values) const {
    if constexpr (N > 1) {
      scan_vectors<N / 2>(values);
      scan_vectors<N / 2>(values + N / 2);
      prepend<N / 2>(last_of(values[N / 2 - 1]), values + N / 2);
    }
  }

  template <int N>
  WARPFOLD_INLINE static void prepend(states sibling, states* values) {
    WARPFOLD_UNROLL
    for (int i = 0; i < N; ++i) values[i] = combine(sibling, values[i]);
  }

  // Subtrees of Size lanes have been scanned. Left children combine with the neutral state.
  template <int Size = 1>
  [[nodiscard]] WARPFOLD_INLINE states scan_lanes(states values) const {
    if constexpr (Size == span) {
      return values;
    } else {
      const states siblings = left_siblings<Size>(values, std::make_integer_sequence<int, lanes>{});
      return scan_lanes<2 * Size>(combine(siblings, values));
    }
  }

  template <int Size, int... Lane>
  [[nodiscard]] WARPFOLD_INLINE states left_siblings(states values,
                                                     std::integer_sequence<int, Lane...> /*lanes*/) const {
    const states picked = __builtin_shufflevector(values, values, ((Lane & -(2 * Size)) + Size - 1)...);
    return __builtin_shufflevector(picked, repeat(op.neutral()),
                                   ((Lane & Size) != 0 ? Lane : lanes + Lane)...);
  }

  WARPFOLD_INLINE static states combine(states left, states right) {
    return combine_vectors<Op>(left, right);
  }

  // The states at a vector's last position.
  WARPFOLD_INLINE static states last_of(states values) {
    return by_rows ? repeat<T>(values[lanes - 1]) : values;
  }

  // An exclusive scan stores each result one position later.
  [[nodiscard]] WARPFOLD_INLINE int shift() const { return tile_.exclusive ? 1 : 0; }

  [[nodiscard]] WARPFOLD_INLINE states load(std::int64_t at) const {
    const T* from = from_ + at * (by_rows ? 1 : tile_.values.pitch);
    prefetch(address_of(from), tile_.values.prefetch_bytes);
    prefetch(address_of(from), tile_.output_distance);
    return read_vector<T>(from);
  }
  WARPFOLD_INLINE void store(std::int64_t at, states values) const {
    write_vector(to_ + at * (by_rows ? 1 : tile_.results_pitch), values);
  }

  [[nodiscard]] WARPFOLD_INLINE std::byte* row_of(int level) const {
    return tile_.carry.levels + level * tile_.carry.row_bytes;
  }
  [[nodiscard]] WARPFOLD_INLINE states load_carry(const std::byte* row) const {
    const T* own = reinterpret_cast<const T*>(row) + index_;
    return by_rows ? repeat(*own) : read_vector<T>(own);
  }
  WARPFOLD_INLINE void store_carry(std::byte* row, states values) const {
    std::memcpy(reinterpret_cast<T*>(row) + index_, &values, by_rows ? sizeof(T) : sizeof(values));
  }

  static constexpr Op op{};
  const scan_tile& tile_;
  std::int64_t index_;  // Of the row, or of the first column.
  const T* from_;
  T* to_;
};

}  // namespace warpfold::detail::cpu::WARPFOLD_TARGET
WARPFOLD_TARGET_END
