// The plan for scan/strided.cuh, which takes any strided scan in tiles that fit in a block's registers.
//
// A tile has a power of two of slots. From the lowest up, the bits of a slot's number give its lane, its
// register and its warp. The same bits also give its column, its position, its group of columns and its row.
// Every shape is therefore one scan over a range of the bits. Slots outside the array stay idle, which costs
// instructions but no traffic.
#pragma once

#include <cstdint>

#include "warpfold/device/plan/scan/problem.hpp"
#include "warpfold/device/plan/tile.hpp"

namespace warpfold::detail {

inline constexpr int lane_bits = log2_of(warp_size);
inline constexpr int warp_bits = log2_of(scan_threads_per_block / warp_size);
inline constexpr int max_strided_values = 32;

// A thread holds 128 bytes of values or states, whichever are wider, for each array that it reads.
constexpr int strided_values_per_thread(int state_bytes, int value_bytes, int inputs) {
  return clamp(floor_power(128 * inputs / greater(state_bytes, value_bytes)), 1, max_strided_values);
}

inline int strided_values_per_thread(const scan_kernels& kernels) {
  return strided_values_per_thread(kernels.state_bytes, kernels.value_bytes, kernels.inputs);
}

// As many as leave a thread enough registers not to spill.
constexpr int strided_blocks_per_sm(int state_bytes, int inputs) {
  return state_bytes <= 4 ? 3 : state_bytes <= 8 * inputs ? 2 : 1;
}

struct tile_coordinates {
  int column;
  int position;
  int row;
};

// The bit at which each field of a slot's number ends.
struct slot_fields {
  int columns_end;  // At most lane_bits.
  int positions_end;
  int groups_end;
  int rows_end;

  [[nodiscard]] WARPFOLD_INLINE int position_bits() const { return positions_end - columns_end; }
  [[nodiscard]] WARPFOLD_INLINE int column_bits() const { return groups_end - position_bits(); }
  [[nodiscard]] WARPFOLD_INLINE int row_bits() const { return rows_end - groups_end; }

  [[nodiscard]] WARPFOLD_INLINE tile_coordinates coordinates(int slot) const {
    const auto below = [slot](int bit) { return slot & ((1 << bit) - 1); };
    return {below(columns_end) | (below(groups_end) >> positions_end << columns_end),
            below(positions_end) >> columns_end, slot >> groups_end};
  }

  // How many of the warp bits are position bits.
  [[nodiscard]] WARPFOLD_INLINE int scanned_warp_bits() const {
    return greater(positions_end + warp_bits - rows_end, 0);
  }
  // Where a sequence spans several tiles, the other warp bits and the column bits number a tile's sequences.
  [[nodiscard]] WARPFOLD_INLINE int sequence_bits() const {
    return columns_end + warp_bits - scanned_warp_bits();
  }
};

// What each of a thread's registers adds to one coordinate: register j adds (j / period % (last + 1)) <<
// shift.
class register_coordinate {
 public:
  register_coordinate() = default;
  template <class OfRegister>
  register_coordinate(int registers, const OfRegister& of_register) {
    while (period_ < registers && of_register(period_) == 0) period_ *= 2;
    if (period_ < registers) shift_ = log2_of(of_register(period_));
    last_ = of_register(registers - 1) >> shift_;
    for (int j = 0; j < registers; j += (last_ + 1) * period_) restarts_ |= 1U << j;
  }

  // A bit for each register that adds no more than `room`.
  [[nodiscard]] WARPFOLD_INLINE std::uint32_t within(int room) const {
    const int registers = (clamp(room >> shift_, -1, last_) + 1) * period_;
    return static_cast<std::uint32_t>((std::uint64_t{1} << registers) - 1) * restarts_;
  }

 private:
  int shift_ = 0;
  int period_ = 1;
  int last_ = 0;
  std::uint32_t restarts_ = 0;  // A bit for each register at which the count starts again.
};

struct byte_offsets {
  std::int64_t input;
  std::int64_t output;
};

struct byte_strides {
  byte_offsets column;
  byte_offsets position;
  byte_offsets row;

