// Staging a tile that has no long, evenly spaced runs. Each piece of it is located on its own.
#pragma once

#include <cstdint>

#include "warpfold/device/load/vectors.cuh"
#include "warpfold/device/plan/indexer.hpp"
#include "warpfold/device/plan/staging.hpp"
#include "warpfold/device/runtime/launch.cuh"

namespace warpfold::detail {

// A thread's units in one row of a tile. A unit outside the tile has a negative destination, and the address
// of one that is inside.
struct gathered_units {
  const unsigned char* from[gather_batch];
  int to[gather_batch];
};

// Calls `copy(units)` for each of a thread's batches. Locating a unit is the costly step, so a thread takes
// the same units from several rows. `locate(positions, output, addresses)` finds some positions of the tile.
template <class Locate, class Copy>
WARPFOLD_DEVICE void for_each_gathered_batch(const staging& plan, const gather_order& order,
                                             const tile_extents& tile, const unsigned char* first_output,
                                             int first_line, const Locate& locate, const Copy& copy) {
  WARPFOLD_ROLLED
  for (int number = static_cast<int>(threadIdx.x); number < order.count();
       number += static_cast<int>(blockDim.x)) {
    const gather_place first = order.place(number, first_line);
    const int column = first.across * plan.gather_columns;
    if (first.row >= tile.rows || column >= tile.columns) continue;
    const int start = plan.offset + first.row * plan.row_step + column * plan.column_step;
    gathered_units units;
    int positions[gather_batch];
    WARPFOLD_UNROLL
    for (int i = 0; i < gather_batch; ++i) {
      const int position = first.position + i * order.step();
      const bool exists = static_cast<unsigned>(position) < static_cast<unsigned>(tile.positions);
      positions[i] = exists ? position : 0;
      units.to[i] = (exists ? start : INT32_MIN) + positions[i] * plan.position_step +
                    (positions[i] >> tile.chunk_shift) * plan.chunk_padding;
    }
    locate(positions, first_output + (first.row * plan.row_stride + column * plan.column_stride), units.from);
    WARPFOLD_ROLLED
    for (int row = first.row;;) {
      copy(units);
      row += order.row_groups();
      if (row >= tile.rows) break;
      WARPFOLD_UNROLL
      for (int i = 0; i < gather_batch; ++i) {
        units.from[i] += order.row_groups() * plan.row_stride;
        units.to[i] += order.row_groups() * plan.row_step;
      }
    }
  }
}

// Copies one Word of each unit.
template <class Word>
WARPFOLD_DEVICE void gather_words(const gathered_units& units) {
  if constexpr (sizeof(Word) >= 4) {
    WARPFOLD_UNROLL
    for (int i = 0; i < gather_batch; ++i)
      ptx::start_copy<sizeof(Word)>(dynamic_shared() + units.to[i], units.from[i], units.to[i] >= 0);
  } else {
    Word held[gather_batch];
    WARPFOLD_UNROLL
    for (int i = 0; i < gather_batch; ++i) held[i] = ptx::load_narrow<Word>(units.from[i]);
    WARPFOLD_UNROLL
    for (int i = 0; i < gather_batch; ++i) {
      if (units.to[i] >= 0) *dynamic_shared<Word>(units.to[i]) = held[i];
    }
  }
}

// Copies the vectors that hold some units. If `mends`, each unit is the start of a run, and the bytes before
// it in its vector are left as they are.
WARPFOLD_DEVICE void gather_vectors(const operand_array& array, const gathered_units& units, bool mends) {
  const unsigned char* addresses[gather_batch];
  WARPFOLD_UNROLL
  for (int i = 0; i < gather_batch; ++i) addresses[i] = units.from[i] - (units.to[i] & 15);
  word_vector vectors[gather_batch];
  load_unaligned(vectors, addresses, array.begin, array.end);
  if (mends) {
    WARPFOLD_UNROLL
    for (int i = 0; i < gather_batch; ++i) {
      if (units.to[i] < 0) continue;
      keep_bytes(vectors[i], units.to[i] & 15, 16,
                 bit_cast<word_vector>(*dynamic_shared<uint4>(units.to[i] & -16)));
    }
  }
  WARPFOLD_UNROLL
  for (int i = 0; i < gather_batch; ++i) {
    if (units.to[i] >= 0) *dynamic_shared<uint4>(units.to[i] & -16) = bit_cast<uint4>(vectors[i]);
  }
}

WARPFOLD_DEVICE void gather_elements(int load_bytes, const gathered_units& units) {
  if (load_bytes == 16) return gather_words<uint4>(units);
  if (load_bytes == 8) return gather_words<std::uint64_t>(units);
  if (load_bytes == 4) return gather_words<std::uint32_t>(units);
  if (load_bytes == 2) return gather_words<std::uint16_t>(units);
  gather_words<std::uint8_t>(units);
}

// Gathers a tile whose plan has a map of the positions. Every thread of the block must call.
//
// Vectors take two passes. The first fills each vector from the run that it starts in. Where another run
// starts within a vector, the second replaces the rest of it.
WARPFOLD_DEVICE void gather_by_map(const staging& plan, const operand_array& array, const tile_extents& tile,
                                   const unsigned char* first_output, int first_position) {
  const auto locate = [&](int (&positions)[gather_batch], const unsigned char* output,
                          const unsigned char** addresses) {
    WARPFOLD_UNROLL
    for (int& position : positions) position += first_position;
    int offsets[gather_batch];
    plan.positions.locate(positions, 0, offsets);
    WARPFOLD_UNROLL
    for (int i = 0; i < gather_batch; ++i)
      addresses[i] = ptx::advance(output, offsets[i], array.element_bytes);
  };
  const auto take = [&](const gather_order& order, const auto& copy) {
    for_each_gathered_batch(plan, order, tile, first_output, order.first_line(first_position), locate, copy);
  };
  if (plan.method == copy_method::gather_elements) {
    return take(plan.orders[0],
                [&](const gathered_units& units) { gather_elements(plan.gather_load_bytes, units); });
  }
  WARPFOLD_ROLLED
  for (int pass = 0; pass < 2 && plan.orders[pass].count() > 0; ++pass) {
    if (pass > 0) __syncthreads();
    take(plan.orders[pass], [&](const gathered_units& units) { gather_vectors(array, units, pass > 0); });
  }
}

// Gathers any other tile, whose units may take several loads. That is rare, so this is not inlined, although
// it must then read the plan from memory.
__device__ __noinline__ inline void gather_by_indexer(const staging& plan, int element_bytes, operand which,
                                                      const indexer& index, tile_extents tile,
                                                      const unsigned char* first_output,
                                                      std::int64_t first_position) {
  const auto locate = [&](const int (&positions)[gather_batch], const unsigned char* output,
                          const unsigned char** addresses) {
    WARPFOLD_UNROLL
    for (int i = 0; i < gather_batch; ++i)
      addresses[i] = output + component(index.position(first_position + positions[i]), which) * element_bytes;
  };
  const auto copy = [&](gathered_units units) {
    WARPFOLD_ROLLED
    for (int left = plan.gather_bytes; left > 0; left -= plan.gather_load_bytes) {
      gather_elements(plan.gather_load_bytes, units);
      WARPFOLD_UNROLL
      for (int i = 0; i < gather_batch; ++i) {
        units.from[i] += plan.gather_load_bytes;
        units.to[i] += plan.gather_load_bytes;
      }
    }
  };
  for_each_gathered_batch(plan, plan.orders[0], tile, first_output, 0, locate, copy);
}

}  // namespace warpfold::detail
