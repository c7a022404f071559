// How scan/strided.cuh and segments/scan.cuh read the maps of a linear recurrence, from arrays of any float
// types.
//
// Widening an element waits for its load. So the elements of both arrays are first loaded as bits, which puts
// all of a thread's loads in flight together.
#pragma once

#include <cstdint>

#include "warpfold/device/load/runs.cuh"
#include "warpfold/device/plan/indexer.hpp"
#include "warpfold/device/plan/recurrence.hpp"
#include "warpfold/ops/affine.hpp"
#include "warpfold/warp/shuffle.cuh"

namespace warpfold::detail {

// A thread's slots in a tile of scan/strided.cuh.
struct thread_slots {
  const strided_scan_work& work;
  const indexer& index;
  int tile;
  int first_slot;
  const unsigned char* input;  // Of the first slot.
  std::uint32_t existing;      // A bit for each register.

  [[nodiscard]] WARPFOLD_DEVICE offset_set offsets_of(int own_register) const {
    const auto& [rows, columns] = work.axes;
    const tile_coordinates own = work.fields.coordinates(first_slot + (own_register << lane_bits));
    const division<int> by_across = work.tiles_across.divide(tile);
    const division<int> by_column = work.column_tiles.divide(by_across.remainder);
    const division<int> by_row = work.row_tiles.divide(by_column.quotient);
    const offset_set at =
        columns.stride * ((std::int64_t{by_column.remainder} << work.fields.column_bits()) + own.column) +
        index.step() * ((std::int64_t{by_across.quotient} << work.fields.position_bits()) + own.position) +
        rows.stride * ((std::int64_t{by_row.remainder} << work.fields.row_bits()) + own.row);
    return by_row.quotient > 0 ? at + index.output(by_row.quotient * rows.extent * columns.extent) : at;
  }

  // A bit for each register that holds the first value of a sequence.
  [[nodiscard]] WARPFOLD_DEVICE std::uint32_t first_values() const {
    const bool has_some =
        tile < work.tiles_across.value() && work.fields.coordinates(first_slot).position == 0;
    return has_some ? existing & work.register_positions.within(0) : 0;
  }
};

// `A` is the type of the arithmetic. No element is wider.
template <class A>
struct recurrence_source {
  using value = affine_map<A>;
  static constexpr int inputs = 2;

  operands arrays;  // Only b, as the input.
  dtype b_type;
  recurrence_terms terms;
  recurrence_slots slots;

  // Given a range of b's bytes.
  WARPFOLD_DEVICE void prefetch_beside(const unsigned char* first, const unsigned char* end) const {
    if (slots.a_lies_as_b)
      prefetch_within(terms.a.data + (first - b().data), terms.a.data + (end - b().data));
  }

  // The whole warp must call.
  template <int N>
  WARPFOLD_DEVICE void fill_slots(const thread_slots& own, value* maps) const {
    constexpr auto every_register = static_cast<std::uint32_t>((std::uint64_t{1} << N) - 1);
    const std::int64_t a_offset = terms.a.data != nullptr ? own.offsets_of(0).partner : 0;
    const auto read_those = [&](std::uint32_t wanted) {
      read<N>(
          maps, wanted, own.input, [&](int j) { return own.work.register_offsets[j].input; }, a_offset,
          slots.a_varies, [&](int j) { return slots.offsets[j]; });
    };
    // Inside the array, the loads need no test each.
    if (__all_sync(whole_warp, own.existing == every_register) != 0) {
      read_those(every_register);
    } else {
      read_those(own.existing);
    }

    if (!terms.has_initial) return;
    WARPFOLD_ROLLED
    for (std::uint32_t left = own.first_values(); left != 0; left &= left - 1) {
      const int first = __ffs(static_cast<int>(left)) - 1;
      const A initial = terms.initial_at<A>(own.offsets_of(first));
      WARPFOLD_UNROLL
      for (int j = 0; j < N; ++j) {
        if (j == first) maps[j].b = maps[j](initial);
      }
    }
  }

