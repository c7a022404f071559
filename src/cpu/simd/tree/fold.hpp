// Reduces a tile by the tree, a pack at a time. Rows and columns use the same loop over a sequence of
// vectors, and differ only in where the next vector lies and in how two packs combine.
#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "cpu/simd/states/combine.hpp"
#include "cpu/simd/tree/operands.hpp"
#include "warpfold/ops/tree.hpp"

WARPFOLD_TARGET_BEGIN
namespace warpfold::detail::cpu::WARPFOLD_TARGET {

// `Item` is what `Op` lifts, and is made of values of type V.
template <class Op, class Item, class V, direction Along>
class folder {
 public:
  static void fold(const kernel_options& options, const tile& input, const fold_shape& shape,
                   std::byte* packs) {
    const Op op = make_operator<Op>(options);
    const cursor<V> corner = corner_of<V>(input, options);
    const auto [outputs, whole_length, first_index, starts, lengths, segments] = shape;
    auto* total = reinterpret_cast<states*>(packs);
    for (std::int64_t segment = 0; segment < segments; ++segment) {
      const std::int64_t start = shape.start_of(segment);
      const std::int64_t length = shape.length_of(segment);
      if constexpr (by_rows) {
        // A segment that fits one vector skips the loops, which would be most of its cost.
        if (outputs == 1 && length > 0 && length <= step) {
          fold_block<1>(op, corner.moved({0, start, 0, start}), 0, first_index, *total);
          (total++)->pad(static_cast<int>(length), neutral_of(op));
          continue;
        }
        for (std::int64_t row = 0; row < outputs; ++row)
          fold_all(op, corner.moved({row, start, row, start}), length, first_index, total++);
      } else {
        const std::int64_t overlap = input.stops_at_ends ? -outputs & (lanes - 1) : 0;
        const std::int64_t last_start = overlap > 0 ? outputs - lanes : outputs;
        // Loads run down the columns, but memory is faster if the prefetches run along the rows.
        for (shift at{start, 0, start, 0}; at.columns < outputs; at.columns += lanes) {
          const shift inside{start, lesser(at.columns, last_start), at.rows_ahead, at.columns_ahead};
          fold_all(op, corner.moved(inside), length, first_index, total++);
          at.columns_ahead += length * lanes;
          if (at.columns_ahead >= outputs && input.values.pitch > outputs)
            at = {start, at.columns, at.rows_ahead + 1, 0};
        }
        if (overlap > 0) combine::drop_first(total[-1], overlap);
      }
    }
  }

 private:
  static constexpr bool by_rows = Along == direction::rows;
  static constexpr int lanes = vector_bytes / sizeof(V);
  static constexpr int step = by_rows ? lanes : 1;  // Values of one output in a vector.
  static constexpr int batch = batch_size<Op, vector_bytes>;
  using combine = combiner<typename combined_as<Op>::type, lanes>;
  using states = pack<state_of<Op>, lanes>;
  static constexpr bool shuffles = combine::template shuffles<Along>;

  // The stack holds subtrees of falling size, which combine from the right into its first place.
  WARPFOLD_INLINE static void fold_all(const Op& op, const cursor<V>& from, std::int64_t length,
                                       std::int64_t first_index, states* stack) {
    states* top = stack;
    std::int64_t first = 0;
    for (unsigned done = 0; first + batch * step <= length; first += batch * step, ++done, ++top) {
      fold_block<batch>(op, from, first, first_index, *top);
      for (unsigned carry = done; (carry & 1) != 0; carry >>= 1, --top)
        combine::template equal_sizes<shuffles>(top[-1], *top, top[-1]);
    }
    fold_rest<batch / 2>(op, from, first, length, first_index, top);
    if (length == 0) {
      WARPFOLD_LANE_LOOP
      for (int i = 0; i < lanes; ++i) top->set(i, op.identity());
      ++top;
    }
    for (--top; top != stack; --top) combine::template any_sizes<shuffles>(top[-1], *top, top[-1]);
  }

  // Pushes the values from `first` to `length`, which fill fewer than 2 N vectors.
  template <int N>
  WARPFOLD_INLINE static void fold_rest(const Op& op, const cursor<V>& from, std::int64_t first,
                                        std::int64_t length, std::int64_t first_index, states*& top) {
    if constexpr (N > 0) {
      if (first + N * step <= length) {
        fold_block<N>(op, from, first, first_index, *top++);
        first += N * step;
      }
      fold_rest<N / 2>(op, from, first, length, first_index, top);
    } else if constexpr (by_rows) {
      if (first == length) return;
      const std::int64_t overlap = from.stops_at_ends ? first + lanes - length : 0;
      fold_block<1>(op, from, first - overlap, first_index, *top);
      if (overlap > 0) combine::drop_first(*top, overlap);
      (top++)->pad(static_cast<int>(length - first), neutral_of(op));
    }
  }

  // The N vectors from value `first` on.
  template <int N>
  WARPFOLD_INLINE static void fold_block(const Op& op, const cursor<V>& from, std::int64_t first,
                                         std::int64_t first_index, states& total) {
    operands<Item, V, N> block;
    block.template load<Along>(from, first);
    if constexpr (shuffles) block.transpose();
    constexpr int lane_step = shuffles ? N : by_rows ? 1 : 0;  // Between the indices of two lanes.
    WARPFOLD_LANE_LOOP
    for (int i = 0; i < lanes; ++i) {
      Item items[N];
      block.get(i, items);
      total.set(i, fold_values<N>(op, items, first_index + first + i * lane_step));
    }
  }
};

}  // namespace warpfold::detail::cpu::WARPFOLD_TARGET
WARPFOLD_TARGET_END
