// Any strided or segmented scan, in one pass. A scan moves twice the bytes of a reduction, which leaves time
// to place each value in shared memory on its own, and so to take any layout and type the same way.
#pragma once

#include <cstdint>
#include <optional>

#include "warpfold/device/scan_tile.cuh"
#include "warpfold/device/tile_queue.cuh"

namespace warpfold::detail {

inline constexpr int scan_threads_per_tile = 256;

struct scan_work {
  scan_tiling plan;  // With strides in bytes, as is the step.
  offset_set step;
  segment_offsets offsets;
  key_array keys;
  const segment_cut* cuts;
  bool exclusive;
};

// A thread's values in a tile. The threads take the columns side by side, and as many lines (one position of
// one row) at a time as they cover. A thread so keeps to its column, and finds each value with a few
// additions.
class tile_walk {
 public:
  WARPFOLD_DEVICE tile_walk(const scan_work& work, int rows, int positions, const small_divider& columns)
      : work_(work),
        lines_(rows * positions),
        positions_(positions),
        columns_(columns.value()),
        first_(columns.divide(static_cast<int>(threadIdx.x))),
        stride_(greater(columns.divide(scan_threads_per_tile).quotient, 1)) {}

  // Calls `visit(column, first line, count)` for batches of up to Batch lines, stride() apart.
  template <int Batch, class Visit>
  WARPFOLD_DEVICE void for_each_batch(const Visit& visit) const {
    if (first_.quotient >= stride_) return;
    const int count = small_divider(stride_).divide(lines_ - first_.quotient + stride_ - 1).quotient;
    WARPFOLD_ROLLED
    for (int column = first_.remainder; column < columns_; column += scan_threads_per_tile) {
      WARPFOLD_ROLLED
      for (int done = 0; done < count; done += Batch)
        visit(column, first_.quotient + done * stride_, count - done);
    }
  }

  [[nodiscard]] WARPFOLD_DEVICE int stride() const { return stride_; }

  // Whether the lines are evenly spaced in both arrays.
  [[nodiscard]] WARPFOLD_DEVICE bool is_linear() const {
    const offset_set gap = row_gap();
    return lines_ == positions_.value() || (gap.input == 0 && gap.output == 0);
  }
  // In bytes, from the tile's first value.
  [[nodiscard]] WARPFOLD_DEVICE offset_set offset(int line, int column) const {
    return work_.plan.axes.columns.stride * column + work_.step * line +
           row_gap() * positions_.divide(line).quotient;
  }
  // In shared memory.
  [[nodiscard]] WARPFOLD_DEVICE int position(int line) const {
    return line + positions_.divide(line).quotient * (work_.plan.pitch - positions_.value());
  }
  [[nodiscard]] WARPFOLD_DEVICE offset_set step() const { return work_.step * stride_; }

 private:
  [[nodiscard]] WARPFOLD_DEVICE offset_set row_gap() const {
    return work_.plan.axes.rows.stride + work_.step * -positions_.value();
  }

  const scan_work& work_;
  int lines_;
  small_divider positions_;
  int columns_;
  division<int> first_;  // This thread's first line and column.
  int stride_;
};

// A run of which only the first `count` elements exist. The last of those stands in for the rest.
struct short_run {
  static constexpr bool packed = false;
  const unsigned char* first;
  std::int64_t step;
  int count;

