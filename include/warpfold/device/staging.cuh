// Copying a tile into shared memory, as staging.hpp planned it. No operator or element type appears here.
#pragma once

#include <cstdint>

#include "warpfold/device/launch.cuh"
#include "warpfold/device/source.cuh"
#include "warpfold/device/staging.hpp"

namespace warpfold::detail {

// What one block stages: the box, cut short at the array's edges, and where it starts.
struct tile_place {
  tile_box box;
  offset_set origin;  // Of the first output's first value.
  std::int64_t first_position;
};

WARPFOLD_DEVICE int misalignment(const void* address) {
  return static_cast<int>(reinterpret_cast<std::uintptr_t>(address) % 16);
}

// Starts copying `runs` runs from `first` on: `run_bytes` each, and `total_bytes` in all.
WARPFOLD_DEVICE void copy_runs(const staging& plan, const operand_array& array, const unsigned char* first,
                               int runs, int run_bytes, int total_bytes) {
  const int start = plan.offset + misalignment(first);
  const int slots = runs > 1 ? runs * plan.windows.value() : ceil_div(misalignment(first) + total_bytes, 16);
  WARPFOLD_ROLLED
  for (int slot = static_cast<int>(threadIdx.x); slot < slots; slot += static_cast<int>(blockDim.x)) {
    const auto [run, window] = plan.windows.divide(slot);
    const int run_start = start + run * plan.pitch;
    const int into_run = 16 * window - run_start % 16U;
    if (into_run >= lesser(run_bytes, total_bytes - run * run_bytes)) continue;
    const unsigned char* const from = first + run * plan.run_stride + into_run;
    unsigned char* const to = dynamic_shared() + run_start + into_run;
    if (from >= array.begin && from + 16 <= array.end) {
      ptx::start_copy<16>(to, from);
    } else {
      WARPFOLD_ROLLED
      for (int byte = 0; byte < 16; ++byte) {
        if (from + byte >= array.begin && from + byte < array.end) to[byte] = from[byte];
      }
    }
  }
}

// Moves the same few pieces of each of a tile's rows.
template <class Unit, int Pieces>
WARPFOLD_DEVICE void gather_rows(const unsigned char* (&from)[Pieces], int (&to)[Pieces], int rows,
                                 std::int64_t from_step, int to_step) {
  WARPFOLD_ROLLED
  for (int row = 0; row < rows; ++row) {
    Unit held[Pieces];
    WARPFOLD_UNROLL
    for (int i = 0; i < Pieces; ++i) {
      if constexpr (sizeof(Unit) >= 4) {
        ptx::start_copy<sizeof(Unit)>(dynamic_shared() + to[i] + row * to_step, from[i] + row * from_step);
      } else {
        held[i] = *reinterpret_cast<const Unit*>(from[i] + row * from_step);
      }
    }
    if constexpr (sizeof(Unit) < 4) {
      WARPFOLD_UNROLL
      for (int i = 0; i < Pieces; ++i)
        *reinterpret_cast<Unit*>(dynamic_shared() + to[i] + row * to_step) = held[i];
    }
  }
}

// Any strides. A thread finds a few pieces of the first row, which is the costly part, and copies them from
// each row. Where a row is too small for the block, groups of threads take the rows in turn.
WARPFOLD_DEVICE void gather(const staging& plan, const operand_array& array, operand which,
                            const indexer& index, const tile_axes& axes, const tile_place& tile, int chunk) {
  constexpr int pieces = 4;
  const int thread = static_cast<int>(threadIdx.x);
  const int threads = static_cast<int>(blockDim.x);
  const int units = tile.box.positions * tile.box.columns / plan.unit;
  const int lanes = lesser(ceil_div(units, pieces), threads);
  const int groups = threads / lanes;
  const int group = thread / lanes;
  if (group >= lesser(groups, tile.box.rows)) return;
  const int rows = ceil_div(tile.box.rows - group, groups);
  const std::int64_t row_stride = component(axes.rows.stride, which) * array.element_bytes;
  const unsigned char* const origin = array.address(component(tile.origin, which)) + group * row_stride;

  WARPFOLD_ROLLED
  for (int next = thread % lanes; next < units; next += pieces * lanes) {
    const unsigned char* from[pieces];
    int to[pieces];
    WARPFOLD_UNROLL
    for (int i = 0; i < pieces; ++i) {
      // Past the end, a thread repeats its own first piece.
      int position = (next + i * lanes < units ? next + i * lanes : next) * plan.unit;
      int column = 0;
      if (tile.box.columns > 1) {
        column = position % tile.box.columns;
        position /= tile.box.columns;
      }
      const std::int64_t offset = component(index.position(tile.first_position + position), which) +
                                  component(axes.columns.stride, which) * column;
      const int whole = chunk == chunk_length ? position / chunk_length : 0;
      from[i] = origin + offset * array.element_bytes;
      to[i] = plan.offset + group * plan.row_step + whole * plan.chunk_step +
              (position - whole * chunk_length) * plan.position_step + column * plan.column_step;
    }
    const std::int64_t from_step = groups * row_stride;
    const int to_step = groups * plan.row_step;
    switch (plan.unit * array.element_bytes) {
      case 1: gather_rows<std::uint8_t>(from, to, rows, from_step, to_step); break;
      case 2: gather_rows<std::uint16_t>(from, to, rows, from_step, to_step); break;
      case 4: gather_rows<std::uint32_t>(from, to, rows, from_step, to_step); break;
      case 8: gather_rows<std::uint64_t>(from, to, rows, from_step, to_step); break;
      default: gather_rows<uint4>(from, to, rows, from_step, to_step); break;
    }
  }
}

WARPFOLD_DEVICE const unsigned char* first_byte(const operand_array& array, operand which,
                                                const indexer& index, const tile_place& tile) {
  return array.address(component(tile.origin, which) + component(index.step(), which) * tile.first_position);
}

// Brings a tile into shared memory, and returns where each array's first element is. Every thread of the
// block must call; the data is there after ptx::finish_copies and a barrier.
template <class Source>
WARPFOLD_DEVICE per_operand<int> start_staging(const Source& from, const per_operand<staging>& plans,
                                               const indexer& index, const tile_axes& axes,
                                               const tile_place& tile, int chunk) {
  const auto [rows, positions, columns] = tile.box;
  from.for_each_operand([&, rows = rows, positions = positions, columns = columns](operand which) {
    const staging& plan = plans[which];
    const operand_array& array = from.arrays[which];
    if (positions == 0) return;
    if (plan.cut == run_per::gather) return gather(plan, array, which, index, axes, tile, chunk);
    const int line = columns * array.element_bytes;
    const int total = rows * positions * line;
    const int runs = plan.cut == run_per::row        ? rows
                     : plan.cut == run_per::position ? positions
                     : plan.cut == run_per::chunk    ? ceil_div(positions, +chunk_length)
                                                     : 1;
    const int lines = plan.cut == run_per::row        ? positions
                      : plan.cut == run_per::position ? 1
                      : plan.cut == run_per::chunk    ? chunk_length
                                                      : rows * positions;
    copy_runs(plan, array, first_byte(array, which, index, tile), runs, lines * line, total);
  });
  per_operand<int> starts;
  WARPFOLD_UNROLL
  for (int i = 0; i < operand_count; ++i) {
    const auto which = static_cast<operand>(i);
    const int skew = misalignment(first_byte(from.arrays[which], which, index, tile));
    starts[which] = plans[which].offset + (plans[which].cut == run_per::gather ? 0 : skew);
  }
  return starts;
}

}  // namespace warpfold::detail
