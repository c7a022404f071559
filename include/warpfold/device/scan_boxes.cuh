// Any strided scan, in one pass and in registers. A scan moves twice the bytes of a reduction, which leaves
// time to load, shuffle and store each value on its own, and so to take any layout and type the same way.
#pragma once

#include <concepts>
#include <cstdint>

#include "warpfold/device/box_tiling.hpp"
#include "warpfold/device/column_look_back.cuh"
#include "warpfold/device/scan_pipeline.cuh"

namespace warpfold::detail {

// Where a box starts in the arrays, and its last slot that exists.
struct box_bounds {
  byte_offsets origin;
  box_place corner;

  WARPFOLD_DEVICE box_bounds(const box_tiling& plan, const indexer& index, int number) {
    const auto& [rows, columns] = plan.axes;
    const division<int> by_line = plan.lines.divide(number);
    const division<int> by_column = plan.column_tiles.divide(by_line.remainder);
    const division<int> by_row = plan.row_tiles.divide(by_column.quotient);
    origin = plan.tile_steps.to({by_column.remainder, by_line.quotient, by_row.remainder});
    if (by_row.quotient > 0) {
      const offset_set outer = index.output(by_row.quotient * rows.extent * columns.extent);
      origin.input += outer.input * plan.element_bytes.input;
      origin.output += outer.output * plan.element_bytes.output;
    }
    corner = {by_column.remainder + 1 < plan.column_tiles.value() ? highest<int> : plan.last_corner.column,
              by_line.quotient + 1 < plan.pieces ? highest<int> : plan.last_corner.position,
              by_row.remainder + 1 < plan.row_tiles.value() ? highest<int> : plan.last_corner.row};
  }
};

// Nothing flows from an idle slot to one that exists, so any value can stand in for it.
struct box_run {
  static constexpr bool packed = false;
  const byte_offsets* offsets;
  const unsigned char* first;
  std::uint32_t existing;

  // Unless they are kept, the compiler works out every address before it asks for the type, and spills them.
  [[nodiscard]] WARPFOLD_DEVICE const unsigned char* at(int j, int /*run*/) const {
    const bool exists = (ptx::keep(static_cast<int>(existing)) >> j & 1) != 0;
    return ptx::keep(first) + (exists ? offsets[j].input : 0);
  }
};

// `sink.with_type(use)` calls `use(output, store)`, and `store(address, result, wanted)` writes a result if
// it is wanted.
template <class Source, class Op, class Sink, class Initial>
struct box_scan {
  using state = state_of<Op>;
  static constexpr int values = box_values(greater(sizeof(state), sizeof(typename Source::value)));
  static constexpr std::uint32_t every_register = (std::uint64_t{1} << values) - 1;
  static constexpr int group = 1;
  static constexpr int blocks = sizeof(state) <= 4 ? 3 : sizeof(state) <= 8 ? 2 : 1;
  static constexpr int warp_bit = lane_bits + log2_of(values);  // A slot's lowest bit that tells warps apart.

  Source from;
  Op op;
  Sink sink;
  Initial initial;
  bool exclusive;
  box_tiling plan;
  indexer index;

  WARPFOLD_DEVICE void prefetch(int tile) const {
    if (plan.dense_bytes == 0) return;
    const operand_array& input = from.arrays[operand::input];
    const unsigned char* const first = input.data + box_bounds(plan, index, tile).origin.input;
    prefetch_within(first, first + lesser(plan.dense_bytes, input.end - first));
  }

  WARPFOLD_DEVICE void start(const scan_step& step, state* states) const {
    const auto [origin, corner] = box_bounds(plan, index, step.tile);
    const box_place own = plan.shape.place(first_slot(step));
    const std::uint32_t existing = plan.register_columns.within(corner.column - own.column) &
                                   plan.register_positions.within(corner.position - own.position) &
                                   plan.register_rows.within(corner.row - own.row);
    const byte_offsets first = plan.slot_steps.to(own);
    notes(step).output[threadIdx.x] = origin.output + first.output;
    notes(step).existing[threadIdx.x] = existing;
    if (is_warp_idle(existing)) return leave_idle<values>(op, states);
    items<typename Source::value, values> loaded;
    const unsigned char* const input =
        from.arrays[operand::input].data + origin.input + (existing != 0 ? first.input : 0);
    constexpr int batch = lesser(values, 16);
    WARPFOLD_UNROLL
    for (int j = 0; j < values; j += batch)
      from.elements.template read<batch, 1>(loaded.item + j,
                                            box_run{plan.register_offsets + j, input, existing >> j});
    WARPFOLD_UNROLL
    for (int j = 0; j < values; ++j) states[j] = lift(op, loaded.item[j], index_of(step, j));
    scan_across_lanes(states);
    scan_across_registers<values>(states);
    if (lane_index() == last_lane()) total(step, step.warp, column()) = states[values - 1];
  }

