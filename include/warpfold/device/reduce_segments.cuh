// Ragged segments. No thread ever takes more than a small, fixed share of a segment, so nothing depends on
// how the lengths are spread.
#pragma once

#include <cstdint>

#include "warpfold/device/reduce_segment_columns.cuh"
#include "warpfold/device/reduce_segment_tiles.cuh"
#include "warpfold/device/scratch.hpp"

namespace warpfold::detail {

template <class Source, class Op, class Writer>
void reduce_segments(const Source& from, const Op& op, const Writer& write, const layout& shape,
                     const segment_offsets& offsets, cudaStream_t stream) {
  using state = state_of<Op>;
  const indexer index(shape);
  const std::int64_t columns = index.outputs();
  // Pieces just large enough that the pyramid is under 2% of the input, and fits in scratch.
  const std::int64_t slot_bytes = 2 * sizeof(state) + sizeof(std::int64_t);
  const int element_bytes = greater(from.arrays[operand::input].element_bytes, 1);
  auto piece = clamp<std::int64_t>(ceil_power(ceil_div<std::int64_t>(54 * slot_bytes, element_bytes)),
                                   columns == 1 ? tuning.least_piece : 256, 8192);
  const std::int64_t values = columns * index.length();
  if (values / piece * slot_bytes > scratch_budget(values * element_bytes) / 8 * 7) piece *= 2;
  segment_pyramid<state> pyramid{
      {offsets, index.length(), log2_of(piece)}, divider<std::int64_t>(columns), nullptr, nullptr, nullptr};

  // One column or a few packed ones are staged, in the largest tile that fits, if that holds a few pieces.
  const axis across = shape.kept.empty() ? axis{1, {}} : shape.kept[0];
  const std::int64_t row_bytes = columns * element_bytes;
  const bool is_narrow =
      columns == 1 || (shape.kept.size() == 1 && row_bytes <= tuning.staged_segment_row_bytes &&
                       is_packed(operand::input, index.step(), across));
  const auto tiling_for = [&](int capacity) {
    return segment_tiling(capacity, piece, index.length(), offsets.count);
  };
  const auto staging_for = [&](int capacity) {
    return segment_staging(from.arrays, index.step(), across, tiling_for(capacity), sizeof(state),
                           short_segment<Source>);
  };
  const int least = static_cast<int>(piece + piece / 2);
  const auto usual = static_cast<int>(greater(tuning.segment_tile_bytes / row_bytes, 3 * piece));
  int capacity = is_narrow && piece <= 4096 ? lesser(usual & -64, 12288) : 0;
  while (capacity >= least && staging_for(capacity).shared_bytes > max_shared_bytes) capacity -= 64;
  const bool staged = capacity >= least;

  const std::int64_t slots = pyramid.slots(0);
  const std::int64_t blocks = (slots + slots / (pyramid_radix - 1)) * columns;
  const std::int64_t cuts = staged ? tiling_for(capacity).tiles + 1 : 0;
  scratch memory(stream, 0,
                 scratch::bytes_for<std::int64_t>(slots) + scratch::bytes_for<state>(slots * columns) +
                     scratch::bytes_for<state>(blocks) + scratch::bytes_for<segment_cut>(cuts));
  pyramid.owners = memory.take<std::int64_t>(slots);
  pyramid.tails = memory.take<state>(slots * columns);
  pyramid.blocks = memory.take<state>(blocks);
  if (staged) {
    segment_tiling tiling = tiling_for(capacity);
    const segment_staging plan = staging_for(capacity);
    tiling.cuts = memory.take<segment_cut>(cuts);
    cut_segments(pyramid, tiling.tiles, tiling.work, segment_weight, tiling.cuts, stream);
    launch<reduce_segment_tiles_kernel<Source, Op, Writer>>(
        {tiling.tiles, tuning.segment_threads, plan.shared_bytes}, stream, from, op, write, pyramid, tiling,
        plan, index);
  } else {
    const auto lanes = ceil_div<std::int64_t>(columns, segment_column_fan<Source, Op>);
    launch<reduce_segment_columns_kernel<Source, Op, Writer>>(
        thread_for_each((slots + offsets.count) * lanes, 128), stream, from, op, write, pyramid, index,
        divider<std::int64_t>(lanes));
  }
  finish_long_segments(op, write, pyramid, index, stream);
}

}  // namespace warpfold::detail