  // `origin` is that of the thread's column in a segment_scan_tile, and `step` is from position to position.
  template <class Tile>
  WARPFOLD_DEVICE void fill_cells(const Tile& tile, const segment_scan_work& work, const offset_set& origin,
                                  const offset_set& step) const {
    constexpr int batch = 64 / sizeof(A);
    const int cell_step = ptx::keep(padded_cell(work.positions_apart));
    const std::int64_t b_step = step.input * work.positions_apart * b().element_bytes;
    const std::int64_t a_step = step.partner * work.positions_apart * terms.a.element_bytes;
    tile.for_each_batch(batch, [&](int first, int count, auto* cells) {
      const offset_set at = origin + step * first;
      value maps[batch];
      read<batch>(
          maps, (1U << count) - 1, b().address(at.input), [&](int j) { return j * b_step; }, at.partner,
          a_step != 0, [&](int j) { return j * a_step; });
      WARPFOLD_UNROLL
      for (int j = 0; j < batch; ++j, cells += cell_step) {
        if (j < count) cells->value = maps[j];
      }
    });
  }

  // Folds `initial` into the first value of each segment. Every thread must call, after a barrier.
  template <class Tile>
  WARPFOLD_DEVICE void start_segments(const Tile& tile, const offset_set& origin,
                                      std::int64_t segments) const {
    if (!terms.has_initial) return;
    tile.for_each_first_value([&](std::int64_t segment, value& map) {
      if (segment >= 0 && segment < segments) map.b = map(terms.initial_at<A>(origin, segment));
    });
    __syncthreads();
  }

 private:
  using word = bits_of<A>;
  static constexpr dtype_set element_types =
      sizeof(A) == 8 ? float_types : float_types & ~set_of(dtype::float64);

  [[nodiscard]] WARPFOLD_DEVICE const operand_array& b() const { return arrays[operand::input]; }

  // Reads the maps that have a bit in `wanted`. The two functions give each one's distance in bytes from the
  // first.
  template <int N, class BytesToB, class BytesToA>
  WARPFOLD_DEVICE void read(value* maps, std::uint32_t wanted, const unsigned char* first_b,
                            const BytesToB& bytes_to_b, std::int64_t a_offset, bool a_varies,
                            const BytesToA& bytes_to_a) const {
    word a_bits[N];
    word b_bits[N];
    load_bits(b_bits, wanted, b().element_bytes, first_b, bytes_to_b);
    if (a_varies) {
      load_bits(a_bits, wanted, terms.a.element_bytes, terms.a.address(a_offset), bytes_to_a);
      widen_bits(a_bits, terms.a.type);
    } else {
      const A same = wanted != 0 ? terms.a.at<A>(a_offset) : 0;
      WARPFOLD_UNROLL
      for (word& bits : a_bits) bits = bit_cast<word>(same);
    }
    widen_bits(b_bits, b_type);
    WARPFOLD_UNROLL
    for (int j = 0; j < N; ++j) maps[j] = {bit_cast<A>(a_bits[j]), bit_cast<A>(b_bits[j])};
  }

  template <int N, class BytesTo>
  WARPFOLD_DEVICE static void load_bits(word (&bits)[N], std::uint32_t wanted, int element_bytes,
                                        const unsigned char* first, const BytesTo& bytes_to) {
    // The compiler computes all the addresses between two branches first, and would spill more than a batch.
    constexpr int batch = lesser(N, 16);
    WARPFOLD_UNROLL
    for (int start = 0; start < N; start += batch) {
      const auto load = [&]<class Element>(std::type_identity<Element>) {
        const unsigned char* const own_first = ptx::keep(first);
        WARPFOLD_UNROLL
        for (int j = start; j < start + batch; ++j)
          bits[j] = ptx::load_if<Element>((wanted >> j & 1) != 0, own_first + bytes_to(j));
      };
      const int bytes = ptx::keep(element_bytes);
      if (bytes == 2) {
        load(std::type_identity<std::uint16_t>{});
      } else if (sizeof(word) == 8 && bytes == 8) {
        load(std::type_identity<word>{});
      } else {
        load(std::type_identity<std::uint32_t>{});
      }
    }
  }

  // From the bits of elements to those of their values as an A.
  template <int N>
  WARPFOLD_DEVICE static void widen_bits(word (&bits)[N], dtype type) {
    visit_storage<element_types>(type, [&]<class T>(std::type_identity<T>) {
      ptx::keep_branch();
      WARPFOLD_UNROLL
      for (word& each : bits) each = bit_cast<word>(convert<A>(bit_cast<T>(static_cast<bits_of<T>>(each))));
    });
  }
};

}  // namespace warpfold::detail