  [[nodiscard]] WARPFOLD_INLINE byte_offsets to(const tile_coordinates& at) const {
    return {at.column * column.input + at.position * position.input + at.row * row.input,
            at.column * column.output + at.position * position.output + at.row * row.output};
  }
};

// Each thread computes these when it loads a tile, and keeps them in shared memory until it stores the tile.
struct store_targets {
  std::int64_t output[scan_threads_per_block];     // The offset of its first slot, in bytes.
  std::uint32_t existing[scan_threads_per_block];  // A bit for each register whose slot is in the array.
};

struct strided_scan_work {
  slot_fields fields;
  tile_axes axes;
  byte_offsets element_bytes;
  byte_strides slot_strides;
  byte_strides tile_strides;
  tile_coordinates last_corner;  // The last slot that exists, in the tile at the far end of every axis.

  // What a register adds to the coordinates and the offsets of its thread's first slot.
  register_coordinate register_columns;
  register_coordinate register_positions;
  register_coordinate register_rows;
  byte_offsets register_offsets[max_strided_values];

  // A tile's number counts column tiles, then row tiles, then any other kept axes, and last the tiles along
  // the scan.
  divider<int> column_tiles;
  divider<int> row_tiles;
  divider<int> tiles_across;  // The product of all but the last of those.
  std::int64_t tiles_along;
  std::int64_t tiles;
  std::int64_t contiguous_bytes;  // Of a whole tile's input if that is contiguous, else 0.

