// Scans that restart at offsets, or wherever a key changes, in one pass.
#pragma once

#include <cstdint>
#include <optional>

#include "warpfold/device/key_tiles.cuh"
#include "warpfold/device/ragged_tile.cuh"
#include "warpfold/device/tile_queue.cuh"

namespace warpfold::detail {

// How a thread steps through an array, in bytes. A batch is a single value where its steps would not fit in
// 32 bits.
struct array_walk {
  std::int64_t step;  // From position to position.
  int batch_step;
  int batch;

  array_walk(std::int64_t bytes, int stride, int most)
      : step(bytes),
        batch_step(std::abs(bytes) <= highest<int> / stride ? static_cast<int>(bytes * stride) : 0),
        batch(batch_step == 0 && bytes != 0 ? 1 : most) {}
};

inline constexpr int store_batch = 8;

struct ragged_work {
  ragged_tiling plan;
  segment_offsets offsets;
  key_array keys;
  const segment_cut* cuts;
  array_walk input;
  array_walk output;
  int output_bytes;  // Of an element.
  bool exclusive;
  bool copies;      // The values can go to shared memory as they are, past the registers.
  bool prefetches;  // The values are one packed column.
};

// A run of which only the first `count` elements exist. The last of those stands in for the rest.
struct short_run {
  static constexpr bool packed = false;
  const unsigned char* first;
  int step;
  int count;

