// The tree, a pack at a time. Rows and columns are the same walk over a sequence of vectors, and differ in
// how two packs combine: lane with lane for columns, and each lane with its neighbour for rows.
#pragma once

#include <bit>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <utility>

#include "cpu/simd/operands.hpp"
#include "cpu/simd/pack.hpp"
#include "warpfold/ops/tree.hpp"

WARPFOLD_TARGET_BEGIN
namespace warpfold::detail::cpu::WARPFOLD_TARGET {

// `Item` is what `Op` lifts, and is made of values of type V.
template <class Op, class Item, class V>
struct folds {
  static constexpr int lanes = vector_bytes / sizeof(V);
  // Vectors folded in registers before a pack goes to the stack.
  static constexpr int batch = batch_size<Op>;
  using states = pack<state_of<Op>, lanes>;
  using source = operands<Item, V>;

  static void fold_rows(const kernel_options& options, const tile& input, const fold_shape& shape,
                        std::byte* packs) {
    const Op op = make_operator<Op>(options);
    const source all(options, input);
    states* totals = as_states(packs);
    const std::int64_t* cuts = shape.cuts;
    const std::int64_t count = cuts != nullptr ? shape.segments : shape.outputs;
    for (std::int64_t i = 0; i < count; ++i) {
      const source row = cuts != nullptr ? all.at(0, cuts[i] - cuts[0]) : all.at(i, 0);
      const std::int64_t length = cuts != nullptr ? cuts[i + 1] - cuts[i] : shape.length;
      fold<direction::rows>(op, row, length, shape.first_index, totals[i]);
    }
  }

  static void fold_columns(const kernel_options& options, const tile& input, const fold_shape& shape,
                           std::byte* packs) {
    const Op op = make_operator<Op>(options);
    const source all(options, input);
    states* totals = as_states(packs);
    const std::int64_t* cuts = shape.cuts;
    for (std::int64_t i = 0; i < shape.segments; ++i) {
      const std::int64_t line = cuts != nullptr ? cuts[i] - cuts[0] : 0;
      const std::int64_t length = cuts != nullptr ? cuts[i + 1] - cuts[i] : shape.length;
      for (std::int64_t column = 0; column < shape.outputs; column += lanes)
        fold<direction::columns>(op, all.at(line, column), length, shape.first_index, *totals++);
    }
  }

  template <direction Along>
  [[gnu::noinline]] static void merge(std::byte* left, const std::byte* right, std::int64_t count) {
    for (std::int64_t i = 0; i < count; ++i)
      combine<Along>(as_states(left)[i], reinterpret_cast<const states*>(right)[i], as_states(left)[i]);
  }

  // Each round halves the lanes that a row takes up.
  static void rows_to_columns(std::byte* packs, std::int64_t count) {
    states* rows = as_states(packs);
    for (int width = lanes; width > 1; width /= 2, count = (count + 1) / 2) {
      for (std::int64_t i = 0; i < count; i += 2)
        combine_neighbours(rows[i], rows[lesser(i + 1, count - 1)], rows[i / 2]);
    }
  }

 private:
  WARPFOLD_INLINE static states* as_states(std::byte* packs) { return reinterpret_cast<states*>(packs); }

  // `total` may be one of the operands.
  WARPFOLD_INLINE static void combine_lanes(const states& left, const states& right, states& total) {
    const Op op{};
    WARPFOLD_LANE_LOOP
    for (int i = 0; i < lanes; ++i) total.set(i, op.combine(left.get(i), right.get(i)));
  }

  // The tree over the result's lanes is that over `left`'s, combined with that over `right`'s.
  WARPFOLD_INLINE static void combine_neighbours(const states& left, const states& right, states& total) {
    states even;
    states odd;
    states::unzip(left, right, even, odd);
    combine_lanes(even, odd, total);
  }

  template <direction Along>
  static constexpr bool shuffles = Along == direction::rows && !order_free<Op>;

