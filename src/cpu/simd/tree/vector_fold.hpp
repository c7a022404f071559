// Reduces a tile by the tree in explicit vectors, for sums, products and dot products, and for sums that
// leave values out. It leaves the same packs as `folder` would.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "cpu/simd/column_sweep.hpp"
#include "cpu/simd/states/traits.hpp"
#include "cpu/simd/tree/vector_source.hpp"

WARPFOLD_TARGET_BEGIN
namespace warpfold::detail::cpu::WARPFOLD_TARGET {

// The tile holds values of type T. With `Listed` it has `row_offsets`, and only `fold_columns` serves.
template <class Whole, class T, bool Listed = false>
class vector_folder {
  using place = std::conditional_t<Listed, listed_row_source<Whole, T>, vector_source<Whole, T>>;
  using Op = typename place::op;
  using A = state_of<Op>;
  using states = typename place::states;
  static constexpr int lanes = vector_bytes / sizeof(A);
  static constexpr int batch = 8;  // Vectors that are folded in registers.
  static constexpr bool counts = is_masked<Whole>;
  static constexpr std::int64_t size = sizeof(T);
  static constexpr std::int64_t partner_size = sizeof(*place::partner);
  using total_pack = typename place::total;

 public:
  static void fold_rows(const kernel_options& options, const tile& shared, const fold_shape& shared_shape,
                        std::byte* packs) {
    const tile input = shared;  // Stores cannot alias local copies.
    const fold_shape shape = shared_shape;
    const place corner = place::corner_of(options, input);
    auto* total = reinterpret_cast<total_pack*>(packs);
    const states edges[] = {edge_of(0), edge_of(1)};
    for (std::int64_t segment = 0; segment < shape.segments; ++segment) {
      const std::int64_t length = shape.length_of(segment);
      // Whether a short segment is empty is hard to predict, so these take no branch on it.
      if (length < lanes && shape.starts != nullptr) {
        const place first = along(corner, shape.starts[segment]);
        prefetch_along<1>(input, first);
        store(pad(first.lift(), 0, static_cast<int>(length), edges[length != 0 ? 1 : 0]), total++);
        continue;
      }
      for (std::int64_t row = 0; row < shape.outputs; ++row, ++total) {
        const place first = along(below(input, corner, row), shape.start_of(segment));
        store(fold_row(input, first, length, reinterpret_cast<states*>(total)), total);
      }
    }
  }

  static void fold_columns(const kernel_options& options, const tile& shared, const fold_shape& shape,
                           std::byte* packs) {
    const tile input = shared;
    const place corner = place::corner_of(options, input);
    const std::int64_t vectors = ceil_div<std::int64_t>(shape.outputs, lanes);
    // A last vector that may not run past its row ends with it, and so overlaps the one before.
    const std::int64_t overlap = input.stops_at_ends ? vectors * lanes - shape.outputs : 0;
    auto* totals = reinterpret_cast<total_pack*>(packs);
    for (std::int64_t segment = 0; segment < shape.segments; ++segment, totals += vectors) {
      const std::int64_t height = shape.length_of(segment);
      const int levels = std::bit_width(static_cast<std::uint64_t>(height / group_rows));
      const std::int64_t strip =
          stack_vectors >> std::bit_width(static_cast<unsigned>(greater(levels - 1, 0)));
      for (std::int64_t first = 0; first < vectors; first += strip) {
        fold_strip(input, along(below(input, corner, shape.start_of(segment)), first * lanes),
                   {height, lesser(strip, vectors - first), (vectors - 1 - first) * lanes - overlap},
                   totals + first);
      }
      if (overlap == 0) continue;
      if constexpr (counts) {
        totals[vectors - 1].drop_first(static_cast<int>(overlap));
      } else {
        totals[vectors - 1] = drop_first<A>(totals[vectors - 1], static_cast<int>(overlap));
      }
    }
  }

 private:
  static constexpr int stack_vectors = 4 * tuning::column_tile_width_bytes / vector_bytes;

  WARPFOLD_INLINE static place along(place from, std::int64_t columns) {
    from.values += columns;
    from.partner += columns;
    return from;
  }

  WARPFOLD_INLINE static place below(const tile& input, place from, std::int64_t rows) {
    if constexpr (Listed) {
      from.row += rows;
    } else {
      from.values += rows * input.values.pitch;
      from.partner += rows * place::partner_plane(input).pitch;
    }
    return from;
  }