  [[nodiscard]] WARPFOLD_DEVICE const unsigned char* at(int j, int /*run*/) const {
    return first + step * static_cast<std::uint32_t>(lesser(j, count - 1));
  }
};

template <int Batch, class Source, class Tile>
WARPFOLD_DEVICE void load_batches(const Source& from, const Tile& tile, const tile_walk& walk,
                                  const unsigned char* start) {
  walk.for_each_batch<Batch>([&](int column, int line, int count) {
    items<typename Source::value, Batch> values;
    from.elements.template read<Batch, 1>(
        values.item, short_run{start + walk.offset(line, column).input, walk.step().input, count});
    WARPFOLD_UNROLL
    for (int j = 0; j < Batch; ++j) {
      if (j < count) tile.cell(walk.position(line + j * walk.stride()), column).value = values.item[j];
    }
  });
}

template <class Source, class Tile>
WARPFOLD_DEVICE void load_tile(const Source& from, const Tile& tile, const tile_walk& walk,
                               const offset_set& origin) {
  const unsigned char* const start = from.arrays[operand::input].address(origin.input);
  walk.is_linear() ? load_batches<2 * Source::batch>(from, tile, walk, start)
                   : load_batches<1>(from, tile, walk, start);
}

// `sink.with_type(origin, use)` calls `use(store)`, and `store(byte offset, result)` writes a result.
template <class Sink, class Tile>
WARPFOLD_DEVICE void store_tile(const Sink& sink, const Tile& tile, const tile_walk& walk,
                                const offset_set& origin) {
  constexpr int batch = 8;
  sink.with_type(origin.output, [&](const auto& store) {
    const auto store_batch = [&](auto size, int column, int line, int count) {
      std::int64_t offset = walk.offset(line, column).output;
      WARPFOLD_UNROLL
      for (int j = 0; j < decltype(size)::value; ++j, offset += walk.step().output) {
        if (j < count) store(offset, tile.cell(walk.position(line + j * walk.stride()), column).result);
      }
    };
    if (walk.is_linear()) {
      walk.for_each_batch<batch>(
          [&](auto... at) { store_batch(std::integral_constant<int, batch>{}, at...); });
    } else {
      walk.for_each_batch<1>([&](auto... at) { store_batch(std::integral_constant<int, 1>{}, at...); });
    }
  });
}

// Where tile `piece` of a line starts, and its segments. Every thread must call, and a barrier must follow.
WARPFOLD_DEVICE std::int64_t find_segments(tile_segments& segments, const scan_work& work, int piece,
                                           int rows, std::int64_t length) {
  const scan_tiling& plan = work.plan;
  if (plan.restarts == restart_by::row) {
    segments.passed = std::int64_t{piece} * plan.piece;
    segments.length = static_cast<int>(lesser<std::int64_t>(length - segments.passed, plan.piece));
    segments.count = rows;
    segments.positions = (rows - 1) * plan.pitch + segments.length;
    return segments.passed;
  }
  auto* const bounds = reinterpret_cast<std::uint16_t*>(dynamic_shared() + plan.bounds_offset);
  const segment_tile tile(work.cuts + piece, 2 * plan.piece + segment_weight, plan.piece, bounds);
  int ended = tile.ended;
  if (plan.restarts == restart_by::offsets) {
    tile.load_bounds(work.offsets);
  } else {
    ended = list_runs(work.keys, tile.from.position, tile.values, bounds);
  }
  segments.table = segment_table(bounds, ended);
  segments.passed = tile.from.passed;
  segments.length = segments.positions = tile.values;
  segments.count = ended + 1;
  return tile.from.position;
}

template <class Source, class Op, class Sink, class Initial>
__global__ void __launch_bounds__(scan_threads_per_tile, sizeof(state_of<Op>) <= 4 ? 4 : 2)
    scan_tiles_kernel(const __grid_constant__ Source from, const __grid_constant__ Op op,
                      const __grid_constant__ Sink sink, const Initial initial,
                      const __grid_constant__ scan_work work, const __grid_constant__ indexer index,
                      const tile_queue queue) {
  const scan_tiling& plan = work.plan;
  const bool ragged = plan.restarts != restart_by::row;
  ptx::follow_previous_kernel();
  const int number = queue.take();
  const division<int> by_line = plan.lines.divide(number);
  const division<int> by_column = plan.column_tiles.divide(by_line.remainder);
  const division<int> by_row = plan.row_tiles.divide(by_column.quotient);
  const std::int64_t first_row = std::int64_t{by_row.remainder} * plan.rows;
  const std::int64_t first_column = std::int64_t{by_column.remainder} * plan.columns;
  const auto rows = static_cast<int>(lesser<std::int64_t>(plan.axes.rows.extent - first_row, plan.rows));
  const small_divider columns(
      static_cast<int>(lesser<std::int64_t>(plan.axes.columns.extent - first_column, plan.columns)));

  tile_segments segments{{}, small_divider(ragged ? 0 : plan.pitch), 0, 0, 0, 0};
  const std::int64_t position = find_segments(segments, work, by_line.quotient, rows, index.length());
  const offset_set origin =
      index.output((by_row.quotient * plan.axes.rows.extent + first_row) * plan.axes.columns.extent +
                   first_column) +
      index.step() * position;
  const scan_tile<typename Source::value, Op> tile(op, plan, segments, columns);
  load_tile(from, tile, tile_walk(work, rows, segments.length, columns), origin);
  __syncthreads();

  const bool has_later_chunks = ragged || segments.length > scan_chunk;
  const auto piece =
      static_cast<int>(lesser<std::int64_t>(segments.passed >> (31 - __clz(plan.piece)), by_line.quotient));
  if (has_later_chunks || plan.pieces > 1) tile.sum_chunks();
  if (plan.pieces > 1) {
    tile.exchange(piece, [&](int back, int column) -> mailbox<state_of<Op>>& {
      return queue
          .boxes<state_of<Op>>()[std::int64_t{number - back * plan.lines.value()} * plan.columns + column];
    });
  }
  tile.scan_chunks(piece, has_later_chunks, work.exclusive, initial(op));
  __syncthreads();
  store_tile(sink, tile, tile_walk(work, rows, segments.length, columns), origin);
  queue.leave();
}

template <class Source, class Op, class Sink, class Initial>
void scan_tiles(const Source& from, const Op& op, const Sink& sink, const Initial& initial,
                const layout& shape, const std::optional<segment_offsets>& offsets, const key_array& keys,
                bool exclusive, cudaStream_t stream) {
  const std::int64_t length = shape.reduced[0].extent;
  const restart_by restarts = offsets         ? restart_by::offsets
                              : keys.exists() ? restart_by::keys
                                              : restart_by::row;
  const int element_bytes = from.arrays[operand::input].element_bytes;
  scan_tiling plan =
      plan_scan(shape, restarts, length + (offsets ? offsets->count * segment_weight : 0),
                {element_bytes, sizeof(scan_cell<typename Source::value, Op>), sizeof(state_of<Op>)});
  // Within a tile, strides count bytes.
  const auto in_bytes = [&](const offset_set& stride) {
    return offset_set{stride.input * element_bytes, 0, 0, stride.output * sink.element_bytes(), 0};
  };
  plan.axes.rows.stride = in_bytes(plan.axes.rows.stride);
  plan.axes.columns.stride = in_bytes(plan.axes.columns.stride);

  const std::int64_t boxes = plan.pieces > 1 ? plan.tiles * plan.columns : 0;
  const std::int64_t cut_count = restarts == restart_by::row ? 0 : plan.pieces + 1;
  const std::int64_t start_count = keys.exists() ? plan.pieces : 0;
  // Cutting keys is a scan itself, which needs the stream's own scratch.
  queue_memory memory(
      stream, boxes * std::int64_t{sizeof(mailbox<state_of<Op>>)},
      scratch::bytes_for<segment_cut>(cut_count) + scratch::bytes_for<std::int64_t>(start_count),
      !keys.exists());
  auto* const cuts = memory.take<segment_cut>(cut_count);
  if (offsets) cut_segments({*offsets, length, log2_of(plan.piece)}, plan.pieces, plan.piece, cuts, stream);
  if (keys.exists()) cut_runs(keys, length, plan.piece, memory.take<std::int64_t>(start_count), cuts, stream);
  const scan_work work = {
      plan, in_bytes(shape.reduced[0].stride), offsets.value_or(segment_offsets{}), keys, cuts, exclusive};
  launch<scan_tiles_kernel<Source, Op, Sink, Initial>>({plan.tiles, scan_threads_per_tile, plan.shared_bytes},
                                                       stream, from, op, sink, initial, work, indexer(shape),
                                                       memory.queue());
}

}  // namespace warpfold::detail