  WARPFOLD_DEVICE void post(const scan_step& step) const {
    if (plan.pieces == 1) return;
    earlier(step).post([&](int output) {
      const int bits = plan.shape.scanned_warp_bits();
      const int first = output >> plan.shape.columns_end << bits;
      const auto total_of = [&](int warp) { return total(step, warp, output & column_mask()); };
      const int last = first + (1 << bits) - 1;
      state sum = total_of(last);
      visit_left_warps(op, last, 1 << bits, total_of,
                       [&](const state& left) { sum = op.combine(left, sum); });
      return sum;
    });
  }

  WARPFOLD_DEVICE void gather(const scan_step& step) const { earlier(step).gather(); }

  WARPFOLD_DEVICE void finish(const scan_step& step, state* states) const {
    const std::uint32_t existing = notes(step).existing[threadIdx.x];
    if (is_warp_idle(existing)) return;
    prefixes<Op, values> own(op, states);
    const int bits = plan.shape.scanned_warp_bits();
    visit_left_warps(
        op, step.warp, 1 << bits, [&](int warp) { return total(step, warp, column()); },
        [&](const state& sibling) { own.take_in(sibling); });
    const column_look_back<Op> boxes = earlier(step);
    const int output = (step.warp >> bits << plan.shape.columns_end) + column();
    WARPFOLD_ROLLED
    for (int rank = 0; rank < boxes.size(); ++rank) own.take_in(boxes.sibling(rank, output));
    const state before = own.settle(initial(op));
    if (exclusive) shift(states, before);

    sink.with_type([&](unsigned char* output, const auto& store) {
      unsigned char* const first = ptx::keep(output + notes(step).output[threadIdx.x]);
      const auto store_those = [&](std::uint32_t wanted) {
        WARPFOLD_UNROLL
        for (int j = 0; j < values; ++j) {
          const auto result = detail::finish(op, states[j], index_of(step, j) + (exclusive ? 0 : 1));
          store(first + plan.register_offsets[j].output, result, (wanted >> j & 1) != 0);
        }
      };
      if (is_warp_ragged(existing)) {
        store_those(existing);
      } else if (existing != 0) {
        store_those(every_register);
      }
    });
  }

 private:
  WARPFOLD_DEVICE static box_notes& notes(const scan_step& step) {
    return step.shared<box_notes>()[step.turn];
  }
  WARPFOLD_DEVICE static state* shared_states(const scan_step& step) {
    return reinterpret_cast<state*>(step.shared<box_notes>() + 2);
  }
  WARPFOLD_DEVICE static int first_slot(const scan_step& step) {
    return (step.warp << warp_bit) + lane_index();
  }
  WARPFOLD_DEVICE static bool is_warp_idle(std::uint32_t existing) {
    return __any_sync(whole_warp, existing != 0) == 0;
  }
  // Whether some lane has only a part of its slots. If not, its stores need no test each.
  WARPFOLD_DEVICE static bool is_warp_ragged(std::uint32_t existing) {
    return __any_sync(whole_warp, existing != 0 && existing != every_register) != 0;
  }
  // Along the scan, of register j. An operator may use it as a subscript, so it is in range for an idle slot
  // too.
  [[nodiscard]] WARPFOLD_DEVICE std::int64_t index_of(const scan_step& step, int j) const {
    const std::int64_t start = std::int64_t{plan.lines.divide(step.tile).quotient}
                               << plan.shape.position_bits();
    return lesser(start + plan.shape.place(first_slot(step) + (j << lane_bits)).position, index.length() - 1);
  }
  [[nodiscard]] WARPFOLD_DEVICE int column_mask() const { return (1 << plan.shape.columns_end) - 1; }
  [[nodiscard]] WARPFOLD_DEVICE int column() const { return lane_index() & column_mask(); }
  // Of this lane's column.
  [[nodiscard]] WARPFOLD_DEVICE int last_lane() const {
    return lane_index() | (warp_size - 1 - column_mask());
  }

