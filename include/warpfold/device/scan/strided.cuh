// Any strided scan, in a single pass and in registers. plan/scan/strided.hpp describes a tile's slots.
//
// A scan moves twice the bytes of a reduction. That leaves time to load, shuffle and store each value on its
// own, and so to take every layout and type in the same way.
#pragma once

#include <concepts>
#include <cstdint>

#include "warpfold/device/grid/column_look_back.cuh"
#include "warpfold/device/load/sink.cuh"
#include "warpfold/device/load/source.cuh"
#include "warpfold/device/plan/indexer.hpp"
#include "warpfold/device/plan/scan/strided.hpp"
#include "warpfold/device/scan/pipeline.cuh"

namespace warpfold::detail {

// Where a tile starts in the arrays, and its last slot that exists.
struct strided_tile_bounds {
  byte_offsets origin;
  tile_coordinates corner;

  WARPFOLD_DEVICE strided_tile_bounds(const strided_scan_work& work, const indexer& index, int number) {
    const auto& [rows, columns] = work.axes;
    const division<int> by_across = work.tiles_across.divide(number);
    const division<int> by_column = work.column_tiles.divide(by_across.remainder);
    const division<int> by_row = work.row_tiles.divide(by_column.quotient);
    origin = work.tile_strides.to({by_column.remainder, by_across.quotient, by_row.remainder});
    if (by_row.quotient > 0) {
      const offset_set outer = index.output(by_row.quotient * rows.extent * columns.extent);
      origin.input += outer.input * work.element_bytes.input;
      origin.output += outer.output * work.element_bytes.output;
    }
    corner = {by_column.remainder + 1 < work.column_tiles.value() ? highest<int> : work.last_corner.column,
              by_across.quotient + 1 < work.tiles_along ? highest<int> : work.last_corner.position,
              by_row.remainder + 1 < work.row_tiles.value() ? highest<int> : work.last_corner.row};
  }
};

// A thread's slots. An idle one reads `first` instead, since no result depends on it.
struct slot_run {
  static constexpr bool packed = false;
  const byte_offsets* offsets;
  const unsigned char* first;
  std::uint32_t existing;

  // Without ptx::keep, the compiler computes every address before it branches on the type, and spills them.
  [[nodiscard]] WARPFOLD_DEVICE const unsigned char* at(int j, int /*k*/) const {
    const bool exists = (ptx::keep(static_cast<int>(existing)) >> j & 1) != 0;
    return ptx::keep(first) + (exists ? offsets[j].input : 0);
  }
};

// A Scan for pipeline.cuh.
template <class Source, class Op, class Sink, class Initial>
struct strided_scan {
  using state = state_of<Op>;
  static constexpr int inputs = reads_two_arrays<Source> ? 2 : 1;
  static constexpr int values =
      strided_values_per_thread(sizeof(state), sizeof(typename Source::value), inputs);
  static constexpr int group = 1;
  static constexpr int blocks = strided_blocks_per_sm(sizeof(state), inputs);

  Source from;
  Op op;
  Sink sink;
  Initial initial;
  bool exclusive;
  strided_scan_work work;
  indexer index;

  WARPFOLD_DEVICE void prefetch(int tile) const {
    if (work.contiguous_bytes == 0) return;
    const operand_array& input = from.arrays[operand::input];
    const unsigned char* const first = input.data + strided_tile_bounds(work, index, tile).origin.input;
    const unsigned char* const end = first + lesser(work.contiguous_bytes, input.end - first);
    prefetch_within(first, end);
    if constexpr (reads_two_arrays<Source>) from.prefetch_beside(first, end);
  }

  WARPFOLD_DEVICE void start(const scan_step& step, state* states) const {
    const auto [origin, corner] = strided_tile_bounds(work, index, step.tile);
    const tile_coordinates own = work.fields.coordinates(first_slot(step));
    const std::uint32_t existing = work.register_columns.within(corner.column - own.column) &
                                   work.register_positions.within(corner.position - own.position) &
                                   work.register_rows.within(corner.row - own.row);
    const byte_offsets first = work.slot_strides.to(own);
    targets(step).output[threadIdx.x] = origin.output + first.output;
    targets(step).existing[threadIdx.x] = existing;
    const unsigned char* const tile_input = from.arrays[operand::input].data + origin.input;
    if (is_warp_idle(existing)) return start_idle(step, tile_input, states);

    const unsigned char* const input = tile_input + (existing != 0 ? first.input : 0);
    if constexpr (reads_two_arrays<Source>) {
      from.template fill_slots<values>({work, index, step.tile, first_slot(step), input, existing}, states);
    } else {
      load(step, input, existing, states);
    }
    scan_across_lanes(states);
    scan_across_registers<values>(states);
    set_warp_total(step, states[values - 1]);
  }

