// A scan, one vector at a time. Each value walks from its leaf to the root, and combines with the left
// sibling wherever it is a right child. The siblings lie first in its own vector, then in a batch of vectors
// that registers hold, then in the scan's memory.
#pragma once

#include <bit>
#include <concepts>
#include <cstdint>
#include <cstring>
#include <utility>

#include "cpu/scan_kernels.hpp"
#include "cpu/simd/target.hpp"
#include "warpfold/ops/minmax.hpp"
#include "warpfold/ops/prod.hpp"
#include "warpfold/ops/sum.hpp"

WARPFOLD_TARGET_BEGIN
namespace warpfold::detail::cpu::WARPFOLD_TARGET {

// Walks one row, or as many columns as a vector has lanes. No result depends on a later value or on another
// column, so a ragged edge needs no padding. What is stored past it is overwritten by the next piece or line.
template <class Op, direction Direction>
class walker {
  using T = state_of<Op>;
  static constexpr bool rows = Direction == direction::rows;
  static constexpr int lanes = vector_bytes / sizeof(T);
  static constexpr int span = rows ? lanes : 1;                  // Positions in a vector.
  static constexpr int batch = Op::exactly_associative ? 1 : 8;  // Enough to hide the latency of `combine`.
  using states [[gnu::vector_size(vector_bytes)]] = T;

 public:
  static void scan(const scan_tile& shared) {
    const scan_tile tile = shared;  // No store can change a copy.
    if constexpr (rows) {
      if (tile.pieces == 1 && tile.position == 0 && tile.ends[0] <= span)
        return walker(tile, 0).walk_short_rows();
      for (std::int64_t row = 0; row < tile.width; ++row) walker(tile, row).walk_pieces();
    } else {
      // From the right, since a ragged vector spills into the start of the next line.
      for (std::int64_t column = (tile.width - 1) & -lanes; column >= 0; column -= lanes)
        walker(tile, column).walk_pieces();
    }
  }

 private:
  WARPFOLD_INLINE walker(const scan_tile& tile, std::int64_t index)
      : tile_(tile),
        index_(index),
        from_(static_cast<const T*>(tile.values.data) + index * (rows ? tile.values.pitch : 1)),
        to_(static_cast<T*>(tile.results) + index * (rows ? tile.ends[tile.pieces - 1] : 1)) {}

  WARPFOLD_INLINE void walk_short_rows() {
    const std::int64_t length = tile_.ends[0];
    for (std::int64_t row = 0; row < tile_.width; ++row) walk_short(row * tile_.values.pitch, row * length);
  }

  // A whole segment that one vector holds needs no memory.
  WARPFOLD_INLINE void walk_short(std::int64_t from, std::int64_t to) {
    to_[to] = initial_of<T>(tile_);
    store(to + shift(), walk_lanes(load(from)));
  }

  WARPFOLD_INLINE void walk_pieces() {
    std::int64_t position = tile_.position;
    std::int64_t first = 0;
    for (int piece = 0; piece < tile_.pieces; ++piece, position = 0) {
      const std::int64_t end = tile_.ends[piece];
      if (rows && position == 0 && end - first <= span) {
        walk_short(first, first);
      } else {
        states latest = position == 0 ? repeat(op.neutral()) : recall(tile_.memory.latest);
        if (tile_.exclusive) store(first, position == 0 ? repeat(initial_of<T>(tile_)) : latest);
        std::int64_t at = first;
        for (; batch > 1 && end - at >= batch * span; at += batch * span)
          walk<batch>(at, at + shift(), position + at - first, latest);
        for (; at < end; at += span) walk<1>(at, at + shift(), position + at - first, latest);
        remember(tile_.memory.latest, latest);
      }
      first = end;
    }
  }

  // N vectors, which are a subtree.
  template <int N>
  WARPFOLD_INLINE void walk(std::int64_t from, std::int64_t to, std::uint64_t position, states& latest) {
    states values[N];
    WARPFOLD_UNROLL
    for (int i = 0; i < N; ++i) values[i] = walk_lanes(load(from + i * span));
    walk_vectors<N>(values);

    if constexpr (Op::exactly_associative) {
      const states total = last_of(values[N - 1]);
      prepend<N>(latest, values);
      latest = combine(latest, total);
    } else {
      // As in a binary counter, the subtree merges with its siblings up to the first level that has none.
      int level = std::countr_zero(unsigned{N * span});
      for (; ((position >> level) & 1) != 0; ++level) prepend<N>(recall(line_of(level)), values);
      remember(line_of(level), last_of(values[N - 1]));
      for (position &= ~std::uint64_t{0} << level; position != 0; position &= position - 1)
        prepend<N>(recall(line_of(std::countr_zero(position))), values);
      latest = last_of(values[N - 1]);
    }
    WARPFOLD_UNROLL
    for (int i = 0; i < N; ++i) store(to + i * span, values[i]);
  }