  template <direction Along>
  WARPFOLD_INLINE static void combine(const states& left, const states& right, states& total) {
    if constexpr (shuffles<Along>) {
      combine_neighbours(left, right, total);
    } else {
      combine_lanes(left, right, total);
    }
  }

  // The N vectors from position `first` on.
  template <direction Along, int N>
  WARPFOLD_INLINE static void fold_block(const Op& op, const source& from, std::int64_t first,
                                         std::int64_t first_index, states& total) {
    if constexpr (shuffles<Along> && N > 1 && std::is_arithmetic_v<state_of<Op>>) {
      // A state of one number takes fewer shuffles than the values under it.
      states left;
      states right;
      fold_block<Along, N / 2>(op, from, first, first_index, left);
      fold_block<Along, N / 2>(op, from, first + N / 2 * lanes, first_index, right);
      combine_neighbours(left, right, total);
    } else {
      typename source::template block<N> block;
      Along == direction::rows ? from.load_along(first, block) : from.load_down(first, block);
      if constexpr (shuffles<Along>) block.give_each_lane_neighbours();
      WARPFOLD_LANE_LOOP
      for (int i = 0; i < lanes; ++i) {
        Item items[N];
        from.items(block, i, items);
        const state_of<Op> state = fold_values<N>(op, items, 0);
        const std::int64_t index = first_index + first;
        if constexpr (Along == direction::columns) total.set(i, placed(state, index, 1));
        if constexpr (Along == direction::rows)
          total.set(i, shuffles<Along> ? placed(state, index + i * N, 1) : placed(state, index + i, lanes));
      }
    }
  }

  // The last values of a row, fewer than a vector, padded with the neutral state.
  WARPFOLD_INLINE static void fold_ragged_end(const Op& op, const source& from, std::int64_t first, int count,
                                              std::int64_t first_index, states& total) {
    states whole;
    fold_block<direction::rows, 1>(op, from, first, first_index, whole);
    const state_of<Op> padding = neutral_of(op);
    WARPFOLD_LANE_LOOP
    for (int i = 0; i < lanes; ++i) {
      const state_of<Op> state = whole.get(i);
      total.set(i, static_cast<lane_number<V>>(i) < count ? state : padding);
    }
  }

  template <direction Along, int N = 1>
  WARPFOLD_INLINE static void fold_small_block(int size, const Op& op, const source& from, std::int64_t first,
                                               std::int64_t first_index, states& total) {
    if constexpr (2 * N < batch) {
      if (size > N) return fold_small_block<Along, 2 * N>(size, op, from, first, first_index, total);
    }
    fold_block<Along, N>(op, from, first, first_index, total);
  }

  // The stack holds subtrees of falling size, which combine from the right.
  template <direction Along>
  WARPFOLD_INLINE static void fold(const Op& op, const source& from, std::int64_t length,
                                   std::int64_t first_index, states& total) {
    constexpr int step = Along == direction::rows ? lanes : 1;
    states stack[max_tile_length_bits + 2];
    states* top = stack;
    std::int64_t first = 0;
    for (unsigned done = 0; first + batch * step <= length; first += batch * step, ++done) {
      fold_block<Along, batch>(op, from, first, first_index, *top);
      for (unsigned carry = done; (carry & 1) != 0; carry >>= 1, --top)
        combine<Along>(top[-1], *top, top[-1]);
      ++top;
    }
    while (first + step <= length) {
      const int size = static_cast<int>(std::bit_floor(static_cast<unsigned>(length - first) / step));
      fold_small_block<Along>(size, op, from, first, first_index, *top++);
      first += size * step;
    }
    if (Along == direction::rows && first < length)
      fold_ragged_end(op, from, first, static_cast<int>(length - first), first_index, *top++);
    if (length == 0) {
      WARPFOLD_LANE_LOOP
      for (int i = 0; i < lanes; ++i) top->set(i, op.identity());
      ++top;
    }
    for (--top; top != stack; --top) combine<Along>(top[-1], *top, top[-1]);
    total = *top;
  }
};

}  // namespace warpfold::detail::cpu::WARPFOLD_TARGET
WARPFOLD_TARGET_END
