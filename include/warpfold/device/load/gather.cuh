// Staging a tile that has no long, evenly spaced runs. Each piece of it is located on its own. These
// functions are not inlined, because they would be half of every kernel.
#pragma once

#include <cstdint>

#include "warpfold/device/load/vectors.cuh"
#include "warpfold/device/plan/indexer.hpp"
#include "warpfold/device/plan/staging.hpp"
#include "warpfold/device/runtime/launch.cuh"

namespace warpfold::detail {

// Copies those of some bytes that belong to the array. Only its two ends need this.
WARPFOLD_DEVICE void copy_bytes_within(const operand_array& array, unsigned char* to,
                                       const unsigned char* from, int count) {
  WARPFOLD_ROLLED
  for (int byte = 0; byte < count; ++byte) {
    if (from + byte >= array.begin && from + byte < array.end) to[byte] = from[byte];
  }
}

// Where the first column of a position lies in shared memory.
WARPFOLD_DEVICE int gathered_offset(const staging& plan, const tile_extents& tile, int row, int position) {
  const int chunk = position >> tile.chunk_shift;
  return plan.offset + row * plan.row_step + chunk * plan.chunk_step +
         (position - (chunk << tile.chunk_shift)) * plan.position_step;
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
// threads take the rows in turn.
__device__ __noinline__ inline void gather_elements(const staging& shared_plan, int element_bytes,
                                                    operand which, const indexer& index, tile_extents tile,
                                                    const unsigned char* first_output,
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
  const unsigned char* const origin = first_output + group * plan.row_stride;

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
      from[i] = origin + plan.column_stride * column +
                (plan.has_position_map ? shared_plan.positions(static_cast<int>(logical))
                                       : component(index.position(logical), which) * element_bytes);
      to[i] = gathered_offset(plan, tile, group, position) + column * plan.column_step;
      if (!exists) to[i] = -1;
    }
    const std::int64_t from_step = groups * plan.row_stride;
    const int to_step = groups * plan.row_step;
    WARPFOLD_ROLLED
    for (int byte = 0; byte < plan.gather_width * element_bytes; byte += plan.gather_load_bytes) {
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

// A vector of a gathered tile. `to` is its offset in shared memory, plus the number of bytes at its start
// that must be left as they are. It is -1 if there is no such vector.
struct vector_move {
  const unsigned char* from;
  int to;
};

// The first pass fills each vector from the run that it starts in. Where another run starts within a vector,
// the second pass replaces the rest of it.
WARPFOLD_DEVICE vector_move locate_vector(const staging& plan, const tile_extents& tile, int element_bytes,
                                          const unsigned char* first_output, int first_position, int pass,
                                          int number) {
  const auto [row, in_row] = plan.moves_per_row[pass].divide(number);
  int position = 0;
  int into = 0;  // From the position's first column to the vector, in bytes.
  bool exists = row < tile.rows;
  if (pass == 0) {
    const auto [index, vector] = plan.vectors_per_position.divide(in_row);
    position = index << plan.vector_shift;
    into = 16 * vector;
    exists &= into < tile.columns * element_bytes;
  } else {
    const int first_start = plan.run_length.value() - plan.run_length.divide(first_position).remainder;
    position = lesser(first_start, tile.positions) + in_row * lesser(plan.run_length.value(), tile.positions);
    into = -(position * element_bytes & 15);
    exists &= into != 0;
  }
  if (!exists || position >= tile.positions) return {nullptr, -1};
  return {first_output + (row * plan.row_stride + plan.positions(first_position + position) + into),
          gathered_offset(plan, tile, row, position) + greater(into, 0)};
}

// Takes tiles whose columns, or else whose innermost positions, are contiguous for 16 bytes or more. A vector
// may start anywhere in global memory, so it is cut out of the five aligned words that cover it. Every thread
// of the block must call.
__device__ __noinline__ inline void gather_vectors(const staging& plan, const operand_array& array,
                                                   tile_extents tile, const unsigned char* first_output,
                                                   int first_position) {
  constexpr int at_once = 3;  // More would make the calling kernels spill.
  const auto threads = static_cast<int>(blockDim.x);
  WARPFOLD_ROLLED
  for (int pass = 0; pass < 2 && plan.moves_per_row[pass].value() > 0; ++pass) {
    if (pass > 0) __syncthreads();
    WARPFOLD_ROLLED
    for (int next = static_cast<int>(threadIdx.x); next < tile.rows * plan.moves_per_row[pass].value();
         next += at_once * threads) {
      // Load all the words, and only then use any. The low two bits of `places` hold their misalignment.
      std::uint32_t words[at_once][5];
      int places[at_once];
      WARPFOLD_UNROLL
      for (int i = 0; i < at_once; ++i) {
        auto [from, to] = locate_vector(plan, tile, array.element_bytes, first_output, first_position, pass,
                                        next + i * threads);
        const int skew = misalignment(from) % 4;
        if (to >= 0 && (from - skew < array.begin || from - skew + sizeof(words[i]) > array.end)) {
          copy_bytes_within(array, dynamic_shared() + to, from + to % 16, 16 - to % 16);
          to = -1;
        }
        places[i] = 4 * to + skew;
        WARPFOLD_UNROLL
        for (int k = 0; k < 5; ++k) words[i][k] = to >= 0 ? ptx::load_word(from - skew + 4 * k) : 0;
      }
      WARPFOLD_UNROLL
      for (int i = 0; i < at_once; ++i) {
        if (places[i] < 0) continue;
        raw_vector<std::uint32_t, 4> vector;
        WARPFOLD_UNROLL
        for (int k = 0; k < 4; ++k)
          vector.words[k] = __funnelshift_r(words[i][k], words[i][k + 1], 8 * places[i]);
        uint4& target = *dynamic_shared<uint4>(places[i] >> 2 & -16);
        if (pass > 0)
          keep_bytes(vector, places[i] >> 2 & 15, 16, bit_cast<raw_vector<std::uint32_t, 4>>(target));
        target = bit_cast<uint4>(vector);
      }
    }
  }
}

}  // namespace warpfold::detail
