// Reduces a tile by the tree in explicit vectors, for sums, products and dot products. It leaves the same
// packs as `folder` would.
#pragma once

#include <bit>
#include <concepts>
#include <cstddef>
#include <cstdint>

#include "cpu/simd/column_sweep.hpp"
#include "cpu/simd/traits.hpp"
#include "cpu/simd/vector_operators.hpp"

WARPFOLD_TARGET_BEGIN
namespace warpfold::detail::cpu::WARPFOLD_TARGET {

// The tile holds values of type T.
template <class Op, class T>
class vector_folder {
  using A = state_of<Op>;
  using states = vector<A>;
  static constexpr int lanes = vector_bytes / sizeof(A);
  static constexpr int batch = 8;  // Vectors that are folded in registers.
  static constexpr bool paired = std::same_as<Op, ops::dot<A>>;
  static constexpr std::int64_t size = sizeof(T);

 public:
  static void fold_rows(const kernel_options& /*options*/, const tile& shared, const fold_shape& shared_shape,
                        std::byte* packs) {
    const tile input = shared;  // Stores cannot alias local copies.
    const fold_shape shape = shared_shape;
    auto* total = reinterpret_cast<states*>(packs);
    for (std::int64_t segment = 0; segment < shape.segments; ++segment) {
      const std::int64_t length = shape.length_of(segment);
      for (std::int64_t row = 0; row < shape.outputs; ++row, ++total)
        *total = fold_row(input, at(input, row, shape.start_of(segment)), length, total);
    }
  }

  static void fold_columns(const kernel_options& /*options*/, const tile& shared, const fold_shape& shape,
                           std::byte* packs) {
    const tile input = shared;
    const std::int64_t vectors = ceil_div<std::int64_t>(shape.outputs, lanes);
    // A last vector that may not run past its row ends with it, and so overlaps the one before.
    const std::int64_t overlap = input.stops_at_ends ? vectors * lanes - shape.outputs : 0;
    auto* totals = reinterpret_cast<states*>(packs);
    for (std::int64_t segment = 0; segment < shape.segments; ++segment, totals += vectors) {
      const std::int64_t height = shape.length_of(segment);
      const int levels = std::bit_width(static_cast<std::uint64_t>(height / group_rows));
      const std::int64_t strip =
          stack_vectors >> std::bit_width(static_cast<unsigned>(greater(levels - 1, 0)));
      for (std::int64_t first = 0; first < vectors; first += strip) {
        fold_strip(input, at(input, shape.start_of(segment), first * lanes),
                   {height, lesser(strip, vectors - first), (vectors - 1 - first) * lanes - overlap},
                   totals + first);
      }
      if (overlap > 0) totals[vectors - 1] = drop_first<A>(totals[vectors - 1], static_cast<int>(overlap));
    }
  }

 private:
  static constexpr int stack_vectors = 4 * tuning::column_tile_width_bytes / vector_bytes;

  struct place {
    const T* values;
    const T* partner;

    WARPFOLD_INLINE place operator+(std::int64_t count) const { return {values + count, partner + count}; }
  };

  WARPFOLD_INLINE static place at(const tile& input, std::int64_t row, std::int64_t column) {
    return {static_cast<const T*>(input.values.data) + row * input.values.pitch + column,
            static_cast<const T*>(input.partner.data) + row * input.partner.pitch + column};
  }

  WARPFOLD_INLINE static place below(const tile& input, place from, std::int64_t rows) {
    return {from.values + rows * input.values.pitch, from.partner + rows * input.partner.pitch};
  }

  WARPFOLD_INLINE static states lift(place from) {
    if constexpr (paired) return read_as<A>(from.values) * read_as<A>(from.partner);
    return read_as<A>(from.values);
  }

  // Where the right edge of a tree starts.
  WARPFOLD_INLINE static states edge_of(std::int64_t length) {
    return repeat(length == 0 ? Op{}.identity() : Op{}.neutral());
  }

  // Shuffles between the halves of a 32-byte vector are slow. So each half first pairs its own lanes, for as
  // many levels as it has lanes for, and one shuffle then puts them all in order.
  static constexpr int part_lanes = vector_bytes == 32 ? lanes / 2 : lanes;