  WARPFOLD_DEVICE void publish(const scan_step& step) const {
    if (work.tiles_along == 1) return;
    earlier(step).publish([&](int sequence) {
      const int bits = work.fields.scanned_warp_bits();
      const int first = sequence >> work.fields.columns_end << bits;
      const auto total_of = [&](int warp) { return warp_total(step, warp, sequence & column_mask()); };
      const int last = first + (1 << bits) - 1;
      state total = total_of(last);
      visit_left_warps(op, last, 1 << bits, total_of,
                       [&](const state& left) { total = op.combine(left, total); });
      return total;
    });
  }

  WARPFOLD_DEVICE void wait_for_carries(const scan_step& step) const { earlier(step).wait_for_carries(); }

  WARPFOLD_DEVICE void finish(const scan_step& step, state* states) const {
    const std::uint32_t existing = targets(step).existing[threadIdx.x];
    if (is_warp_idle(existing)) return;
    prefixes<Op, values> own(op, states);
    const int bits = work.fields.scanned_warp_bits();
    visit_left_warps(
        op, step.warp, 1 << bits, [&](int warp) { return warp_total(step, warp, column()); },
        [&](const state& carry) { own.take_in(carry); });
    const column_look_back<Op> tiles = earlier(step);
    const int sequence = (step.warp >> bits << work.fields.columns_end) + column();
    WARPFOLD_ROLLED
    for (int rank = 0; rank < tiles.carry_count(); ++rank) own.take_in(tiles.carry(rank, sequence));
    const state before = own.settle(initial(op));
    if (!reads_two_arrays<Source> && exclusive) shift(states, before);

    sink.visit([&]<class Out>(std::type_identity<Out>) {
      unsigned char* const first =
          ptx::keep(reinterpret_cast<unsigned char*>(sink.output) + targets(step).output[threadIdx.x]);
      const auto store_those = [&](std::uint32_t wanted) {
        WARPFOLD_UNROLL
        for (int j = 0; j < values; ++j) {
          store_if((wanted >> j & 1) != 0, first + work.register_offsets[j].output,
                   finish_as<Out>(op, states[j], index_of(step, j) + (exclusive ? 0 : 1)));
        }
      };
      // Unless some lane has only a part of its slots, the stores need no test each.
      if (__any_sync(whole_warp, existing != 0 && existing != every_register) != 0) {
        store_those(existing);
      } else if (existing != 0) {
        store_those(every_register);
      }
    });
  }

 private:
  static constexpr std::uint32_t every_register = (std::uint64_t{1} << values) - 1;

  WARPFOLD_DEVICE static store_targets& targets(const scan_step& step) {
    return step.shared<store_targets>()[step.buffer];
  }
  WARPFOLD_DEVICE static state* shared_states(const scan_step& step) {
    return reinterpret_cast<state*>(step.shared<store_targets>() + 2);
  }
  WARPFOLD_DEVICE static int first_slot(const scan_step& step) {
    return step.warp * warp_size * values + lane_index();
  }
  WARPFOLD_DEVICE static bool is_warp_idle(std::uint32_t existing) {
    return __any_sync(whole_warp, existing != 0) == 0;
  }

  WARPFOLD_DEVICE void load(const scan_step& step, const unsigned char* input, std::uint32_t existing,
                            state* states) const {
    items<typename Source::value, values> loaded;
    constexpr int batch = lesser(values, 16);
    WARPFOLD_UNROLL
    for (int j = 0; j < values; j += batch)
      from.elements.template read<batch, 1>(loaded.item + j,
                                            slot_run{work.register_offsets + j, input, existing >> j});
    WARPFOLD_UNROLL
    for (int j = 0; j < values; ++j) states[j] = lift(op, loaded.item[j], index_of(step, j));
  }

  // A warp with no slot in the array still has its total combined into the tile's. It uses the tile's first
  // value for that, so that the operator meets only real states.
  WARPFOLD_DEVICE void start_idle(const scan_step& step, const unsigned char* tile_input,
                                  state* states) const {
    if constexpr (reads_two_arrays<Source>) {
      set_warp_total(step, op.identity());
    } else if (work.tiles_along > 1) {
      items<typename Source::value, 1> first;
      from.elements.template read<1, 1>(first.item, strided_run<int>{tile_input, 0, false});
      set_warp_total(step, lift(op, first.item[0], index_of(step, 0)));
    }
    leave_idle<values>(op, states);
  }