  // Shared memory holds the store targets and the warps' totals, both twice over, and then the tile's
  // carries.
  [[nodiscard]] WARPFOLD_INLINE int warp_total_count() const { return 2 << warp_bits << fields.columns_end; }
  [[nodiscard]] int shared_bytes(int state_bytes) const {
    return 2 * int{sizeof(store_targets)} +
           (warp_total_count() + (log2_of(tiles_along) << fields.sequence_bits())) * state_bytes;
  }
  [[nodiscard]] std::int64_t statuses() const {
    return tiles_along > 1 ? tiles << fields.sequence_bits() : 0;
  }
};

struct strided_scan_plan {
  strided_scan_work work;
  pipeline_plan pipeline;
};

// Up to `column_bits` of the lane bits go to columns, and `across_bits` of the warp bits are not positions.
inline strided_scan_work lay_out_strided_scan(const scan_problem& problem, int column_bits, int across_bits) {
  strided_scan_work work{};
  work.axes = choose_tile_axes(problem.shape);
  const auto& [rows, columns] = work.axes;
  const axis& along = problem.along();
  const int registers = strided_values_per_thread(problem.kernels);
  const int slot_bits = lane_bits + log2_of(registers) + warp_bits;
  const auto extend = [&](int bit, std::int64_t extent) { return lesser(bit + log2_of(extent), slot_bits); };
  slot_fields& fields = work.fields;
  fields.columns_end = lesser(extend(0, columns.extent), column_bits);
  fields.positions_end = lesser(extend(fields.columns_end, along.extent), slot_bits - across_bits);
  fields.groups_end =
      extend(fields.positions_end, ceil_div<std::int64_t>(columns.extent, 1 << fields.columns_end));
  fields.rows_end = slot_bits;

  work.element_bytes = {problem.input.element_bytes, problem.output.element_bytes};
  // The stride of 2^bits indices, or 0 if the axis is too short to take that step.
  const auto in_bytes = [&](const axis& each, int bits) {
    const std::int64_t steps = each.extent > 1 << bits ? 1 << bits : 0;
    return byte_offsets{each.stride.input * steps * work.element_bytes.input,
                        each.stride.output * steps * work.element_bytes.output};
  };
  const auto last = [](const axis& each, int bits) {
    return static_cast<int>((each.extent - 1) % (1 << bits));
  };
  work.slot_strides = {in_bytes(columns, 0), in_bytes(along, 0), in_bytes(rows, 0)};
  work.tile_strides = {in_bytes(columns, fields.column_bits()), in_bytes(along, fields.position_bits()),
                       in_bytes(rows, fields.row_bits())};
  work.last_corner = {last(columns, fields.column_bits()), last(along, fields.position_bits()),
                      last(rows, fields.row_bits())};

  const auto of_register = [&](int j) { return fields.coordinates(j << lane_bits); };
  work.register_columns = {registers, [&](int j) { return of_register(j).column; }};
  work.register_positions = {registers, [&](int j) { return of_register(j).position; }};
  work.register_rows = {registers, [&](int j) { return of_register(j).row; }};
  for (int j = 0; j < registers; ++j) work.register_offsets[j] = work.slot_strides.to(of_register(j));

  const auto column_tiles = ceil_div<std::int64_t>(columns.extent, 1 << fields.column_bits());
  const auto row_tiles = ceil_div<std::int64_t>(rows.extent, 1 << fields.row_bits());
  const std::int64_t tiles_across =
      index_count(problem.shape.kept) / (rows.extent * columns.extent) * row_tiles * column_tiles;
  work.column_tiles = block_divider(column_tiles);
  work.row_tiles = block_divider(row_tiles);
  work.tiles_across = block_divider(tiles_across);
  work.tiles_along = ceil_div<std::int64_t>(along.extent, 1 << fields.position_bits());
  work.tiles = tiles_across * work.tiles_along;

  const auto tile_rows = lesser<std::int64_t>(rows.extent, 1 << fields.row_bits());
  const bool rows_adjoin = work.tiles_along == 1 && rows.stride.input == along.extent * columns.extent;
  if (column_tiles == 1 && (columns.extent == 1 || columns.stride.input == 1) &&
      along.stride.input == columns.extent && (tile_rows == 1 || rows_adjoin)) {
    work.contiguous_bytes = tile_rows * lesser<std::int64_t>(along.extent, 1 << fields.position_bits()) *
                            columns.extent * work.element_bytes.input;
  }
  return work;
}

// The widest tile whose statuses and shared memory fit, since a store that covers part of a sector is costly.
// A tile with fewer positions replaces it if that is wider still, or needs an eighth fewer tiles.
inline strided_scan_work choose_strided_tile(const scan_problem& problem) {
  const int state_bytes = problem.kernels.state_bytes;
  const auto fits = [&](const strided_scan_work& work) {
    return work.shared_bytes(state_bytes) <= max_shared_bytes &&
           work.statuses() * status_bytes(state_bytes) <= problem.budget();
  };
  int column_bits = lane_bits;
  strided_scan_work best = lay_out_strided_scan(problem, column_bits, 0);
  while (!fits(best) && column_bits > 0) best = lay_out_strided_scan(problem, --column_bits, 0);
  if (best.shared_bytes(state_bytes) > max_shared_bytes)
    fail(status::unsupported_type, "the state type is too large for shared memory");

  for (int across_bits = 1; across_bits <= warp_bits && best.tiles_along > 1; ++across_bits) {
    const strided_scan_work work = lay_out_strided_scan(problem, column_bits, across_bits);
    const bool is_wider = across_bits == 1 && work.fields.column_bits() > best.fields.column_bits();
    if (fits(work) && (is_wider || work.tiles < best.tiles - best.tiles / 8)) best = work;
  }
  return best;
}

inline strided_scan_plan plan_strided_scan(const scan_problem& problem, const target_gpu& gpu,
                                           workspace_layout& workspace) {
  const strided_scan_work work = choose_strided_tile(problem);
  const int state_bytes = problem.kernels.state_bytes;
  // With many tiles across, a tile's predecessors are long done and there is no wait to hide. Neighbouring
  // narrow tiles write to the same sectors, and deferring would separate those writes in time.
  const bool shares_sectors = work.column_tiles.value() > 2 && work.fields.column_bits() <= lane_bits;
  const pipeline_needs needs = {
      .tiles = work.tiles,
      .statuses = work.statuses(),
      .state_bytes = state_bytes,
      .values_per_thread = strided_values_per_thread(problem.kernels),
      .blocks_per_sm = strided_blocks_per_sm(state_bytes, problem.kernels.inputs),
      .shared_bytes = work.shared_bytes(state_bytes),
      .gains_by_deferring =
          work.tiles_across.value() <= gpu.tuning.max_deferring_tiles_across && !shares_sectors};
  return {work, plan_pipeline(needs, gpu, workspace)};
}

}  // namespace warpfold::detail
