// The first step of a sum of segments or groups of float rows that are made of aligned vectors, as in a graph
// network or the gradient of an embedding. Such groups often have a row or none, so reduce_columns.cuh would
// spend its time on instructions. This kernel divides the work in the same way, but counts in 32 bits and has
// one type and one layout.
#pragma once

#include <cstdint>

#include "warpfold/device/reduce/side_by_side.cuh"
#include "warpfold/device/segments/merge_path.cuh"
#include "warpfold/device/segments/partials.cuh"
#include "warpfold/ops/sum.hpp"

namespace warpfold::detail {

// Reads an offset or a position by its low word, and clamps it.
WARPFOLD_DEVICE int read_index(const narrow_indices& indices, int i, int most) {
  const std::uint32_t stored = *ptx::advance(indices.data, i, indices.stride_bytes);
  return static_cast<int>(lesser<std::uint32_t>(stored, most));
}

// One thread's vector of every row.
template <class T>
struct vector_column {
  static constexpr int width = 16 / sizeof(T);
  static constexpr int batch = 8;
  static constexpr int depth = log2_of(max_segment_subtree(sizeof(float)) / batch) + 1;
  using adder = side_by_side<ops::sum<float>, width>;
  using sums = typename adder::state;

  const T* first;
  const segment_vector_work& work;

  // The tree over from 1 to Rows rows. The others are -0, which changes no sum.
  template <int Rows>
  [[nodiscard]] WARPFOLD_DEVICE sums sum_batch(const adder& add, int start, int count) const {
    int positions[Rows];
    WARPFOLD_UNROLL
    for (int k = 0; k < Rows; ++k) positions[k] = start + lesser(k, count - 1);
    if (work.order.data != nullptr) {
      WARPFOLD_UNROLL
      for (int& position : positions) position = read_index(work.order, position, work.length - 1);
    }
    raw_vector<T, width> rows[Rows];
    WARPFOLD_UNROLL
    for (int k = 0; k < Rows; ++k) {
      WARPFOLD_UNROLL
      for (std::uint32_t& word : rows[k].words) word = sizeof(T) == 4 ? 0x80000000 : 0x80008000;
      if (k == 0 || k < count)
        ptx::load_16_bytes(rows[k].words, ptx::advance(first, positions[k], work.row_bytes));
    }
    return fold_states<Rows>(
        add, 0, [&](int k) { return add.each([&](int j) { return convert<float>(rows[k][j]); }); });
  }

  [[nodiscard]] WARPFOLD_DEVICE sums sum(int start, int count) const {
    const ops::sum<float> op;
    const adder add{op};
    if (count == 0) return add.identity();
    // The lanes vote, since a warp that went both ways would wait for memory twice.
    if (__all_sync(__activemask(), count <= 2)) return sum_batch<2>(add, start, count);
    tree_stack<adder, depth> stack;
    WARPFOLD_ROLLED
    for (int done = 0; done < count; done += batch) {
      if (work.order.data != nullptr && done + 2 * batch < count)
        ptx::prefetch_line(ptx::advance(work.order.data, start + done + 2 * batch, work.order.stride_bytes));
      const sums subtree = sum_batch<batch>(add, start + done, count - done);
      if (count <= batch) return subtree;
      stack.push(add, subtree);
    }
    return stack.total(add);
  }
};

// The results are of type T too, and `write.vector<T>(sums, count, offset)` stores a vector of them.
template <class T, class Writer>
__global__ void __launch_bounds__(segment_threads, sizeof(T) == 4 ? 9 : 7)
    sum_segment_vectors_kernel(const T* input, const __grid_constant__ Writer write,
                               const __grid_constant__ segment_partials<float> partials,
                               const __grid_constant__ segment_vector_work work) {
  constexpr int width = vector_column<T>::width;
  const division<std::int64_t> item = work.threads_per_row.divide(grid_rank());
  const int first_column = static_cast<int>(item.remainder) * width;
  const vector_column<T> column = {input + first_column, work};
  const int subtree = 1 << partials.subtree_shift;
  const auto slot = static_cast<int>(item.quotient - work.tail_rows);
  if (slot >= work.length >> partials.subtree_shift) return;
  ptx::follow_previous_kernel();

  // Find the segments.
  const bool is_subtree = slot >= 0;
  const int last = is_subtree ? (slot + 1) * subtree - 1 : 0;
  auto segment = static_cast<int>(is_subtree ? segment_holding(partials, last)
                                             : item.quotient * work.segments_per_thread);
  const int end =
      lesser(segment + (is_subtree ? 1 : work.segments_per_thread), static_cast<int>(partials.offsets.count));
  index_range<int> bounds = {0, read_index(work.offsets, segment, work.length)};
  WARPFOLD_ROLLED
  for (; segment < end; ++segment) {
    // Find the rows.
    bounds = {bounds.stop, greater(bounds.stop, read_index(work.offsets, segment + 1, work.length))};
    const int count = is_subtree ? subtree : bounds.length() & (subtree - 1);
    const int first = is_subtree ? bounds.full_subtree_at(last, count) : bounds.stop - count;
    if (is_subtree && first_column == 0) partials.slot_segments[slot] = first < 0 ? -1 : segment;
    if (first < 0) return;

    // Sum them, and write the results unless the segment has other partials.
    const auto sums = column.sum(first, count);
    if (bounds.length() < subtree) {
      write.template vector<T>(sums.item, count, segment * work.output_stride + first_column);
    } else {
      float* const own =
          is_subtree ? partials.node(0, first, first_column) : &partials.tail(first, first_column);
      WARPFOLD_UNROLL
      for (int j = 0; j < width; j += 4)
        *reinterpret_cast<float4*>(own + j) = {sums.item[j], sums.item[j + 1], sums.item[j + 2],
                                               sums.item[j + 3]};
    }
  }
}

template <class T, class Writer>
void launch_sum_segment_vectors(const grid_shape& grid, const segment_work& work, const T* input,
                                const Writer& write, const indexer& index, const bound_workspace& memory) {
  const segment_partials<float> partials(work, memory);
  launch<sum_segment_vectors_kernel<T, Writer>>(grid, memory.stream, input, write, partials, work.vectors);
  launch_finish_long_segments(ops::sum<float>{}, write, partials, index, memory.stream);
}

}  // namespace warpfold::detail
