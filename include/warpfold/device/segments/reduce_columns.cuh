// The first step of a reduction of segments with any number of columns, at any strides. Nothing is staged.
#pragma once

#include <cstdint>

#include "warpfold/device/load/source.cuh"
#include "warpfold/device/reduce/side_by_side.cuh"
#include "warpfold/device/segments/merge_path.cuh"
#include "warpfold/device/segments/partials.cuh"

namespace warpfold::detail {

template <class Source, class Op>
struct segment_column_shape {
  static constexpr int columns =
      segment_columns_per_thread(sizeof(typename Source::value), sizeof(state_of<Op>));
  static constexpr int batch = lesser(Source::batch, 8);
  // The stack holds the batches of the largest subtree that the planner can choose.
  static constexpr int stack_depth = log2_of(max_segment_subtree(sizeof(state_of<Op>)) / batch) + 1;
};

// Neighbouring threads take neighbouring columns. The first groups of threads each fold the subtree of one
// slot. The later ones each fold the tail of one segment, which is all of a short one.
template <class Source, class Op, class Writer>
__global__ void __launch_bounds__(segment_threads)
    reduce_segment_columns_kernel(const __grid_constant__ Source from, const __grid_constant__ Op op,
                                  const __grid_constant__ Writer write,
                                  const __grid_constant__ segment_partials<state_of<Op>> partials,
                                  const __grid_constant__ indexer index,
                                  const divider<std::int64_t> threads_per_row) {
  using shape = segment_column_shape<Source, Op>;
  constexpr int columns = shape::columns;
  const division<std::int64_t> item = threads_per_row.divide(grid_rank());
  const bool is_subtree = item.quotient < partials.slots(0);
  ptx::follow_previous_kernel();

  // Find the values.
  const std::int64_t last = (item.quotient + 1) * partials.subtree() - 1;
  const std::int64_t segment =
      is_subtree ? segment_holding(partials, last) : item.quotient - partials.slots(0);
  if (segment >= partials.offsets.count) return;
  const index_range<std::int64_t> bounds = partials.bounds(segment);
  const auto count =
      static_cast<int>(is_subtree ? partials.subtree() : bounds.length() & (partials.subtree() - 1));
  const std::int64_t first =
      is_subtree ? bounds.full_subtree_at(last, partials.subtree()) : bounds.stop - count;
  if (is_subtree && item.remainder == 0) partials.slot_segments[item.quotient] = first < 0 ? -1 : segment;
  if (first < 0) return;

  // Fold them. If threads take two columns and their number is odd, the last thread takes its one column
  // twice.
  const std::int64_t column = item.remainder;
  const std::int64_t column_gap =
      columns > 1 && column + threads_per_row.value() < index.outputs() ? threads_per_row.value() : 0;
  const offset_set origin = index.output(column);
  const offset_set gap = columns > 1 ? index.output(column + column_gap) + origin * -1 : offset_set{};
  const side_by_side<Op, columns> together{op};
  right_edge edge(together);
  prepend_blocks<shape::batch, shape::stack_depth>(together, edge, count, [&](auto n, int i) {
    constexpr int length = decltype(n)::value;
    items<typename Source::value, columns * length> values;
    const std::uint32_t kept = from.template read<length, columns>(values.item, [&](operand which) {
      strided_run<std::int64_t> run =
          from.runs_from(origin + index.step() * (first + i), index.step())(which);
      run.gap = component(gap, which) * from.arrays[which].element_bytes;
      return run;
    });
    return together.each([&](int k) {
      return Source::template fold<length>(op, values.item + k * length, kept >> (k * length),
                                           first - bounds.start + i);
    });
  });

  WARPFOLD_UNROLL
  for (int k = 0; k < columns; ++k) {
    const state_of<Op>& total = edge.total().item[k];
    if (is_subtree) {
      *partials.node(0, first, column + k * column_gap) = total;
    } else if (bounds.length() < partials.subtree()) {
      write(op, total, count, origin + gap * k + index.step() * segment);
    } else {
      partials.tail(first, column + k * column_gap) = total;
    }
  }
}

}  // namespace warpfold::detail
