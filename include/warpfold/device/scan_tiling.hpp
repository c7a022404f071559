// How a strided or segmented scan is cut into tiles that fit in shared memory. Host only, and free of CUDA.
//
// A tile is several whole rows, or starts at a piece of one: an aligned block of 2^k positions. Either may be
// several columns wide, as in tiling.hpp. Inside it, rows and ragged segments are the same thing.
#pragma once

#include <cstdint>

#include "warpfold/device/tiling.hpp"

namespace warpfold::detail {

enum class restart_by : std::uint8_t { row, offsets, keys };

inline constexpr int scan_chunk = 16;  // Positions that a thread scans in registers.

// A gap after every 32 positions, so that threads 16 apart meet no bank twice.
WARPFOLD_INLINE int spaced(int position) { return position + (position >> 5); }

struct scan_tiling {
  restart_by restarts;
  tile_axes axes;
  int rows;
  int piece;  // Positions of a row in a tile: all, or a power of two. A ragged tile has up to twice as many.
  int columns;
  int pitch;  // Positions of shared memory from row to row.
  std::int64_t pieces;

  // A tile's number counts column tiles, then row tiles, then any other kept axes, and last pieces.
  divider<int> column_tiles;
  divider<int> row_tiles;
  divider<int> lines;
  std::int64_t tiles;

  // Shared memory holds the values, then these.
  int nodes_offset;
  int siblings_offset;
  int ranks_offset;
  int bounds_offset;
  int shared_bytes;
};

// The least pitch at which the threads of successive rows do not crowd into a few banks.
inline int choose_pitch(int length, int columns) {
  for (int pitch = length; pitch < length + 3; ++pitch) {
    int uses[32] = {};
    int most = 0;
    for (int lane = 0; lane < 32; ++lane)
      most = greater(most, ++uses[(spaced(lane / columns * pitch) * columns + lane % columns) % 32]);
    if (most <= 2) return pitch;
  }
  return length;
}

struct scan_sizes {
  int element;
  int cell;  // A value, which its result replaces.
  int state;
};

inline void lay_out_shared(scan_tiling& plan, const scan_sizes& sizes) {
  const bool ragged = plan.restarts != restart_by::row;
  const int positions = ragged ? 2 * plan.piece + 4 : plan.rows * plan.pitch;
  const int slots = ceil_div(positions, scan_chunk);
  const int levels = plan.pieces > 1 || ragged ? log2_of(plan.pieces) + 1 : 0;
  plan.nodes_offset = round_up((spaced(positions) + 1) * plan.columns * sizes.cell, 16);
  plan.siblings_offset = plan.nodes_offset + slots * plan.columns * sizes.state;
  plan.ranks_offset = round_up(plan.siblings_offset + levels * plan.columns * sizes.state, 16);
  plan.bounds_offset = plan.ranks_offset + 2 * slots;
  const int bounds = plan.restarts == restart_by::keys ? positions : ragged ? plan.piece / 4 : 0;
  plan.shared_bytes = plan.bounds_offset + 2 * (bounds + 4);
}

// `extent` is the length of the scanned axis, and with offsets the weight of the segments' ends too.
inline scan_tiling plan_scan(const layout& shape, restart_by restarts, std::int64_t extent,
                             const scan_sizes& sizes) {
  scan_tiling plan{};
  plan.restarts = restarts;
  plan.axes = choose_tile_axes(shape);
  const std::int64_t width = plan.axes.columns.extent;
  const std::int64_t outputs = index_count(shape.kept);
  const bool ragged = restarts != restart_by::row;
  // Every piece of every output needs a mailbox, of twice the state's size. Pieces must be long enough for
  // that.
  const std::int64_t budget = scratch_budget(outputs * shape.reduced[0].extent * sizes.element) / 4 * 3;
  const std::int64_t least_piece = greater<std::int64_t>(
      ceil_power(ceil_div(outputs * extent, budget) * 2 * round_up(sizes.state, 4)), scan_chunk);

  for (int capacity = floor_power(tuning.scan_tile_bytes / sizes.cell);; capacity /= 2) {
    if (!ragged && extent <= capacity / lesser<std::int64_t>(width, 32)) {
      plan.piece = static_cast<int>(extent);
      plan.columns = even_piece(width, capacity / extent);
      plan.pitch = plan.columns < 32 ? choose_pitch(plan.piece, plan.columns) : plan.piece;
      plan.rows =
          even_piece(plan.axes.rows.extent, greater<std::int64_t>(capacity / (plan.pitch * width), 1));
    } else {
      const int share = ragged ? capacity / 2 : capacity;
      plan.columns = even_piece(width, clamp<std::int64_t>(share / least_piece, 1, tuning.scan_columns));
      plan.pitch = plan.piece = greater(floor_power((share + share / 8) / plan.columns), scan_chunk);
      plan.rows = 1;
    }
    plan.pieces = restarts == restart_by::offsets ? extent / plan.piece + 1
                                                  : ceil_div<std::int64_t>(extent, plan.piece);
    lay_out_shared(plan, sizes);
    if (plan.shared_bytes <= max_shared_bytes) break;
    if (capacity <= 1)
      fail(status::unsupported_type, "the element and state types are too large for shared memory");
  }

  const std::int64_t column_tiles = ceil_div<std::int64_t>(width, plan.columns);
  const std::int64_t row_tiles = ceil_div<std::int64_t>(plan.axes.rows.extent, plan.rows);
  const std::int64_t lines = outputs / (plan.axes.rows.extent * width) * row_tiles * column_tiles;
  plan.column_tiles = block_divider(column_tiles);
  plan.row_tiles = block_divider(row_tiles);
  plan.lines = block_divider(lines);
  plan.tiles = lines * plan.pieces;
  return plan;
}

}  // namespace warpfold::detail
