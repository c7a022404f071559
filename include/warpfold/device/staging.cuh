// Copying a tile into shared memory, as staging.hpp planned it. No operator or element type appears here.
#pragma once

#include <cstdint>

#include "warpfold/device/launch.cuh"
#include "warpfold/device/source.cuh"
#include "warpfold/device/staging.hpp"

namespace warpfold::detail {

WARPFOLD_DEVICE int misalignment(const void* address) {
  return static_cast<int>(reinterpret_cast<std::uintptr_t>(address) % 16);
}

// Copies as much of a window as belongs to the array.
WARPFOLD_DEVICE void copy_within(const operand_array& array, unsigned char* to, const unsigned char* window) {
  if (window >= array.begin && window + 16 <= array.end) return ptx::start_copy<16>(to, window);
  WARPFOLD_ROLLED
  for (int byte = 0; byte < 16; ++byte) {
    if (window + byte >= array.begin && window + byte < array.end) to[byte] = window[byte];
  }
}

// Starts copying runs from `first` on: `run_bytes` each, and `total_bytes` in all. A thread keeps to one
// window of each run that it visits, so a copy costs a few additions. Guarded copies stay within the array's
// bounds.
template <bool Guarded>
WARPFOLD_DEVICE void copy_windows(const staging& plan, const operand_array& array, const unsigned char* first,
                                  int run_bytes, int total_bytes) {
  const auto [group, lane] = plan.lanes.divide(static_cast<int>(threadIdx.x));
  if (group >= plan.groups) return;
  const int stride_bytes = plan.groups * run_bytes;
  const std::int64_t from_step = plan.groups * plan.run_stride;
  const int to_step = plan.groups * plan.pitch;
  WARPFOLD_ROLLED
  for (int into = 16 * lane; into < run_bytes + plan.slack; into += 16 * plan.lanes.value()) {
    auto from = reinterpret_cast<std::uintptr_t>(first + group * plan.run_stride + into);
    int to = plan.offset + misalignment(first) + group * plan.pitch + into;
    int left = total_bytes + (into == 0 ? 0 : plan.slack) - into - group * run_bytes;
    const auto copy_next = [&] {
      const auto* const window =
          reinterpret_cast<const unsigned char*>(from / 16 * 16);  // NOLINT(performance-no-int-to-ptr)
      if constexpr (Guarded) {
        copy_within(array, dynamic_shared() + (to & -16), window);
      } else {
        ptx::start_copy<16>(dynamic_shared() + (to & -16), window);
      }
      from += from_step;
      to += to_step;
    };
    constexpr int burst = Guarded ? 1 : 8;
    WARPFOLD_ROLLED
    for (; left > (burst - 1) * stride_bytes; left -= burst * stride_bytes) {
      WARPFOLD_UNROLL
      for (int i = 0; i < burst; ++i) copy_next();
    }
    WARPFOLD_ROLLED
    for (; burst > 1 && left > 0; left -= stride_bytes) copy_next();
  }
}

WARPFOLD_DEVICE void copy_runs(const staging& plan, const operand_array& array, const unsigned char* first,
                               const tile_box& box) {
  const int line = box.columns * array.element_bytes;
  int total_bytes = box.rows * box.positions * line;
  int run_bytes = plan.pitch;
  std::int64_t reach = total_bytes;  // From the first run's start to the last one's.
  if (plan.cut == run_per::tile) {
    total_bytes += misalignment(first);
    first -= misalignment(first);
  } else {
    const bool by_row = plan.cut == run_per::row;
    const bool by_chunk = plan.cut == run_per::chunk;
    run_bytes = by_row ? box.positions * line : line << (by_chunk ? box.chunk_shift : 0);
    reach = ((by_row ? box.rows : by_chunk ? box.chunks() : box.positions) - 1) * plan.run_stride;
  }
  if (first + lesser<std::int64_t>(reach, 0) - plan.slack >= array.begin &&
      first + greater<std::int64_t>(reach, 0) + (run_bytes + 32) <= array.end) {
    copy_windows<false>(plan, array, first, run_bytes, total_bytes);
  } else {
    copy_windows<true>(plan, array, first, run_bytes, total_bytes);
  }
}

// Moves the same few pieces of each of a tile's rows, but for those that go to -1.
template <class Unit, int Pieces>
WARPFOLD_DEVICE void gather_rows(const unsigned char* (&from)[Pieces], int (&to)[Pieces], int rows,
                                 std::int64_t from_step, int to_step) {
  WARPFOLD_ROLLED
  for (int row = 0; row < rows; ++row) {
    Unit held[Pieces];
    WARPFOLD_UNROLL
    for (int i = 0; i < Pieces; ++i) {
      if constexpr (sizeof(Unit) >= 4) {
        if (to[i] >= 0)
          ptx::start_copy<sizeof(Unit)>(dynamic_shared() + to[i] + row * to_step, from[i] + row * from_step);
      } else {
        held[i] = *reinterpret_cast<const Unit*>(from[i] + row * from_step);
      }
    }
    if constexpr (sizeof(Unit) < 4) {
      WARPFOLD_UNROLL
      for (int i = 0; i < Pieces; ++i) {
        if (to[i] >= 0) *reinterpret_cast<Unit*>(dynamic_shared() + to[i] + row * to_step) = held[i];
      }
    }
  }
}

// Any strides. A thread finds a few pieces of the first row, which is the costly part, and copies them from
// each row. Where a row is too small for the block, groups of threads take the rows in turn.
// Not inlined, since it would be a third of every kernel and of the time to compile it.
__device__ __noinline__ inline void gather(const staging& shared_plan, const operand_array& array,
                                           operand which, const indexer& index, std::int64_t row_step,
                                           std::int64_t column_step, tile_box box, std::int64_t start,
                                           std::int64_t first_position) {
  const staging plan = shared_plan;
  constexpr int pieces = 4;
  const int thread = static_cast<int>(threadIdx.x);
  const int threads = static_cast<int>(blockDim.x);
  const int units = box.positions * box.columns / plan.unit;
  const int lanes = lesser(ceil_div(units, pieces), threads);
  const int groups = threads / lanes;
  const int group = thread / lanes;
  if (group >= lesser(groups, box.rows)) return;
  const int rows = ceil_div(box.rows - group, groups);
  const std::int64_t row_stride = row_step * array.element_bytes;
  const unsigned char* const origin = array.address(start) + group * row_stride;

  WARPFOLD_ROLLED
  for (int next = thread % lanes; next < units; next += pieces * lanes) {
    const unsigned char* from[pieces];
    int to[pieces];
    WARPFOLD_UNROLL
    for (int i = 0; i < pieces; ++i) {
      // Past the end, a thread finds its own first piece again, and drops it.
      int position = (next + i * lanes < units ? next + i * lanes : next) * plan.unit;
      int column = 0;
      if (box.columns > 1) {
        column = position % box.columns;
        position /= box.columns;
      }
      const std::int64_t offset =
          component(index.position(first_position + position), which) + column_step * column;
      const int chunk = position >> box.chunk_shift;
      from[i] = origin + offset * array.element_bytes;
      to[i] = plan.offset + group * plan.row_step + chunk * plan.chunk_step +
              (position - (chunk << box.chunk_shift)) * plan.position_step + column * plan.column_step;
      if (next + i * lanes >= units) to[i] = -1;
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
                                               const tile_place& tile) {
  from.for_each_operand([&](operand which) {
    if (tile.box.positions == 0) return;
    if (plans[which].cut == run_per::gather) {
      return gather(plans[which], from.arrays[which], which, index, component(axes.rows.stride, which),
                    component(axes.columns.stride, which), tile.box, component(tile.origin, which),
                    tile.first_position);
    }
    copy_runs(plans[which], from.arrays[which], first_byte(from.arrays[which], which, index, tile), tile.box);
  });
  per_operand<int> starts;
  WARPFOLD_UNROLL
  for (int i = 0; i < operand_count; ++i) {
    const auto which = static_cast<operand>(i);
    const int skew = misalignment(first_byte(from.arrays[which], which, index, tile));
    starts[which] = plans[which].offset + (plans[which].cut == run_per::gather ? 0 : skew);
    if (i == 0 || (i == 1 ? Source::is_paired : Source::is_masked)) starts[which] = ptx::keep(starts[which]);
  }
  return starts;
}

}  // namespace warpfold::detail
