// The linear recurrence along contiguous, aligned rows, forwards or backwards. A warp's part of a tile
// arrives as in rows.cuh. Rows that need at most half a tile's warps share a tile.
#pragma once

#include <cstdint>

#include "warpfold/device/plan/recurrence.hpp"
#include "warpfold/device/scan/rows.cuh"
#include "warpfold/ops/affine.hpp"

namespace warpfold::detail {

// A Scan for pipeline.cuh. T is the type of b and of the results.
template <class T>
struct recurrence_row_scan {
  using state = affine_map<float>;
  static constexpr row_scan_shape shape = row_scan_shape_for(sizeof(T), sizeof(T), sizeof(state));
  static constexpr int values = shape.values_per_thread;
  static constexpr int group = 16 / sizeof(state);
  static constexpr int blocks = shape.blocks_per_sm;

  const T* b;
  T* output;
  recurrence_terms terms;
  row_scan_work work;
  recurrence_rows rows;
  affine<float> op = {};

  WARPFOLD_DEVICE void prefetch(int tile) const {
    const auto [along, across] = work.rows.divide(tile);
    const std::int64_t start = std::int64_t{along} * tile_size;
    const std::int64_t count = lesser<std::int64_t>(work.length - start, tile_size);
    const std::int64_t lowest = rows.direction > 0 ? start : 1 - start - count;
    const std::int64_t end = lesser(first_row(across + 1), rows.count);
    WARPFOLD_ROLLED
    for (std::int64_t row = first_row(across); row < end; ++row) {
      const offset_set at = work.row_stride * row;
      prefetch_within(b + at.input + lowest, b + at.input + lowest + count);
      if (rows.a_varies) prefetch_within(a() + at.partner + lowest, a() + at.partner + lowest + count);
    }
  }

  WARPFOLD_DEVICE void start(const scan_step& step, state* states) const {
    const thread_range own = range_of(step);
    own.has_whole_vectors ? load_vectors(own, states) : load_singly(own, states);
    if (terms.has_initial && own.starts_row) states[0].b = states[0](terms.initial_at<float>(own.at));
    scan_loads<vector, loads>(op, states);
    earlier(step).set_warp_total(states[values - 1]);
  }

  WARPFOLD_DEVICE void publish(const scan_step& step) const { earlier(step).publish(); }
  WARPFOLD_DEVICE void wait_for_carries(const scan_step& step) const { earlier(step).wait_for_carries(); }

  WARPFOLD_DEVICE void finish(const scan_step& step, state* states) const {
    prefixes<affine<float>, values> walk(op, states);
    earlier(step).visit_carries([&](const state& carry) { walk.take_in(carry); }, 1 << rows.row_warp_bits);
    const thread_range own = range_of(step);
    T* const to = output + own.at.output + own.first;
    const auto result = [&](int j) { return finish_as<T>(op, states[j], 0); };
    if (!own.has_whole_vectors) {
      WARPFOLD_UNROLL
      for (int j = 0; j < values; ++j) {
        if (offset_of(j) < own.room) to[offset_of(j) * rows.direction] = result(j);
      }
      return;
    }
    with_direction([&]<int Direction>(std::integral_constant<int, Direction>) {
      WARPFOLD_UNROLL
      for (int i = 0; i < loads; ++i) {
        items<T, vector> results;
        WARPFOLD_UNROLL
        for (int j = 0; j < vector; ++j) results.item[place_in_vector<Direction>(j)] = result(i * vector + j);
        if (offset_of(i * vector) < own.room)
          ptx::store_vector(reinterpret_cast<uint4*>(to + vector_offset<Direction>(i)),
                            bit_cast<uint4>(results));
      }
    });
  }

 private:
  static constexpr int vector = shape.vector;
  static constexpr int loads = values / vector;
  static constexpr int tile_size = shape.tile();
  static constexpr int warp_values = warp_size * values;

  struct thread_range {
    offset_set at;       // Of its row.
    std::int64_t first;  // The offset of its first value from there.
    int room;            // The positions from that one to the row's end. It may be negative.
    bool starts_row;
    bool has_whole_vectors;  // In the whole warp, each vector lies either within the row or past its end.
  };

  [[nodiscard]] WARPFOLD_DEVICE const T* a() const { return reinterpret_cast<const T*>(terms.a.data); }

  [[nodiscard]] WARPFOLD_DEVICE std::int64_t first_row(int tile_across) const {
    return std::int64_t{tile_across} << (warp_bits - rows.row_warp_bits);
  }