  WARPFOLD_INLINE static void store(states total, total_pack* to) {
    if constexpr (counts) {
      lane_number<A> narrow[lanes];
      write_vector(narrow, total.counts);
      write_vector(to->template get_member<0>().lane, total.values);
      WARPFOLD_LANE_LOOP
      for (int i = 0; i < lanes; ++i) to->template get_member<1>().set(i, narrow[i]);
    } else {
      *to = total;
    }
  }

  // Where the right edge of a tree starts.
  WARPFOLD_INLINE static states edge_of(std::int64_t length) {
    const vector<A> values = repeat(length == 0 ? Op{}.identity() : Op{}.neutral());
    if constexpr (counts) {
      return {values, vector<lane_number<A>>{}};
    } else {
      return values;
    }
  }

  // The first `count` lanes of `last` after `dropped` others, and then those of `edge`.
  WARPFOLD_INLINE static states pad(states last, int dropped, int count, states edge) {
    const auto kept = lane_numbers<lane_number<A>>() < count;
    if constexpr (counts) {
      if (dropped != 0)
        last = {drop_first<A>(last.values, dropped), drop_first<lane_number<A>>(last.counts, dropped)};
      return {kept ? last.values : edge.values, kept & last.counts};
    } else {
      if (dropped != 0) last = drop_first<A>(last, dropped);
      return kept ? last : edge;
    }
  }

  WARPFOLD_INLINE static states combine(states left, states right) {
    if constexpr (counts) {
      return {combine_vectors<Op>(left.values, right.values), left.counts + right.counts};
    } else {
      return combine_vectors<Op>(left, right);
    }
  }

  // Combines the lanes that Order<0> picks with those that Order<1> does. A row's counts need no order.
  template <template <int> class Order>
  WARPFOLD_INLINE static states pair(states left, states right) {
    if constexpr (counts) {
      return combine({shuffle<Order<0>>(left.values, right.values), left.counts},
                     {shuffle<Order<1>>(left.values, right.values), right.counts});
    } else {
      return combine(shuffle<Order<0>>(left, right), shuffle<Order<1>>(left, right));
    }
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
    return order_free<Op> ? combine(left, right) : pair<siblings_within_parts>(left, right);
  }

  template <int N>
  WARPFOLD_INLINE static states in_order(states parts) {
    if constexpr (order_free<Op> || part_lanes == lanes || N == 1) {
      return parts;
    } else if constexpr (counts) {
      return {shuffle<parts_into_order<N>>(parts.values, parts.values), parts.counts};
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
      return from.lift();
    } else {
      const states left = fold_within_parts<N / 2>(from);  // Apart, so that the loads go forwards.
      return pair_within_parts(left, fold_within_parts<N / 2>(along(from, N / 2 * lanes)));
    }
  }

  // The row pack of N consecutive vectors.
  template <int N>
  WARPFOLD_INLINE static states fold_along(place from) {
    if constexpr (order_free<Op> || part_lanes == lanes || N <= part_lanes) {
      return in_order<N>(fold_within_parts<N>(from));
    } else if constexpr (N == lanes) {
      const states left = fold_within_parts<N / 2>(from);
      const states right = fold_within_parts<N / 2>(along(from, N / 2 * lanes));
      return pair<halves>(left, right);
    } else {
      const states left = fold_along<N / 2>(from);
      return join(left, fold_along<N / 2>(along(from, N / 2 * lanes)));
    }
  }

  template <int N>
  WARPFOLD_INLINE static void prefetch_along(const tile& input, place from) {
    prefetch_row<N * lanes * size>(from.values, input.values.prefetch_bytes, input.in_streams);
    if constexpr (place::paired)
      prefetch_row<N * lanes * partner_size>(from.partner, place::partner_plane(input).prefetch_bytes,
                                             input.in_streams);
  }

  // A batch that the mask leaves out is not read, nor does it prefetch.
  WARPFOLD_INLINE static states fold_batch(const tile& input, place from) {
    if constexpr (counts) {
      if (from.has_mask && keeps_none<batch * lanes>(from.partner)) return edge_of(batch);
    }
    prefetch_along<batch>(input, from);
    return fold_along<batch>(from);
  }