  template <int Side>
  struct siblings_within_parts {
    static constexpr int source(int lane, int /*lanes*/) {
      const int paired_lane = lane % part_lanes * 2 + Side;
      return paired_lane / part_lanes * lanes + lane / part_lanes * part_lanes + paired_lane % part_lanes;
    }
  };

  // From the lanes that N vectors leave in each half to those of each vector together.
  template <int N>
  struct parts_into_order {
    static constexpr int source(int lane, int /*lanes*/) {
      constexpr int run = part_lanes / N;
      return lane / run % 2 * part_lanes + lane / run / 2 * run + lane % run;
    }
  };

  template <int Half>
  struct halves {
    static constexpr int source(int lane, int /*lanes*/) {
      return lane / part_lanes * lanes + Half * part_lanes + lane % part_lanes;
    }
  };

  WARPFOLD_INLINE static states pair_within_parts(states left, states right) {
    if constexpr (order_free<Op>) return combine_vectors<Op>(left, right);
    return combine_vectors<Op>(shuffle<siblings_within_parts<0>>(left, right),
                               shuffle<siblings_within_parts<1>>(left, right));
  }

  template <int N>
  WARPFOLD_INLINE static states in_order(states parts) {
    if constexpr (order_free<Op> || part_lanes == lanes || N == 1) {
      return parts;
    } else {
      return shuffle<parts_into_order<N>>(parts, parts);
    }
  }

  // Combines two row packs.
  WARPFOLD_INLINE static states join(states left, states right) {
    return in_order<2>(pair_within_parts(left, right));
  }

  template <int N>
  WARPFOLD_INLINE static states fold_within_parts(place from) {
    if constexpr (N == 1) {
      return lift(from);
    } else {
      const states left = fold_within_parts<N / 2>(from);  // Apart, so that the loads go forwards.
      return pair_within_parts(left, fold_within_parts<N / 2>(from + N / 2 * lanes));
    }
  }

  // The row pack of N consecutive vectors.
  template <int N>
  WARPFOLD_INLINE static states fold_along(place from) {
    if constexpr (order_free<Op> || part_lanes == lanes || N <= part_lanes) {
      return in_order<N>(fold_within_parts<N>(from));
    } else if constexpr (N == lanes) {
      const states left = fold_within_parts<N / 2>(from);
      const states right = fold_within_parts<N / 2>(from + N / 2 * lanes);
      return combine_vectors<Op>(shuffle<halves<0>>(left, right), shuffle<halves<1>>(left, right));
    } else {
      const states left = fold_along<N / 2>(from);
      return join(left, fold_along<N / 2>(from + N / 2 * lanes));
    }
  }

  template <int N>
  WARPFOLD_INLINE static void prefetch_along(const tile& input, place from) {
    prefetch_row<N * lanes * size>(from.values, input.values.prefetch_bytes, input.in_streams);
    if constexpr (paired)
      prefetch_row<N * lanes * size>(from.partner, input.partner.prefetch_bytes, input.in_streams);
  }

  // Batches merge as a binary counter carries, with the lowest level in a register. The values after the last
  // make the right edge, which then takes in the stack.
  WARPFOLD_INLINE static states fold_row(const tile& input, place from, std::int64_t length, states* stack) {
    states* top = stack;
    states unpaired{};
    const std::int64_t batches = length / (batch * lanes);
    for (std::int64_t done = 0; done < batches; ++done) {
      prefetch_along<batch>(input, from + done * batch * lanes);
      states subtree = fold_along<batch>(from + done * batch * lanes);
      if ((done & 1) != 0) {
        subtree = join(unpaired, subtree);
        for (std::int64_t carry = done >> 1; (carry & 1) != 0; carry >>= 1) subtree = join(*--top, subtree);
        *top++ = subtree;
      }
      unpaired = subtree;
    }
    states edge = edge_of(length);
    if (const int rest = static_cast<int>(length & (lanes - 1)); rest > 0) {
      prefetch_along<1>(input, from + (length - rest));
      const states last = input.stops_at_ends ? drop_first<A>(lift(from + (length - lanes)), lanes - rest)
                                              : lift(from + (length - rest));
      edge = lane_numbers<lane_number<A>>() < rest ? last : edge;
      if (length == rest) return edge;
    }
    prepend_along<1>(input, from, length, edge);
    if ((batches & 1) != 0) edge = join(unpaired, edge);
    while (top != stack) edge = join(*--top, edge);
    return edge;
  }

