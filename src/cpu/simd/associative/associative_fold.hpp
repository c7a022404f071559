// Reduces a tile by an operator that is exactly associative, and so needs no tree. It reads the stored type
// in the order of memory, and keeps narrow partials that it widens to states once a block.
//
// A Fold has:
//   element, op                              the type that it reads, and the operator whose states it leaves;
//   of_row(row, length, first_index)         the state of a row;
//   partial, empty()                         what a vector of columns accumulates in;
//   add<N>(partial, first, step, place)      adds N vectors that lie `step` apart, from `place` in the block
//   on; widen(partial, first_index, pack)        makes a pack of states from a block's partial.
#pragma once

#include <cstddef>
#include <cstdint>

#include "cpu/simd/column_sweep.hpp"
#include "cpu/simd/states/combine.hpp"
#include "cpu/simd/vectors.hpp"
#include "cpu/tuning.hpp"

WARPFOLD_TARGET_BEGIN
namespace warpfold::detail::cpu::WARPFOLD_TARGET {

// The most vectors in a block. A count of them, or a place among them, fits in a byte.
inline constexpr int block_vectors = 128;

template <class T>
inline constexpr int lanes_of = vector_bytes / sizeof(T);

template <class Op, class T>
using states_of = pack<state_of<Op>, lanes_of<T>>;

// A row, and how far ahead of each load to prefetch.
template <class T>
struct row_view {
  const T* values;
  std::int64_t length;
  std::int64_t prefetch_bytes;
  bool in_streams;
};

// The partial of values `first` to `end` of a row, which fit a block. Lanes with no value take `filler`. Only
// a row that is shorter than a vector is read past its end.
template <class Fold, class T = typename Fold::element>
WARPFOLD_INLINE auto add_block(const Fold& fold, const row_view<T>& row, std::int64_t first, std::int64_t end,
                               T filler) {
  constexpr int lanes = lanes_of<T>;
  typename Fold::partial total = fold.empty();
  int place = 0;
  for (; first + 4 * lanes <= end; first += 4 * lanes, place += 4) {
    prefetch_row<4 * vector_bytes>(row.values + first, row.prefetch_bytes, row.in_streams);
    fold.template add<4>(total, row.values + first, lanes, place);
  }
  for (; first + lanes <= end; first += lanes, ++place) {
    prefetch(address_of(row.values + first), row.prefetch_bytes);
    fold.template add<1>(total, row.values + first, lanes, place);
  }
  if (first < end) {
    const std::int64_t start = greater<std::int64_t>(end - lanes, place);
    const vector<T> lane = lane_numbers<T>();
    const auto is_new = (lane >= static_cast<T>(first - start)) & (lane < static_cast<T>(end - start));
    prefetch(address_of(row.values + first), row.prefetch_bytes);
    alignas(vector_bytes) T last[lanes];
    write_vector(last, is_new ? read_vector<T>(row.values + start) : repeat(filler));
    fold.template add<1>(total, last, lanes, place);
  }
  return total;
}

template <class Fold>
class associative_folder {
  using T = typename Fold::element;
  using partial = typename Fold::partial;

 public:
  static constexpr int lanes = lanes_of<T>;
  using combine = combiner<typename Fold::op, lanes>;
  using states = typename combine::states;

  // Leaves column packs.
  static void fold_rows(const kernel_options& options, const tile& input, const fold_shape& shape,
                        std::byte* packs) {
    const Fold fold(options);
    const auto [data, pitch, prefetch_bytes] = input.values;
    const auto [outputs, whole_length, first_index, starts, lengths, segments] = shape;
    std::uint64_t done = 0;
    for (std::int64_t segment = 0; segment < segments; ++segment) {
      const T* values = static_cast<const T*>(data) + shape.start_of(segment);
      const std::int64_t length = shape.length_of(segment);
      for (std::int64_t row = 0; row < outputs; ++row, ++done) {
        reinterpret_cast<states*>(packs)[done / lanes].set(
            done % lanes,
            fold.of_row({values + row * pitch, length, prefetch_bytes, input.in_streams}, first_index));
      }
    }
  }