  // Batches merge as a binary counter carries, with the lowest level in a register. The values after the last
  // make the right edge, which then takes in the stack.
  WARPFOLD_INLINE static states fold_row(const tile& input, place from, std::int64_t length, states* stack) {
    states* top = stack;
    states unpaired{};
    const std::int64_t batches = length / (batch * lanes);
    for (std::int64_t done = 0; done < batches; ++done) {
      states subtree = fold_batch(input, along(from, done * batch * lanes));
      if ((done & 1) != 0) {
        subtree = join(unpaired, subtree);
        for (std::int64_t carry = done >> 1; (carry & 1) != 0; carry >>= 1) subtree = join(*--top, subtree);
        *top++ = subtree;
      }
      unpaired = subtree;
    }
    states edge = edge_of(length);
    if (const int rest = static_cast<int>(length & (lanes - 1)); rest > 0) {
      const int dropped = input.stops_at_ends ? lanes - rest : 0;
      const place last = along(from, length - rest - dropped);
      prefetch_along<1>(input, last);
      edge = pad(last.lift(), dropped, rest, edge);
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
        const place first = along(from, length & -(2 * N * lanes));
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
      return from.lift();
    } else {
      const states left = fold_down<N / 2>(input, from);
      return combine(left, fold_down<N / 2>(input, below(input, from, N / 2)));
    }
  }

  struct strip_shape {
    std::int64_t height;
    std::int64_t vectors;
    std::int64_t last_column;  // No vector starts after it.
  };

  struct prefetchers {
    group_prefetcher<lanes * size> values;
    group_prefetcher<lanes * partner_size> partner;

    WARPFOLD_INLINE prefetchers(const tile& input, std::int64_t row, const strip_shape& shape)
        : values(input.values, size, row, shape.height, shape.vectors),
          partner(place::partner_plane(input), partner_size, row, shape.height, shape.vectors) {}
  };

  template <int N>
  WARPFOLD_INLINE static states prefetch_and_fold_down(const tile& input, place from,
                                                       const prefetchers& ahead, std::int64_t index) {
    if constexpr (Listed) {
      from.template prefetch_down<N>(input.rows_ahead, index);
    } else {
      ahead.values.template prefetch_for<N>(from.values, index);
    }
    if constexpr (place::paired) ahead.partner.template prefetch_for<N>(from.partner, index);
    return fold_down<N>(input, from);
  }

  // The same order, where each level of the stack holds a whole strip of columns.
  WARPFOLD_INLINE static void fold_strip(const tile& input, place corner, const strip_shape shape,
                                         total_pack* totals) {
    states stack[stack_vectors];
    const auto [height, vectors, last_column] = shape;
    const std::uint64_t groups = static_cast<std::uint64_t>(height) / group_rows;
    const bool one_subtree = !counts && height >= group_rows && (height & (height - 1)) == 0;
    for (std::uint64_t done = 0; done < groups; ++done) {
      const place row = below(input, corner, done * group_rows);
      const prefetchers ahead(input, done * group_rows, shape);
      const int carries = std::countr_one(done);
      states* to =
          one_subtree && done + 1 == groups ? reinterpret_cast<states*>(totals) : stack + carries * vectors;
      for (std::int64_t i = 0; i < vectors; ++i) {
        states subtree =
            prefetch_and_fold_down<group_rows>(input, along(row, lesser(i * lanes, last_column)), ahead, i);
        for (int level = 0; level < carries; ++level) subtree = combine(stack[level * vectors + i], subtree);
        to[i] = subtree;
      }
    }
    if (one_subtree) return;
    const prefetchers ahead(input, height & -group_rows, shape);
    for (std::int64_t i = 0; i < vectors; ++i) {
      const place column = along(corner, lesser(i * lanes, last_column));
      states edge = edge_of(height);
      if ((height & 1) != 0)
        edge = prefetch_and_fold_down<1>(input, below(input, column, height & -2), ahead, i);
      if ((height & 2) != 0)
        edge = combine(prefetch_and_fold_down<2>(input, below(input, column, height & -4), ahead, i), edge);
      if ((height & 4) != 0)
        edge = combine(prefetch_and_fold_down<4>(input, below(input, column, height & -8), ahead, i), edge);
      for (std::uint64_t bits = groups; bits != 0; bits &= bits - 1)
        edge = combine(stack[std::countr_zero(bits) * vectors + i], edge);
      store(edge, totals + i);
    }
  }
  static_assert(group_rows == 8);
};

}  // namespace warpfold::detail::cpu::WARPFOLD_TARGET
WARPFOLD_TARGET_END