  template <int N>
  WARPFOLD_INLINE void walk_vectors(states* values) const {
    if constexpr (N > 1) {
      walk_vectors<N / 2>(values);
      walk_vectors<N / 2>(values + N / 2);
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
  [[nodiscard]] WARPFOLD_INLINE states walk_lanes(states values) const {
    if constexpr (Size == span) {
      return values;
    } else {
      const states siblings = left_siblings<Size>(values, std::make_integer_sequence<int, lanes>{});
      return walk_lanes<2 * Size>(combine(siblings, values));
    }
  }

  template <int Size, int... Lane>
  [[nodiscard]] WARPFOLD_INLINE states left_siblings(states values,
                                                     std::integer_sequence<int, Lane...> /*lanes*/) const {
    const states picked = __builtin_shufflevector(values, values, ((Lane & -(2 * Size)) + Size - 1)...);
    return __builtin_shufflevector(picked, repeat(op.neutral()),
                                   ((Lane & Size) != 0 ? Lane : lanes + Lane)...);
  }

  // Arithmetic is spelled out for vectors, which keeps a batch in registers and compiles much faster.
  WARPFOLD_INLINE static states combine(states left, states right) {
    if constexpr (std::same_as<Op, ops::sum<T>>) {
      return left + right;
    } else if constexpr (std::same_as<Op, ops::prod<T>>) {
      return left * right;
    } else {
      alignas(vector_bytes) T operands[2][lanes];
      std::memcpy(operands[0], &left, sizeof(states));
      std::memcpy(operands[1], &right, sizeof(states));
      WARPFOLD_LANE_LOOP
      for (int i = 0; i < lanes; ++i) operands[0][i] = op.combine(operands[0][i], operands[1][i]);
      return read(operands[0]);
    }
  }

  // The states at a vector's last position.
  WARPFOLD_INLINE static states last_of(states values) { return rows ? repeat(values[lanes - 1]) : values; }
  WARPFOLD_INLINE static states repeat(T value) { return value - states{}; }  // Adding +0 would change -0.

  WARPFOLD_INLINE static states read(const T* from) {
    states values;
    std::memcpy(&values, from, sizeof(values));
    return values;
  }

  // An exclusive scan stores each result one position later.
  [[nodiscard]] WARPFOLD_INLINE int shift() const { return tile_.exclusive ? 1 : 0; }

  [[nodiscard]] WARPFOLD_INLINE states load(std::int64_t at) const {
    const T* from = from_ + at * (rows ? 1 : tile_.values.pitch);
    prefetch(address_of(from), tile_.values.prefetch_bytes);
    prefetch(address_of(from), tile_.output_distance);
    return read(from);
  }
  WARPFOLD_INLINE void store(std::int64_t at, states values) const {
    std::memcpy(to_ + at * (rows ? 1 : tile_.width), &values, sizeof(values));
  }

  [[nodiscard]] WARPFOLD_INLINE std::byte* line_of(int level) const {
    return tile_.memory.levels + level * tile_.memory.line_bytes;
  }
  [[nodiscard]] WARPFOLD_INLINE states recall(const std::byte* line) const {
    const T* own = reinterpret_cast<const T*>(line) + index_;
    return rows ? repeat(*own) : read(own);
  }
  WARPFOLD_INLINE void remember(std::byte* line, states values) const {
    std::memcpy(reinterpret_cast<T*>(line) + index_, &values, rows ? sizeof(T) : sizeof(values));
  }

  static constexpr Op op{};
  const scan_tile& tile_;
  std::int64_t index_;  // Of the row, or of the first column.
  const T* from_;
  T* to_;
};

}  // namespace warpfold::detail::cpu::WARPFOLD_TARGET
WARPFOLD_TARGET_END
