// Copying a tile into shared memory, as plan/staging.hpp laid it out. No operator or element type appears
// here.
#pragma once

#include <cstdint>

#include "warpfold/device/load/source.cuh"
#include "warpfold/device/plan/indexer.hpp"
#include "warpfold/device/plan/staging.hpp"
#include "warpfold/device/runtime/launch.cuh"

namespace warpfold::detail {

// Copies as much of an aligned vector as belongs to the array.
WARPFOLD_DEVICE void copy_within(const operand_array& array, unsigned char* to, const unsigned char* vector) {
  if (vector >= array.begin && vector + 16 <= array.end) return ptx::start_copy<16>(to, vector);
  WARPFOLD_ROLLED
  for (int byte = 0; byte < 16; ++byte) {
    if (vector + byte >= array.begin && vector + byte < array.end) to[byte] = vector[byte];
  }
}

// Starts copying runs from `first` on, of `run_bytes` each and `total_bytes` in all. A thread copies the same
// vector of each run that it visits, so a copy costs only a few additions. Guarded copies stay within the
// array.
template <bool Guarded>
WARPFOLD_DEVICE void copy_vectors(const staging& plan, const operand_array& array, const unsigned char* first,
                                  int run_bytes, int total_bytes) {
  const auto [run, rank] = plan.threads_per_run.divide(static_cast<int>(threadIdx.x));
  if (run >= plan.runs_at_once) return;
  const int pass_bytes = plan.runs_at_once * run_bytes;
  const std::int64_t from_step = plan.runs_at_once * plan.global_pitch;
  const int to_step = plan.runs_at_once * plan.shared_pitch;
  WARPFOLD_ROLLED
  for (int into = 16 * rank; into < run_bytes + plan.slack; into += 16 * plan.threads_per_run.value()) {
    auto from = reinterpret_cast<std::uintptr_t>(first + run * plan.global_pitch + into);
    int to = plan.offset + misalignment(first) + run * plan.shared_pitch + into;
    int left = total_bytes + (into == 0 ? 0 : plan.slack) - into - run * run_bytes;
    const auto copy_next = [&] {
      const auto* const vector =
          reinterpret_cast<const unsigned char*>(from / 16 * 16);  // NOLINT(performance-no-int-to-ptr)
      if constexpr (Guarded) {
        copy_within(array, dynamic_shared() + (to & -16), vector);
      } else {
        ptx::start_copy<16>(dynamic_shared() + (to & -16), vector);
      }
      from += from_step;
      to += to_step;
    };
    constexpr int unrolled = Guarded ? 1 : 8;
    WARPFOLD_ROLLED
    for (; left > (unrolled - 1) * pass_bytes; left -= unrolled * pass_bytes) {
      WARPFOLD_UNROLL
      for (int i = 0; i < unrolled; ++i) copy_next();
    }
    WARPFOLD_ROLLED
    for (; unrolled > 1 && left > 0; left -= pass_bytes) copy_next();
  }
}

WARPFOLD_DEVICE void copy_runs(const staging& plan, const operand_array& array, const unsigned char* first,
                               const tile_extents& tile) {
  const int position_bytes = tile.columns * array.element_bytes;
  int total_bytes = tile.rows * tile.positions * position_bytes;
  int run_bytes = plan.shared_pitch;
  std::int64_t reach = total_bytes;  // From the first run's start to the last one's.
  if (plan.method == copy_method::one_run) {
    total_bytes += misalignment(first);
    first -= misalignment(first);
  } else {
    const bool by_row = plan.method == copy_method::run_per_row;
    const bool by_chunk = plan.method == copy_method::run_per_chunk;
    run_bytes =
        by_row ? tile.positions * position_bytes : position_bytes << (by_chunk ? tile.chunk_shift : 0);
    reach = ((by_row ? tile.rows : by_chunk ? tile.chunks() : tile.positions) - 1) * plan.global_pitch;
  }
  // Only the tiles at the array's two ends need guards.
  if (first + lesser<std::int64_t>(reach, 0) - plan.slack >= array.begin &&
      first + greater<std::int64_t>(reach, 0) + (run_bytes + run_padding) <= array.end) {
    copy_vectors<false>(plan, array, first, run_bytes, total_bytes);
  } else {
    copy_vectors<true>(plan, array, first, run_bytes, total_bytes);
  }
}

// Copies one Word, which starts `byte` bytes in, of the same few units of each of a tile's rows. A unit whose
// destination is -1 is skipped.
template <class Word, int Count>
WARPFOLD_DEVICE void gather_rows(const unsigned char* (&from)[Count], int (&to)[Count], int byte, int rows,
                                 std::int64_t from_step, int to_step) {
  std::int64_t from_row = byte;
  WARPFOLD_ROLLED
  for (int row = 0, to_row = byte; row < rows; ++row, from_row += from_step, to_row += to_step) {
    Word held[Count];
    WARPFOLD_UNROLL
    for (int i = 0; i < Count; ++i) {
      if constexpr (sizeof(Word) >= 4) {
        if (to[i] >= 0) ptx::start_copy<sizeof(Word)>(dynamic_shared() + to[i] + to_row, from[i] + from_row);
      } else {
        held[i] = *reinterpret_cast<const Word*>(from[i] + from_row);
      }
    }
    if constexpr (sizeof(Word) < 4) {
      WARPFOLD_UNROLL
      for (int i = 0; i < Count; ++i) {
        if (to[i] >= 0) *dynamic_shared<Word>(to[i] + to_row) = held[i];
      }
    }
  }
}

// Takes any strides, in units of `gather_width` elements. A thread locates a few units in the first row,
// which is the costly step, and copies them from every row. Where a row is too small for the block, groups of
// threads take the rows in turn. It is not inlined, because it would be a third of every kernel.
__device__ __noinline__ inline void gather(const staging& shared_plan, const operand_array& array,
                                           operand which, const indexer& index, std::int64_t row_step,
                                           std::int64_t column_step, tile_extents tile, std::int64_t start,
                                           std::int64_t first_position) {
  const staging plan = shared_plan;
  constexpr int at_once = 4;
  const int thread = static_cast<int>(threadIdx.x);
  const int threads = static_cast<int>(blockDim.x);
  const int units = tile.positions * tile.columns / plan.gather_width;
  const int group_size = lesser(ceil_div(units, at_once), threads);
  const int groups = threads / group_size;
  const int group = thread / group_size;
  if (group >= lesser(groups, tile.rows)) return;
  const int rows = ceil_div(tile.rows - group, groups);
  const std::int64_t row_stride = row_step * array.element_bytes;
  const unsigned char* const origin = array.address(start) + group * row_stride;

  WARPFOLD_ROLLED
  for (int next = thread % group_size; next < units; next += at_once * group_size) {
    const unsigned char* from[at_once];
    int to[at_once];
    WARPFOLD_UNROLL
    for (int i = 0; i < at_once; ++i) {
      // Past the end, a thread locates its first unit again and then skips it.
      const bool exists = next + i * group_size < units;
      int position = (exists ? next + i * group_size : next) * plan.gather_width;
      int column = 0;
      if (tile.columns > 1) {
        column = position % tile.columns;
        position /= tile.columns;
      }
      const std::int64_t logical = first_position + position;
      const std::int64_t offset =
          column_step * column + (plan.has_position_map ? shared_plan.positions(static_cast<int>(logical))
                                                        : component(index.position(logical), which));
      const int chunk = position >> tile.chunk_shift;
      from[i] = origin + offset * array.element_bytes;
      to[i] = plan.offset + group * plan.row_step + chunk * plan.chunk_step +
              (position - (chunk << tile.chunk_shift)) * plan.position_step + column * plan.column_step;
      if (!exists) to[i] = -1;
    }
    const std::int64_t from_step = groups * row_stride;
    const int to_step = groups * plan.row_step;
    WARPFOLD_ROLLED
    for (int byte = 0; byte < plan.gather_width * array.element_bytes; byte += plan.gather_load_bytes) {
      switch (plan.gather_load_bytes) {
        case 1: gather_rows<std::uint8_t>(from, to, byte, rows, from_step, to_step); break;
        case 2: gather_rows<std::uint16_t>(from, to, byte, rows, from_step, to_step); break;
        case 4: gather_rows<std::uint32_t>(from, to, byte, rows, from_step, to_step); break;
        case 8: gather_rows<std::uint64_t>(from, to, byte, rows, from_step, to_step); break;
        case 16: gather_rows<uint4>(from, to, byte, rows, from_step, to_step); break;
        default: __builtin_unreachable();
      }
    }
  }
}

WARPFOLD_DEVICE const unsigned char* first_byte(const operand_array& array, operand which,
                                                const indexer& index, const placed_tile& tile) {
  return array.address(component(tile.origin, which) + component(index.step(), which) * tile.first_position);
}

// Starts bringing a tile into shared memory, and returns where each operand's first element will be. Every
// thread of the block must call. The data is there after ptx::finish_copies and a barrier.
template <class Source>
WARPFOLD_DEVICE per_operand<int> start_staging(const Source& from, const per_operand<staging>& plans,
                                               const indexer& index, const tile_axes& axes,
                                               const placed_tile& tile) {
  from.for_each_operand([&](operand which) {
    if (tile.extents.positions == 0) return;
    const operand_array& array = from.arrays[which];
    if (plans[which].method == copy_method::gather) {
      return gather(plans[which], array, which, index, component(axes.rows.stride, which),
                    component(axes.columns.stride, which), tile.extents, component(tile.origin, which),
                    tile.first_position);
    }
    copy_runs(plans[which], array, first_byte(array, which, index, tile), tile.extents);
  });
  per_operand<int> starts;
  WARPFOLD_UNROLL
  for (int i = 0; i < read_operands; ++i) {
    const auto which = static_cast<operand>(i);
    const int skew = misalignment(first_byte(from.arrays[which], which, index, tile));
    starts[which] = plans[which].offset + (plans[which].method == copy_method::gather ? 0 : skew);
    if (Source::may_read(which)) starts[which] = ptx::keep(starts[which]);
  }
  return starts;
}

}  // namespace warpfold::detail
