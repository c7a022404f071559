// The first step for segments of any number of columns, at any strides. Nothing is staged.
#pragma once

#include <cstdint>

#include "warpfold/device/segment_pyramid.cuh"
#include "warpfold/device/side_by_side.cuh"

namespace warpfold::detail {

// The columns that a thread takes. With one, a short segment of small values keeps too few bytes in flight.
template <class Source, class Op>
inline constexpr int segment_column_fan =
    sizeof(typename Source::value) <= 4 && sizeof(state_of<Op>) <= 8 ? 2 : 1;

// Neighbouring `lanes` take neighbouring columns, and fold either one piece or what follows a segment's last.
template <class Source, class Op, class Writer>
__global__ void __launch_bounds__(128)
    reduce_segment_columns_kernel(const __grid_constant__ Source from, const __grid_constant__ Op op,
                                  const __grid_constant__ Writer write,
                                  const __grid_constant__ segment_pyramid<state_of<Op>> pyramid,
                                  const __grid_constant__ indexer index, const divider<std::int64_t> lanes) {
  constexpr int fan = segment_column_fan<Source, Op>;
  const division<std::int64_t> item = lanes.divide(grid_rank());
  const bool is_piece = item.quotient < pyramid.slots(0);
  ptx::follow_previous_kernel();

  std::int64_t segment = item.quotient - pyramid.slots(0);
  const std::int64_t last = (item.quotient + 1) * pyramid.piece() - 1;
  if (is_piece) {
    segment = last_reached(pyramid.offsets.count - 1, proportion(pyramid.offsets.count, last, pyramid.length),
                           [&](std::int64_t i) { return pyramid.offsets[i] <= last; });
  }
  if (segment >= pyramid.offsets.count) return;
  const interval<std::int64_t> bounds = pyramid.bounds(segment);
  const auto count = static_cast<int>(is_piece ? pyramid.piece() : bounds.length() & (pyramid.piece() - 1));
  const std::int64_t first = is_piece ? bounds.full_block_at(last, pyramid.piece()) : bounds.stop - count;
  if (is_piece && item.remainder == 0) pyramid.owners[item.quotient] = first < 0 ? -1 : segment;
  if (first < 0) return;

  // Of an odd number of columns, the last lane takes its own twice.
  const std::int64_t column = item.remainder;
  const std::int64_t column_gap = fan > 1 && column + lanes.value() < index.outputs() ? lanes.value() : 0;
  const offset_set origin = index.output(column);
  const offset_set gap = fan > 1 ? index.output(column + column_gap) + origin * -1 : offset_set{};
  const side_by_side<Op, fan> fanned{op};
  right_edge edge(fanned);
  prepend_blocks<lesser(+Source::batch, 8), 14>(fanned, edge, count, [&](auto n, int i) {
    constexpr int length = decltype(n)::value;
    items<typename Source::value, fan * length> values;
    const std::uint32_t kept = from.template read<length, fan>(values.item, [&](operand which) {
      strided_run<std::int64_t> run =
          from.runs_from(origin + index.step() * (first + i), index.step())(which);
      run.gap = component(gap, which) * from.arrays[which].element_bytes;
      return run;
    });
    return fanned.each([&](int k) {
      return Source::template fold_read<length>(op, values.item + k * length, kept >> (k * length),
                                                first - bounds.start + i);
    });
  });
  WARPFOLD_UNROLL
  for (int k = 0; k < fan; ++k) {
    const state_of<Op>& total = edge.total().item[k];
    if (is_piece) {
      *pyramid.block(0, first, column + k * column_gap) = total;
    } else if (bounds.length() < pyramid.piece()) {
      write(op, total, count, origin + gap * k + index.step() * segment);
    } else {
      pyramid.tail(first, column + k * column_gap) = total;
    }
  }
}

}  // namespace warpfold::detail
