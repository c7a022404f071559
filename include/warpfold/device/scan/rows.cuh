// Scans of long, contiguous, aligned rows, of which a flat array is one, with vectorised loads and stores.
//
// A warp's part of a tile arrives in several loads, each of one vector a lane.
#pragma once

#include <cstdint>

#include "warpfold/device/load/sink.cuh"
#include "warpfold/device/load/source.cuh"
#include "warpfold/device/plan/scan/rows.hpp"
#include "warpfold/device/scan/pipeline.cuh"
#include "warpfold/warp/reduce.cuh"

namespace warpfold::detail {

// Turns a warp's loads into prefixes within the warp.
template <int Vector, int Loads, class Op>
WARPFOLD_DEVICE void scan_loads(const Op& op, state_of<Op>* states) {
  if constexpr (Loads == 1) {
    scan_block<Vector>(op, states);
    scan_lanes<warp_size, Vector>(op, states, whole_warp);
  } else {
    constexpr int half = Vector * Loads / 2;
    scan_loads<Vector, Loads / 2>(op, states);
    scan_loads<Vector, Loads / 2>(op, states + half);
    const state_of<Op> carry = shuffle(states[half - 1], warp_size - 1);
    WARPFOLD_UNROLL
    for (int j = half; j < 2 * half; ++j) states[j] = op.combine(carry, states[j]);
  }
}

// The total of a warp's loads, in every lane. It takes a fraction of the time that their prefixes take.
template <int Vector, int Loads, class Op>
WARPFOLD_DEVICE state_of<Op> fold_loads(const Op& op, const state_of<Op>* states) {
  using state = state_of<Op>;
  state total = reduce_loads<Loads>(
      lane_index(),
      [&](int load) { return fold_states<Vector>(op, load * Vector, [&](int j) { return states[j]; }); },
      [](int /*number*/) { return true; },
      [&](const state& left, const state& right, int /*number*/) -> state {
        return op.combine(left, right);
      });
  WARPFOLD_UNROLL
  for (int bit = Loads; bit < warp_size; bit *= 2) total = join_lanes(op, total, bit, true);
  WARPFOLD_UNROLL
  for (int bit = 1; bit < Loads; bit *= 2) total = join_lanes(op, total, bit, true);
  return total;
}

// The type that loads or stores this many bytes in one instruction.
template <int Bytes>
using machine_vector = std::conditional_t<
    Bytes == 16, uint4,
    std::conditional_t<Bytes == 8, uint2,
                       std::conditional_t<Bytes == 4, std::uint32_t,
                                          std::conditional_t<Bytes == 2, std::uint16_t, std::uint8_t>>>>;

// A Scan for pipeline.cuh.
template <class In, class Out, class Op, class Transform, class Initial>
struct row_scan {
  using state = state_of<Op>;
  static constexpr row_scan_shape shape = row_scan_shape_for(sizeof(In), sizeof(Out), sizeof(state));
  static constexpr int values = shape.values_per_thread;
  static constexpr int group = 16 / ceil_power(sizeof(state));
  static constexpr int blocks = shape.blocks_per_sm;

  const In* input;
  Out* output;
  Op op;
  Transform transform;
  Initial initial;
  bool exclusive;
  row_scan_work work;

  WARPFOLD_DEVICE void prefetch(int tile) const {
    const auto [along, row] = work.rows.divide(tile);
    const In* const first = input + row * work.row_stride.input;
    const std::int64_t start = std::int64_t{along} * tile_size;
    prefetch_within(first + start, first + lesser(start + tile_size, work.length));
  }

  WARPFOLD_DEVICE void start(const scan_step& step, state* states) const {
    load(step, states);
    scan_loads<vector, loads>(op, states);
    earlier(step).set_warp_total(states[values - 1]);
  }

  // Does both `start` and `publish`, but publishes the total before it computes the prefixes.
  WARPFOLD_DEVICE void publish_and_start(const scan_step& step, state* states) const {
    load(step, states);
    earlier(step).set_warp_total(fold_loads<vector, loads>(op, states));
    __syncthreads();
    publish(step);
    scan_loads<vector, loads>(op, states);
  }

  WARPFOLD_DEVICE void publish(const scan_step& step) const { earlier(step).publish(); }
  WARPFOLD_DEVICE void wait_for_carries(const scan_step& step) const { earlier(step).wait_for_carries(); }