  // Were a double moved as two words, the compiler would carry every state round the loops in both forms.
  WARPFOLD_DEVICE static state from_lane(const state& own, int lane) {
    if constexpr (std::same_as<state, double>) {
      return __shfl_sync(whole_warp, own, lane);
    } else {
      return shuffle(own, lane);
    }
  }

  WARPFOLD_DEVICE void scan_across_lanes(state* states) const {
    const int lane = lane_index();
    const int end = lesser(1 << plan.shape.positions_end, +warp_size);
    WARPFOLD_ROLLED
    for (int bit = column_mask() + 1; bit < end; bit *= 2) {
      const int source = (lane & -2 * bit) | (last_lane() & (bit - 1));
      WARPFOLD_UNROLL
      for (int j = 0; j < values; ++j) {
        const state sibling = from_lane(states[j], source);
        if ((lane & bit) != 0) states[j] = op.combine(sibling, states[j]);
      }
    }
  }

  template <int N>
  WARPFOLD_DEVICE void scan_across_registers(state* states) const {
    if constexpr (N > 1) {
      scan_across_registers<N / 2>(states);
      if (plan.shape.positions_end < lane_bits + log2_of(N)) return;
      WARPFOLD_UNROLL
      for (int middle = N / 2; middle < values; middle += N) {
        const state sibling = from_lane(states[middle - 1], last_lane());
        WARPFOLD_UNROLL
        for (int j = middle; j < middle + N / 2; ++j) states[j] = op.combine(sibling, states[j]);
      }
    }
  }

  // Moves the prefixes one position on, with `before` in the warp's first and in the first of each row.
  WARPFOLD_DEVICE void shift(state* states, const state& before) const {
    const int source = lane_index() + warp_size - 1 - column_mask();
    const bool wraps = lane_index() == last_lane();
    const int positions = (1 << plan.shape.positions_end) - 1 - column_mask();
    WARPFOLD_UNROLL
    for (int j = values - 1; j >= 0; --j) {
      const state moved =
          from_lane(pick(wraps, j > 0 ? states[greater(j - 1, 0)] : before, states[j]), source);
      states[j] = pick((((j << lane_bits) | lane_index()) & positions) == 0, before, moved);
    }
  }

  [[nodiscard]] WARPFOLD_DEVICE state& total(const scan_step& step, int warp, int column) const {
    return shared_states(step)[(((step.turn << box_warp_bits) + warp) << plan.shape.columns_end) + column];
  }

  [[nodiscard]] WARPFOLD_DEVICE column_look_back<Op> earlier(const scan_step& step) const {
    const int bits = plan.shape.output_bits();
    return {op,
            step.schedule.queue.boxes<state>() + (std::int64_t{step.tile} << bits),
            step.schedule.queue.epoch,
            std::int64_t{plan.lines.value()} << bits,
            plan.lines.divide(step.tile).quotient,
            1 << bits,
            bits,
            shared_states(step) + plan.total_states()};
  }
};

template <class Source, class Op, class Sink, class Initial>
void scan_boxes(const Source& from, const Op& op, const Sink& sink, const Initial& initial,
                const layout& shape, bool exclusive, cudaStream_t stream) {
  using scan = box_scan<Source, Op, Sink, Initial>;
  constexpr int state_bytes = sizeof(state_of<Op>);
  constexpr int mailbox_bytes = sizeof(mailbox<state_of<Op>>);
  const box_tiling plan =
      plan_boxes(shape, {from.arrays[operand::input].element_bytes, sink.element_bytes(),
                         greater<int>(state_bytes, sizeof(typename Source::value)), mailbox_bytes});
  run_scan(
      scan{from, op, sink, initial, exclusive, plan, indexer(shape)},
      {plan.tiles, plan.mailboxes() * mailbox_bytes, plan.shared_bytes(state_bytes), plan.gains_by_parking()},
      stream);
}

}  // namespace warpfold::detail