  [[nodiscard]] WARPFOLD_DEVICE thread_range range_of(const scan_step& step) const {
    const auto [along, across] = work.rows.divide(step.tile);
    const std::int64_t row = first_row(across) + (step.warp >> rows.row_warp_bits);
    const std::int64_t start =
        std::int64_t{along} * tile_size + (step.warp & ((1 << rows.row_warp_bits) - 1)) * warp_values;
    const int room =
        row < rows.count ? static_cast<int>(clamp<std::int64_t>(work.length - start, 0, warp_values)) : 0;
    const std::int64_t position = start + lane_index() * vector;
    return {work.row_stride * row, rows.direction > 0 ? position : -position, room - lane_index() * vector,
            position == 0 && room > 0, room % vector == 0};
  }

  // The position of value j of a lane, from its first.
  WARPFOLD_DEVICE static constexpr int offset_of(int j) {
    return j / vector * warp_size * vector + j % vector;
  }

  // Where vector i of a lane starts in memory, from its first value, and where value j of a vector lies in
  // it.
  template <int Direction>
  WARPFOLD_DEVICE static constexpr int vector_offset(int i) {
    return Direction * offset_of(i * vector) - place_in_vector<Direction>(0);
  }
  template <int Direction>
  WARPFOLD_DEVICE static constexpr int place_in_vector(int j) {
    return Direction > 0 ? j : vector - 1 - j;
  }

  template <class Use>
  WARPFOLD_DEVICE void with_direction(const Use& use) const {
    if (rows.direction > 0) return use(std::integral_constant<int, 1>{});
    ptx::keep_branch();
    use(std::integral_constant<int, -1>{});
  }

  [[nodiscard]] WARPFOLD_DEVICE look_back<affine<float>> earlier(const scan_step& step) const {
    const auto [along, across] = work.rows.divide(step.tile);
    const tile_queue& queue = step.schedule.queue;
    tile_status<state>* const statuses =
        queue.statuses<state>() + across * look_back_statuses(work.tiles_per_row);
    return {op, statuses, queue.epoch(), step.warp, along, work.tiles_per_row, step.buffer};
  }

  // For an `a` that does not vary along a row.
  [[nodiscard]] WARPFOLD_DEVICE float a_of_row(const thread_range& own) const {
    return own.room > 0 ? terms.a.at<float>(own.at.partner) : 0;
  }

  // Values past the row's end are zeros, on which no result depends.
  WARPFOLD_DEVICE void load_vectors(const thread_range& own, state* states) const {
    with_direction([&]<int Direction>(std::integral_constant<int, Direction>) {
      const auto read = [&](const T* row, raw_vector<T, vector>(&raw)[loads]) {
        WARPFOLD_UNROLL
        for (int i = 0; i < loads; ++i) {
          raw[i] = {};
          if (offset_of(i * vector) < own.room)
            ptx::load_16_bytes(raw[i].words, row + own.first + vector_offset<Direction>(i));
        }
      };
      const auto value = [](const raw_vector<T, vector>(&raw)[loads], int j) {
        return convert<float>(raw[j / vector][place_in_vector<Direction>(j % vector)]);
      };
      raw_vector<T, vector> raw_b[loads];
      read(b + own.at.input, raw_b);
      if (rows.a_varies) {
        raw_vector<T, vector> raw_a[loads];
        read(a() + own.at.partner, raw_a);
        WARPFOLD_UNROLL
        for (int j = 0; j < values; ++j) states[j] = {value(raw_a, j), value(raw_b, j)};
      } else {
        const float same = a_of_row(own);
        WARPFOLD_UNROLL
        for (int j = 0; j < values; ++j) states[j] = {same, value(raw_b, j)};
      }
    });
  }

  WARPFOLD_DEVICE void load_singly(const thread_range& own, state* states) const {
    const float same = rows.a_varies ? 0 : a_of_row(own);
    WARPFOLD_UNROLL
    for (int j = 0; j < values; ++j) {
      const std::int64_t offset = own.first + offset_of(j) * rows.direction;
      const bool exists = offset_of(j) < own.room;
      states[j] = {exists && rows.a_varies ? convert<float>(a()[own.at.partner + offset]) : same,
                   exists ? convert<float>(b[own.at.input + offset]) : 0};
    }
  }
};

}  // namespace warpfold::detail