  // The index along the scan of register j. An operator may use it as a subscript, so it is in range for an
  // idle slot too.
  [[nodiscard]] WARPFOLD_DEVICE std::int64_t index_of(const scan_step& step, int j) const {
    const std::int64_t start = std::int64_t{work.tiles_across.divide(step.tile).quotient}
                               << work.fields.position_bits();
    return lesser(start + work.fields.coordinates(first_slot(step) + (j << lane_bits)).position,
                  index.length() - 1);
  }
  [[nodiscard]] WARPFOLD_DEVICE int column_mask() const { return (1 << work.fields.columns_end) - 1; }
  [[nodiscard]] WARPFOLD_DEVICE int column() const { return lane_index() & column_mask(); }
  // The last lane with this lane's column.
  [[nodiscard]] WARPFOLD_DEVICE int last_lane() const {
    return lane_index() | (warp_size - 1 - column_mask());
  }

  // If a double were shuffled as two words, the compiler would carry every state round the loops in both
  // forms.
  WARPFOLD_DEVICE static state from_lane(const state& own, int lane) {
    if constexpr (std::same_as<state, double>) {
      return __shfl_sync(whole_warp, own, lane);
    } else {
      return shuffle(own, lane);
    }
  }

  WARPFOLD_DEVICE void scan_across_lanes(state* states) const {
    const int lane = lane_index();
    const int end = lesser(1 << work.fields.positions_end, +warp_size);
    WARPFOLD_ROLLED
    for (int bit = column_mask() + 1; bit < end; bit *= 2) {
      const int source = (lane & -2 * bit) | (last_lane() & (bit - 1));
      WARPFOLD_UNROLL
      for (int j = 0; j < values; ++j) {
        const state carry = from_lane(states[j], source);
        if ((lane & bit) != 0) states[j] = op.combine(carry, states[j]);
      }
    }
  }

  template <int N>
  WARPFOLD_DEVICE void scan_across_registers(state* states) const {
    if constexpr (N > 1) {
      scan_across_registers<N / 2>(states);
      if (work.fields.positions_end < lane_bits + log2_of(N)) return;
      WARPFOLD_UNROLL
      for (int middle = N / 2; middle < values; middle += N) {
        const state carry = from_lane(states[middle - 1], last_lane());
        WARPFOLD_UNROLL
        for (int j = middle; j < middle + N / 2; ++j) states[j] = op.combine(carry, states[j]);
      }
    }
  }

  // Moves the prefixes one position on. `before` goes into the warp's first position, and the first of each
  // row.
  WARPFOLD_DEVICE void shift(state* states, const state& before) const {
    const int source = lane_index() + warp_size - 1 - column_mask();
    const bool wraps = lane_index() == last_lane();
    const int positions = (1 << work.fields.positions_end) - 1 - column_mask();
    WARPFOLD_UNROLL
    for (int j = values - 1; j >= 0; --j) {
      const state moved =
          from_lane(pick(wraps, j > 0 ? states[greater(j - 1, 0)] : before, states[j]), source);
      states[j] = pick((((j << lane_bits) | lane_index()) & positions) == 0, before, moved);
    }
  }

  [[nodiscard]] WARPFOLD_DEVICE state& warp_total(const scan_step& step, int warp, int column) const {
    return shared_states(step)[(((step.buffer << warp_bits) + warp) << work.fields.columns_end) + column];
  }
  WARPFOLD_DEVICE void set_warp_total(const scan_step& step, const state& total) const {
    if (lane_index() == last_lane()) warp_total(step, step.warp, column()) = total;
  }

  [[nodiscard]] WARPFOLD_DEVICE column_look_back<Op> earlier(const scan_step& step) const {
    const int bits = work.fields.sequence_bits();
    return {op,
            step.schedule.queue.statuses<state>() + (std::int64_t{step.tile} << bits),
            step.schedule.queue.epoch(),
            std::int64_t{work.tiles_across.value()} << bits,
            work.tiles_across.divide(step.tile).quotient,
            1 << bits,
            bits,
            shared_states(step) + work.warp_total_count()};
  }
};

}  // namespace warpfold::detail