  template <int N>
  WARPFOLD_INLINE static void prepend_along(const tile& input, place from, std::int64_t length,
                                            states& edge) {
    if constexpr (N < batch) {
      if ((length & (N * lanes)) != 0) {
        const place first = from + (length & -(2 * N * lanes));
        prefetch_along<N>(input, first);
        edge = join(fold_along<N>(first), edge);
      }
      prepend_along<2 * N>(input, from, length, edge);
    }
  }

  // The column pack of N rows.
  template <int N>
  WARPFOLD_INLINE static states fold_down(const tile& input, place from) {
    if constexpr (N == 1) {
      return lift(from);
    } else {
      const states left = fold_down<N / 2>(input, from);
      return combine_vectors<Op>(left, fold_down<N / 2>(input, below(input, from, N / 2)));
    }
  }

  struct strip_shape {
    std::int64_t height;
    std::int64_t vectors;
    std::int64_t last_column;  // No vector starts after it.
  };

  struct prefetchers {
    group_prefetcher<lanes * size> values;
    group_prefetcher<lanes * size> partner;

    WARPFOLD_INLINE prefetchers(const tile& input, std::int64_t row, const strip_shape& shape)
        : values(input.values, size, row, shape.height, shape.vectors),
          partner(input.partner, size, row, shape.height, shape.vectors) {}
  };

  template <int N>
  WARPFOLD_INLINE static states prefetch_and_fold_down(const tile& input, place from,
                                                       const prefetchers& ahead, std::int64_t index) {
    ahead.values.template prefetch_for<N>(from.values, index);
    if constexpr (paired) ahead.partner.template prefetch_for<N>(from.partner, index);
    return fold_down<N>(input, from);
  }

  // The same order, where each level of the stack holds a whole strip of columns.
  WARPFOLD_INLINE static void fold_strip(const tile& input, place corner, const strip_shape shape,
                                         states* totals) {
    states stack[stack_vectors];
    const auto [height, vectors, last_column] = shape;
    const std::uint64_t groups = static_cast<std::uint64_t>(height) / group_rows;
    const bool one_subtree = height >= group_rows && (height & (height - 1)) == 0;
    for (std::uint64_t done = 0; done < groups; ++done) {
      const place row = below(input, corner, done * group_rows);
      const prefetchers ahead(input, done * group_rows, shape);
      const int carries = std::countr_one(done);
      states* to = one_subtree && done + 1 == groups ? totals : stack + carries * vectors;
      for (std::int64_t i = 0; i < vectors; ++i) {
        states subtree =
            prefetch_and_fold_down<group_rows>(input, row + lesser(i * lanes, last_column), ahead, i);
        for (int level = 0; level < carries; ++level)
          subtree = combine_vectors<Op>(stack[level * vectors + i], subtree);
        to[i] = subtree;
      }
    }
    if (one_subtree) return;
    const prefetchers ahead(input, height & -group_rows, shape);
    for (std::int64_t i = 0; i < vectors; ++i) {
      const place column = corner + lesser(i * lanes, last_column);
      states edge = edge_of(height);
      if ((height & 1) != 0)
        edge = prefetch_and_fold_down<1>(input, below(input, column, height & -2), ahead, i);
      if ((height & 2) != 0)
        edge = combine_vectors<Op>(
            prefetch_and_fold_down<2>(input, below(input, column, height & -4), ahead, i), edge);
      if ((height & 4) != 0)
        edge = combine_vectors<Op>(
            prefetch_and_fold_down<4>(input, below(input, column, height & -8), ahead, i), edge);
      for (std::uint64_t bits = groups; bits != 0; bits &= bits - 1)
        edge = combine_vectors<Op>(stack[std::countr_zero(bits) * vectors + i], edge);
      totals[i] = edge;
    }
  }
  static_assert(group_rows == 8);
};

}  // namespace warpfold::detail::cpu::WARPFOLD_TARGET
WARPFOLD_TARGET_END