  static void fold_columns(const kernel_options& options, const tile& input, const fold_shape& shape,
                           std::byte* packs) {
    const Fold fold(options);
    const std::int64_t vectors = ceil_div<std::int64_t>(shape.outputs, lanes);
    auto* totals = reinterpret_cast<states*>(packs);
    for (std::int64_t segment = 0; segment < shape.segments; ++segment, totals += vectors) {
      const std::int64_t length = shape.length_of(segment);
      for (std::int64_t first = 0; first < vectors; first += strip_vectors) {
        for (std::int64_t row = 0; row == 0 || row < length; row += block_vectors) {
          const T* corner = static_cast<const T*>(input.values.data) + first * lanes +
                            (shape.start_of(segment) + row) * input.values.pitch;
          fold_block(fold, {corner, input.values.pitch, input.values.prefetch_bytes},
                     {.height = static_cast<int>(lesser<std::int64_t>(block_vectors, length - row)),
                      .vectors = static_cast<int>(lesser<std::int64_t>(strip_vectors, vectors - first)),
                      .last_start = shape.outputs < lanes ? 0 : shape.outputs - (first + 1) * lanes,
                      .first_index = length == 0 ? -1 : shape.first_index + row,
                      .continues = row > 0},
                     totals + first);
        }
      }
    }
  }

 private:
  static constexpr int strip_vectors = tuning::column_tile_width_bytes / vector_bytes;

  using prefetcher = group_prefetcher<vector_bytes>;

  // One vector of each row.
  struct column_view {
    const T* top;
    std::int64_t pitch;
    const prefetcher& ahead;
    int index;
  };

  struct column_block {
    int height;
    int vectors;
    std::int64_t
        last_start;  // A vector that would start after this column starts here, and stays in its row.
    std::int64_t first_index;
    bool continues;  // Whether the states already hold earlier rows.
  };

  WARPFOLD_INLINE static void fold_block(const Fold fold, const plane from, const column_block block,
                                         states* totals) {
    partial partials[strip_vectors];
    const auto* corner = static_cast<const T*>(from.data);
    int row = 0;
    for (; row + group_rows < block.height; row += group_rows) {
      const prefetcher ahead(from, sizeof(T), row, block.height, block.vectors);
      for (int i = 0; i < block.vectors; ++i) {
        partial total = fold.empty();
        if (row > 0) total = partials[i];
        add_rows<group_rows>(
            fold, total, {corner + lesser<std::int64_t>(i * lanes, block.last_start), from.pitch, ahead, i},
            row);
        partials[i] = total;
      }
    }
    const prefetcher ahead(from, sizeof(T), row, block.height, block.vectors);
    const int rest = block.height - row;
    // The vectors whose states can be written as they are.
    const int plain =
        block.continues
            ? 0
            : static_cast<int>(lesser<std::int64_t>((block.last_start + lanes) / lanes, block.vectors));
    const bool few_rows = block.height == 2 || block.height == 3;
    if (few_rows) fold_few_rows(fold, from, block, plain, totals);
    for (int i = few_rows ? plain : 0; i < block.vectors; ++i) {
      const column_view column{corner + lesser<std::int64_t>(i * lanes, block.last_start), from.pitch, ahead,
                               i};
      partial total = fold.empty();
      if (row > 0) total = partials[i];
      for (int k = 0; k + 4 <= rest; k += 4) add_rows<4>(fold, total, column, row + k);
      if ((rest & 2) != 0) add_rows<2>(fold, total, column, row + (rest & 4));
      if ((rest & 1) != 0) add_rows<1>(fold, total, column, row + (rest & 6));
      if (i < plain) {
        fold.widen(total, block.first_index, totals[i]);
      } else {
        partials[i] = total;
      }
    }
    for (std::int64_t i = plain; i < block.vectors; ++i) {
      states own;
      fold.widen(partials[i], block.first_index, own);
      if (i * lanes > block.last_start) combine::drop_first(own, i * lanes - block.last_start);
      if (block.continues) combine::template any_sizes<false>(totals[i], own, own);
      totals[i] = own;
    }
  }

  // With two or three rows, the branches of the general loop would cost more than its work.
  [[gnu::noinline]] static void fold_few_rows(const Fold fold, const plane from, const column_block block,
                                              int vectors, states* totals) {
    const auto* column = static_cast<const T*>(from.data);
    for (int i = 0; i < vectors; ++i, column += lanes) {
      partial total = fold.empty();
      prefetch(address_of(column), from.prefetch_bytes);
      prefetch(address_of(column + from.pitch), from.prefetch_bytes);
      fold.template add<2>(total, column, from.pitch, 0);
      if (block.height == 3) {
        prefetch(address_of(column + 2 * from.pitch), from.prefetch_bytes);
        fold.template add<1>(total, column + 2 * from.pitch, from.pitch, 2);
      }
      fold.widen(total, block.first_index, totals[i]);
    }
  }

  template <int N>
  WARPFOLD_INLINE static void add_rows(const Fold& fold, partial& total, const column_view& column, int row) {
    const T* first = column.top + row * column.pitch;
    column.ahead.template prefetch_for<N>(first, column.index);
    fold.template add<N>(total, first, column.pitch, row);
  }
};

}  // namespace warpfold::detail::cpu::WARPFOLD_TARGET
WARPFOLD_TARGET_END