  WARPFOLD_DEVICE void finish(const scan_step& step, state* states) const {
    prefixes<Op, values> walk(op, states);
    earlier(step).visit_carries([&](const state& carry) { walk.take_in(carry); });
    const state before = walk.settle(initial(op));
    if (exclusive) {
      WARPFOLD_UNROLL
      for (int i = loads - 1; i >= 0; --i) {
        const state previous = i == 0 ? before : shuffle(states[greater(i * vector - 1, 0)], warp_size - 1);
        shift_lanes<warp_size, vector>(states + i * vector, previous, whole_warp);
      }
    }
    store(range_of(step), states);
  }

 private:
  static constexpr int vector = shape.vector;
  static constexpr int loads = values / vector;
  static constexpr int tile_size = shape.tile();

  struct thread_range {
    int row;
    std::int64_t first;
    int room;      // From there to the row's end. It may be negative.
    bool is_full;  // Whether all the values of the whole warp exist.
  };

  [[nodiscard]] WARPFOLD_DEVICE thread_range range_of(const scan_step& step) const {
    const auto [along, row] = work.rows.divide(step.tile);
    const std::int64_t start = std::int64_t{along} * tile_size + step.warp * warp_size * values;
    const auto room = static_cast<int>(lesser<std::int64_t>(work.length - start, tile_size));
    return {row, start + lane_index() * vector, room - lane_index() * vector, room >= warp_size * values};
  }

  // Where value j of a lane lies, from its first.
  WARPFOLD_DEVICE static constexpr int offset_of(int j) {
    return j / vector * warp_size * vector + j % vector;
  }

  [[nodiscard]] WARPFOLD_DEVICE look_back<Op> earlier(const scan_step& step) const {
    const auto [along, row] = work.rows.divide(step.tile);
    const tile_queue& queue = step.schedule.queue;
    tile_status<state>* const statuses =
        queue.statuses<state>() + row * look_back_statuses(work.tiles_per_row);
    return {op, statuses, queue.epoch(), step.warp, along, work.tiles_per_row, step.buffer};
  }

  WARPFOLD_DEVICE void load(const scan_step& step, state* states) const {
    const thread_range own = range_of(step);
    const In* const from = input + own.row * work.row_stride.input + own.first;
    if (own.is_full) {
      raw_vector<In, vector> raw[loads];
      WARPFOLD_UNROLL
      for (int i = 0; i < loads; ++i) {
        const auto loaded =
            *reinterpret_cast<const machine_vector<vector * sizeof(In)>*>(from + offset_of(i * vector));
        memcpy(raw[i].words, &loaded, sizeof(loaded));
      }
      WARPFOLD_UNROLL
      for (int j = 0; j < values; ++j)
        states[j] = lift(op, transform(raw[j / vector][j % vector]), own.first + offset_of(j));
    } else {
      // Past the row's end, a lane reads the last value again. No result depends on a later value.
      WARPFOLD_UNROLL
      for (int j = 0; j < values; ++j) {
        const int offset = lesser(offset_of(j), own.room - 1);
        states[j] = lift(op, transform(from[offset]), own.first + offset);
      }
    }
  }

  WARPFOLD_DEVICE void store(const thread_range& own, const state* states) const {
    using stored = machine_vector<vector * sizeof(Out)>;
    Out* const to = output + own.row * work.row_stride.output + own.first;
    const auto result = [&](int j) {
      return finish_as<Out>(op, states[j], own.first + offset_of(j) + (exclusive ? 0 : 1));
    };
    if (own.is_full) {
      WARPFOLD_UNROLL
      for (int i = 0; i < loads; ++i) {
        items<Out, vector> results;
        WARPFOLD_UNROLL
        for (int j = 0; j < vector; ++j) results.item[j] = result(i * vector + j);
        ptx::store_vector(reinterpret_cast<stored*>(to + offset_of(i * vector)), bit_cast<stored>(results));
      }
    } else {
      WARPFOLD_UNROLL
      for (int j = 0; j < values; ++j) {
        if (offset_of(j) < own.room) to[offset_of(j)] = result(j);
      }
    }
  }
};

// For a single wave of tiles. A block that has only one tile needs fewer registers, and can compute its
// prefixes while its carries are on their way.
template <class Scan>
__global__ void __launch_bounds__(scan_threads_per_block, 4)
    scan_single_wave_kernel(const __grid_constant__ Scan scan,
                            const __grid_constant__ scan_schedule schedule) {
  prefetch_first_tiles(scan, schedule.work);
  ptx::follow_previous_kernel();
  const scan_step step{schedule, warp_index(), schedule.queue.take(), 0};
  prefetch_after(scan, step.tile, schedule.work);
  items<typename Scan::state, Scan::values> states;
  scan.publish_and_start(step, states.item);
  scan.wait_for_carries(step);
  scan.finish(step, states.item);
}

}  // namespace warpfold::detail