  [[nodiscard]] WARPFOLD_DEVICE const unsigned char* at(int j, int /*run*/) const {
    return ptx::advance(first, lesser(j, count - 1), step);
  }
};

// `start` is the first value of the thread's column. ptx::finish_copies must follow.
template <class Source, class Tile>
WARPFOLD_DEVICE void load_tile(const Source& from, const Tile& tile, const ragged_work& work,
                               const unsigned char* start) {
  const int cell_step = ptx::keep(spaced(work.plan.stride));
  using value = typename Source::value;
  if constexpr (alignof(value) == sizeof(value) && sizeof(value) >= 4 && sizeof(value) <= 16) {
    if (work.copies) {
      return tile.for_each_batch(work.input.batch, [&](int first, int count, auto* cells) {
        const unsigned char* const own = start + first * work.input.step;
        WARPFOLD_UNROLL
        for (int j = 0; j < Source::batch; ++j, cells += cell_step) {
          if (j < count) ptx::start_copy<sizeof(value)>(cells, ptx::advance(own, j, work.input.batch_step));
        }
      });
    }
  }
  tile.for_each_batch(work.input.batch, [&](int first, int count, auto* cells) {
    items<value, Source::batch> values;
    const short_run run{start + first * work.input.step, work.input.batch_step, count};
    from.elements.template read<Source::batch, 1>(values.item, run);
    WARPFOLD_UNROLL
    for (int j = 0; j < Source::batch; ++j, cells += cell_step) {
      if (j < count) cells->value = values.item[j];
    }
  });
}

template <class Sink, class Tile>
WARPFOLD_DEVICE void store_tile(const Sink& sink, const Tile& tile, const ragged_work& work,
                                std::int64_t origin) {
  const int cell_step = ptx::keep(spaced(work.plan.stride));
  sink.with_type([&](unsigned char* output, const auto& store) {
    tile.for_each_batch(work.output.batch, [&](int first, int count, const auto* cells) {
      unsigned char* const to = output + origin + first * work.output.step;
      WARPFOLD_UNROLL
      for (int j = 0; j < store_batch; ++j, cells += cell_step) {
        unsigned char* const address = ptx::advance(to, j, work.output.batch_step);
        if (j < count) store(address, cells->result, true);
      }
    });
  });
}

// Fills the table of bounds. Every thread must call, and a barrier must follow.
WARPFOLD_DEVICE void find_segments(tile_segments& segments, const ragged_work& work, const segment_tile& cut,
                                   std::uint16_t* bounds) {
  int ended = cut.ended;
  if (work.keys.exists()) {
    ended = list_runs(work.keys, cut.from.position, cut.values, bounds);
  } else {
    cut.load_bounds(work.offsets);
  }
  segments.table = segment_table(bounds, ended);
  segments.count = ended + 1;
}

template <class Source, class Op, class Sink, class Initial>
__global__ void __launch_bounds__(ragged_threads, sizeof(state_of<Op>) <= 8 ? 5 : 1)
    scan_segments_kernel(const __grid_constant__ Source from, const __grid_constant__ Op op,
                         const __grid_constant__ Sink sink, const Initial initial,
                         const __grid_constant__ ragged_work work, const __grid_constant__ indexer index,
                         const tile_queue queue) {
  using state = state_of<Op>;
  constexpr int ahead = tuning.scan_prefetch_tiles;
  const ragged_tiling& plan = work.plan;
  const operand_array& input = from.arrays[operand::input];
  ptx::follow_previous_kernel();
  // Tickets go to blocks roughly in order, so while its own is on the way a block fetches for a later one.
  if (work.prefetches && threadIdx.x == warp_size && blockIdx.x + ahead < plan.tiles)
    prefetch_tile(input, 1, work.offsets, work.cuts + blockIdx.x + ahead);
  const int number = queue.take();
  const division<int> by_line = plan.lines.divide(number);
  const division<int> by_column = plan.column_tiles.divide(by_line.remainder);
  const std::int64_t first_column = std::int64_t{by_column.remainder} << plan.column_bits;
  const auto columns =
      static_cast<int>(lesser<std::int64_t>(plan.columns.extent - first_column, 1 << plan.column_bits));

  auto* const bounds = reinterpret_cast<std::uint16_t*>(dynamic_shared() + plan.bounds_offset);
  const segment_tile cut(work.cuts + by_line.quotient, plan.most_positions, plan.most_bounds, bounds);
  tile_segments segments{{}, 0, cut.values, cut.from.passed};
  const ragged_tile<typename Source::value, Op> tile(op, plan, segments, columns);
  const offset_set origin = index.output(by_column.quotient * plan.columns.extent + first_column) +
                            plan.columns.stride * tile.column() + index.step() * cut.from.position;
  load_tile(from, tile, work, input.address(origin.input));
  find_segments(segments, work, cut, bounds);
  ptx::finish_copies();
  __syncthreads();

  tile.sort_segments(work.exclusive, initial(op));
  tile.sum_chunks();
  const auto piece =
      static_cast<int>(lesser<std::int64_t>(segments.passed >> (31 - __clz(plan.piece)), by_line.quotient));
  const column_look_back<Op> earlier(op, queue.boxes<state>() + (std::int64_t{number} << plan.column_bits),
                                     queue.epoch, std::int64_t{plan.lines.value()} << plan.column_bits, piece,
                                     columns, plan.column_bits,
                                     reinterpret_cast<state*>(dynamic_shared() + plan.siblings_offset));
  if (plan.pieces > 1) earlier.post([&](int /*own column*/) { return tile.piece_total(); });
  earlier.gather();
  tile.scan_chunks(earlier, work.exclusive, initial(op));
  __syncthreads();
  store_tile(sink, tile, work, origin.output * work.output_bytes);
}

// Either `offsets` or `keys` exist.
template <class Source, class Op, class Sink, class Initial>
void scan_segments(const Source& from, const Op& op, const Sink& sink, const Initial& initial,
                   const layout& shape, const std::optional<segment_offsets>& offsets, const key_array& keys,
                   bool exclusive, cudaStream_t stream) {
  constexpr int mailbox_bytes = sizeof(mailbox<state_of<Op>>);
  const std::int64_t length = shape.reduced[0].extent;
  const ragged_tiling plan =
      plan_ragged(shape, offsets ? std::optional(offsets->count) : std::nullopt,
                  {from.arrays[operand::input].element_bytes, sizeof(ragged_cell<typename Source::value, Op>),
                   sizeof(state_of<Op>), mailbox_bytes});

  const std::int64_t start_count = offsets ? 0 : plan.pieces;
  // Cutting keys is a scan itself, which needs the stream's own scratch.
  queue_memory memory(
      stream, plan.mailboxes() * mailbox_bytes,
      scratch::bytes_for<segment_cut>(plan.pieces + 1) + scratch::bytes_for<std::int64_t>(start_count),
      offsets.has_value());
  auto* const cuts = memory.take<segment_cut>(plan.pieces + 1);
  if (offsets) {
    cut_segments({*offsets, length, log2_of(plan.piece)}, plan.pieces, plan.piece, ragged_end_weight, cuts,
                 stream);
  } else {
    cut_runs(keys, length, plan.piece, memory.take<std::int64_t>(start_count), cuts, stream);
  }
  const offset_set& step = shape.reduced[0].stride;
  const ragged_work work = {
      plan,
      offsets.value_or(segment_offsets{}),
      keys,
      cuts,
      {step.input * from.arrays[operand::input].element_bytes, plan.stride, Source::batch},
      {step.output * sink.element_bytes(), plan.stride, store_batch},
      sink.element_bytes(),
      exclusive,
      from.elements.are_verbatim(),
      plan.lines.value() == 1 && step.input == 1};
  launch<scan_segments_kernel<Source, Op, Sink, Initial>>({plan.tiles, ragged_threads, plan.shared_bytes},
                                                          stream, from, op, sink, initial, work,
                                                          indexer(shape), memory.queue(plan.tiles));
}

}  // namespace warpfold::detail
