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

// The values of a tile in memory order: columns fastest, then positions, then rows.
class tile_walk {
 public:
  WARPFOLD_DEVICE tile_walk(const scan_tiling& plan, const offset_set& step, int rows, int positions,
                            const small_divider& columns)
      : count(rows * positions * columns.value()),
        columns_(columns),
        plane_(positions * columns.value()),
        pitch_gap_(plan.pitch - positions),
        column_step_(plan.axes.columns.stride),
        position_gap_(step + column_step_ * -columns.value()),
        row_gap_(plan.axes.rows.stride + step * -positions) {}

  struct place {
    int position;  // In shared memory.
    int column;
    offset_set offset;
  };

  // Past the last value, the last again.
  [[nodiscard]] WARPFOLD_DEVICE place at(int value) const {
    value = lesser(value, count - 1);
    const auto [line, column] = columns_.divide(value);
    const int row = plane_.divide(value).quotient;
    const auto times = [](const offset_set& stride, int steps) {
      return stride * static_cast<std::uint32_t>(steps);
    };
    return {line + row * pitch_gap_, column,
            times(column_step_, value) + times(position_gap_, line) + times(row_gap_, row)};
  }

  int count;

 private:
  small_divider columns_;
  small_divider plane_;
  int pitch_gap_;
  offset_set column_step_;
  offset_set position_gap_;
  offset_set row_gap_;
};

// A run whose addresses have been worked out.
template <int N>
struct listed_run {
  static constexpr bool packed = false;
  const unsigned char* address[N];

  [[nodiscard]] WARPFOLD_DEVICE const unsigned char* at(int j, int /*run*/) const { return address[j]; }
};

template <class Source, class Tile>
WARPFOLD_DEVICE void load_tile(const Source& from, const Tile& tile, const tile_walk& walk,
                               const offset_set& origin) {
  constexpr int batch = Source::batch;
  const operand_array& array = from.arrays[operand::input];
  const unsigned char* const start = array.address(origin.input);
  WARPFOLD_ROLLED
  for (int first = static_cast<int>(threadIdx.x); first < walk.count;
       first += batch * scan_threads_per_tile) {
    listed_run<batch> run;
    WARPFOLD_UNROLL
    for (int j = 0; j < batch; ++j)
      run.address[j] = start + walk.at(first + j * scan_threads_per_tile).offset.input;
    items<typename Source::value, batch> values;
    from.elements.template read<batch, 1>(values.item, run);
    WARPFOLD_UNROLL
    for (int j = 0; j < batch; ++j) {
      const tile_walk::place place = walk.at(first + j * scan_threads_per_tile);
      if (first + j * scan_threads_per_tile < walk.count)
        tile.cell(place.position, place.column).value = values.item[j];
    }
  }
}

// `sink.with_type(origin, use)` calls `use(store)`, and `store(byte offset, result)` writes a result.
template <class Sink, class Tile>
WARPFOLD_DEVICE void store_tile(const Sink& sink, const Tile& tile, const tile_walk& walk,
                                const offset_set& origin) {
  sink.with_type(origin.output, [&](const auto& store) {
#pragma unroll 4
    for (int value = static_cast<int>(threadIdx.x); value < walk.count; value += scan_threads_per_tile) {
      const tile_walk::place place = walk.at(value);
      store(place.offset.output, tile.cell(place.position, place.column).result);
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
  load_tile(from, tile, tile_walk(plan, work.step, rows, segments.length, columns), origin);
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
  store_tile(sink, tile, tile_walk(plan, work.step, rows, segments.length, columns), origin);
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
