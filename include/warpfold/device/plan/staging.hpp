// The plan for load/staging.cuh: where each operand's tile lies in shared memory, and how it is copied there.
//
// Global memory is fast for long, wide, aligned reads with many in flight. The tree needs one thread to see
// neighbouring positions. Staging a tile in shared memory serves both, at any strides.
#pragma once

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <functional>

#include "warpfold/core/divider.hpp"
#include "warpfold/device/plan/gather.hpp"
#include "warpfold/device/plan/offset_map.hpp"
#include "warpfold/device/plan/reduce/tile_layout.hpp"

namespace warpfold::detail {

// A run is a part of the tile that is contiguous in global memory, but for small gaps. It is copied as the
// aligned 16-byte vectors that cover it, and keeps its gaps and its misalignment in shared memory. A tile
// without long, evenly spaced runs is gathered, and is then packed in shared memory.
enum class copy_method : std::uint8_t { one_run, run_per_chunk, runs, gather_elements, gather_vectors };

// A dimension of the tile that counts runs. Its two pitches are in bytes, and are equal modulo 16.
struct run_dimension {
  tile_steps which;  // 1 for that dimension, and 0 for the others.
  int shared_pitch;
  std::int64_t global_pitch;

  [[nodiscard]] WARPFOLD_INLINE int count(const tile_extents& tile) const { return which.across(tile) + 1; }
};

struct staging {
  copy_method method;
  bool packed;  // Every chunk is contiguous and starts on 16 bytes.

  // In bytes of shared memory.
  int offset;
  int row_step;
  int chunk_step;
  int position_step;
  int column_step;
  int inner_step;

  // In bytes of global memory.
  std::int64_t row_stride;
  std::int64_t position_stride;
  std::int64_t column_stride;

  // For runs. The threads share out the runs of a group, and take the groups in turn.
  int least_run_bytes;    // Of a tile with one row, position and column.
  tile_steps within_run;  // 0 for a dimension that counts runs.
  run_dimension runs;
  run_dimension groups;
  int slack;  // 15 where a run may start anywhere in its first vector, else 0.
  divider<int> threads_per_run;
  int runs_at_once;

  // For a gather.
  bool has_position_map;            // Otherwise the gather asks the indexer, which is slower.
  basic_offset_map<int> positions;  // In elements.

  // A unit is some columns of one position, or some positions. gather_elements copies it in aligned loads.
  // For gather_vectors it is 16 bytes, and the second order lists the runs that start within a vector.
  int gather_bytes;
  int gather_columns;
  int gather_load_bytes;
  int chunk_padding;  // In bytes of shared memory.
  gather_order orders[2];

  [[nodiscard]] WARPFOLD_INLINE bool is_gathered() const { return method >= copy_method::gather_elements; }
  [[nodiscard]] WARPFOLD_INLINE int run_bytes(const tile_extents& tile) const {
    return least_run_bytes + within_run.across(tile);
  }
};

// Pads a pitch of `bytes` to a multiple of 16, such that lanes which each read `width` bytes of successive
// runs use all the banks.
inline int spread_over_banks(int bytes, int width) {
  const int vectors = ceil_div(bytes, 16);
  const int wanted = ceil_div(width, 16);
  if (wanted == 1) return (vectors | 1) * 16;
  return (wanted >= 8 ? vectors : vectors + ((wanted - vectors) & 7)) * 16;
}

// A misaligned run takes up to one more vector at each end.
inline constexpr int run_padding = 32;

// Returns the run's bytes of shared memory.
inline int plan_one_run(staging& plan, int bytes) {
  plan.method = copy_method::one_run;
  return bytes + run_padding;
}

// Plans the staging of one operand. Each way returns the bytes of shared memory that the operand takes.
class staging_planner {
 public:
  staging_planner(staging& plan, const operand_array& array, operand which, const tile_layout& tiles,
                  const tile_extents& tile, int threads)
      : plan_(plan),
        which_(which),
        tiles_(tiles),
        tile_(tile),
        threads_(threads),
        element_bytes_(array.element_bytes),
        address_(static_cast<std::int64_t>(reinterpret_cast<std::uintptr_t>(array.data))) {}

  int plan() {
    plan_.row_stride = stride(tiles_.axes.rows);
    plan_.position_stride = stride(tiles_.positions.back());
    plan_.column_stride = stride(tiles_.axes.columns);
    const int bytes = tiles_.positions.size() == 1 ? plan_runs() : 0;
    return bytes > 0 ? bytes : plan_gather();
  }

 private:
  static constexpr int all_banks = 128;     // Bytes.
  static constexpr int min_run_bytes = 64;  // The padding of a shorter run would be over a third of its room.
  static constexpr int sector_bytes = 32;

  struct dimension {
    std::int64_t stride;
    int extent;  // In the tile.
    bool is_whole;
    tile_steps which;
    int* shared_step;
    int lane_bytes;  // What the lanes of a warp read at one index, or all the banks if they share an index.
  };

  [[nodiscard]] std::int64_t stride(const axis& along) const {
    return component(along.stride, which_) * element_bytes_;
  }

  // Whether a run takes in the next dimension. A gap costs no traffic while it is within the sectors or the
  // 64-byte bursts that are read anyway. A step that is a multiple of 32 bytes would put the lanes of a warp
  // on the same few banks.
  static bool extends(int run_bytes, const dimension& next) {
    const std::int64_t gap = next.stride - run_bytes;
    const bool crowds_banks = next.lane_bytes < all_banks && next.stride % 32 == 0 &&
                              next.stride > min_run_bytes && run_bytes >= min_run_bytes;
    return gap >= 0 && gap <= clamp(run_bytes, +sector_bytes, 2 * sector_bytes) && !crowds_banks;
  }

  // Returns 0 if the tile has no runs that are worth copying.
  int plan_runs() {
    const auto describe = [&](const axis& along, int extent, tile_steps which, int* step, int lane_bytes) {
      return dimension{stride(along), extent, extent == along.extent, which, step, lane_bytes};
    };
    const auto inner = static_cast<int>(tiles_.inner.extent);
    dimension dimensions[] = {
        describe(tiles_.inner, inner, {}, &plan_.inner_step, all_banks),
        describe(tiles_.axes.columns, tile_.columns, {0, 0, 1}, &plan_.column_step, element_bytes_),
        describe(tiles_.positions[0], tile_.positions, {0, 1, 0}, &plan_.position_step, all_banks),
        describe(tiles_.axes.rows, tile_.rows, {1, 0, 0}, &plan_.row_step, tile_.columns * element_bytes_)};
    std::ranges::sort(dimensions, {}, [](const dimension& each) { return std::abs(each.stride); });

    // Extend the run from the densest dimension outwards. The dimensions after that count runs.
    std::int64_t start_bits = address_;  // Those of every run's address.
    for (const axis& each : tiles_.others) start_bits |= stride(each);
    int run_bytes = element_bytes_;
    bool is_open = true;
    const int* outermost = nullptr;
    per_axis<dimension> counting;
    for (const dimension& each : dimensions) {
      if (!each.is_whole) start_bits |= each.stride * each.extent;
      if (each.stride == 0 || each.extent <= 1) continue;
      if (is_open && extends(run_bytes, each)) {
        *each.shared_step = static_cast<int>(each.stride);
        run_bytes += (each.extent - 1) * *each.shared_step;
        outermost = each.shared_step;
        is_open = each.is_whole;
      } else {
        if (each.shared_step == &plan_.inner_step || run_bytes < min_run_bytes || counting.size() == 2)
          return 0;
        counting.push_back(each);
        start_bits |= each.stride;
        is_open = false;
      }
    }
    plan_.least_run_bytes = element_bytes_ + (inner - 1) * plan_.inner_step;
    plan_.within_run = {plan_.row_step, plan_.position_step, plan_.column_step};
    plan_.chunk_step = plan_.position_step << tile_.chunk_shift;

    // The chunks of a narrow tile would all start in the same few banks, so each is a run.
    const bool by_chunk = counting.empty() && outermost == &plan_.position_step && tile_.chunks() > 1 &&
                          plan_.position_step < all_banks;
    const int bytes = by_chunk           ? plan_chunks(start_bits)
                      : counting.empty() ? plan_one_run(plan_, run_bytes)
                                         : plan_groups(counting, run_bytes, start_bits);
    plan_.packed = plan_.position_step == element_bytes_ &&
                   (start_bits | plan_.row_step | plan_.column_step | plan_.inner_step) % 16 == 0;
    return bytes;
  }

  // Shares the vectors of a run among the threads, and returns the room that those take.
  int share_out(int run_bytes, std::int64_t start_bits) {
    plan_.slack = start_bits % 16 == 0 ? 0 : 15;
    const int vectors = ceil_div(run_bytes + plan_.slack, 16);
    plan_.threads_per_run = divider<int>(lesser(vectors, threads_));
    plan_.runs_at_once = threads_ / plan_.threads_per_run.value();
    return 16 * vectors;
  }

  int plan_chunks(std::int64_t start_bits) {
    plan_.method = copy_method::run_per_chunk;
    plan_.runs.global_pitch = plan_.chunk_step;
    plan_.chunk_step = plan_.runs.shared_pitch =
        spread_over_banks(share_out(plan_.chunk_step, start_bits), plan_.position_step);
    return tile_.chunks() * plan_.chunk_step + run_padding;
  }

  int plan_groups(per_axis<dimension>& counting, int run_bytes, std::int64_t start_bits) {
    plan_.method = copy_method::runs;
    std::ranges::sort(counting, std::greater{}, &dimension::extent);
    int bytes = share_out(run_bytes, start_bits);
    for (int i = 0; i < counting.size(); ++i) {
      const dimension& each = counting[i];
      const int room = i == 0 ? bytes : bytes + plan_.slack;
      *each.shared_step = spread_over_banks(room, each.lane_bytes) + static_cast<int>(each.stride & 15);
      (i == 0 ? plan_.runs : plan_.groups) = {each.which, *each.shared_step, each.stride};
      bytes = each.extent * *each.shared_step;
    }
    plan_.chunk_step = plan_.position_step << tile_.chunk_shift;
    return bytes + run_padding;
  }

  // The power of two, up to 16, that divides the address and the strides of all axes but `along`.
  [[nodiscard]] int alignment_across(const axis& along) const {
    std::int64_t bits = address_ | 16;
    const auto add = [&](const axis& each) { bits |= &each == &along ? 0 : stride(each); };
    add(tiles_.axes.rows);
    add(tiles_.axes.columns);
    std::ranges::for_each(tiles_.others, add);
    std::ranges::for_each(tiles_.positions, add);
    return static_cast<int>(bits & -bits);
  }

  // Chooses the unit of gather_elements. Several elements move at once where the tile's innermost axis is
  // contiguous and aligned for that.
  void choose_gather_unit(const axis& innermost, int innermost_bytes) {
    const bool is_contiguous = stride(innermost) == element_bytes_;
    const std::int64_t sizes = alignment_across(innermost) | (is_contiguous ? 0 : stride(innermost));
    const auto lowest_bit = [](std::int64_t bits) { return static_cast<int>(bits & -bits); };
    const int unit_bytes = lowest_bit(sizes | innermost.extent * element_bytes_ | innermost_bytes);
    plan_.gather_bytes = is_contiguous && unit_bytes % element_bytes_ == 0 ? unit_bytes : element_bytes_;
    plan_.gather_load_bytes = lowest_bit(sizes | plan_.gather_bytes);
  }

  // Makes the position map, if its offsets fit in 32 bits and each unit takes a single load.
  void map_positions() {
    const auto stride_of = [&](const axis& each) { return component(each.stride, which_); };
    std::int64_t reach = 0;
    for (const axis& each : tiles_.positions) reach += std::abs(stride_of(each)) * (each.extent - 1);
    plan_.has_position_map = offset_map::takes(tiles_.positions) && reach <= INT32_MAX &&
                             plan_.gather_load_bytes == plan_.gather_bytes;
    if (plan_.has_position_map) plan_.positions = {tiles_.positions, stride_of};
  }

  int plan_gather() {
    const bool by_columns = tiles_.axes.columns.extent > 1;
    const axis& innermost = by_columns ? tiles_.axes.columns : tiles_.positions.back();
    const int innermost_bytes = (by_columns ? tile_.columns : tile_.positions) * element_bytes_;
    choose_gather_unit(innermost, innermost_bytes);
    map_positions();
    const int line_length = by_columns || !plan_.has_position_map ? 0 : transposed_line_length();

    // Shifting a vector into place costs less than locating its units, unless several rows or columns share
    // that work. Units of under 4 bytes also have no asynchronous copy.
    const bool has_vectors = stride(innermost) == element_bytes_ && plan_.has_position_map &&
                             16 % element_bytes_ == 0 &&
                             lesser<std::int64_t>(innermost.extent * element_bytes_, innermost_bytes) >= 16;
    const bool by_vectors =
        has_vectors && line_length == 0 && plan_.gather_load_bytes < (tile_.rows < 4 && !by_columns ? 8 : 4);
    plan_.method = by_vectors ? copy_method::gather_vectors : copy_method::gather_elements;
    if (by_vectors) plan_.gather_bytes = 16;

    const int width = plan_.gather_bytes / element_bytes_;
    const int unit_length = by_columns ? 1 : width;
    plan_.gather_columns = by_columns ? width : 1;
    plan_.orders[0] = order_of(
        {greater(line_length, unit_length), unit_length, ceil_div(tile_.columns, plan_.gather_columns)});
    if (by_vectors && !by_columns && tiles_.positions.size() > 1 && innermost.extent % width != 0) {
      const auto run_length = static_cast<int>(innermost.extent);
      plan_.orders[1] = order_of({run_length, run_length, 1});
    }
    return lay_out_gathered(by_vectors, line_length > 0);
  }

  [[nodiscard]] gather_order order_of(const gather_order::sizes& sizes) const {
    return {sizes, tile_.rows, tile_.positions, threads_};
  }

  // The line length for a gather in the order of memory, or 0 to follow the logical order. It looks for an
  // axis whose stride is under a sector, and smaller than that of a later axis. A line is one step along that
  // axis, and the tile must hold at least two lines.
  [[nodiscard]] int transposed_line_length() const {
    const per_axis<axis>& axes = tiles_.positions;
    std::int64_t line_length = 0;
    std::int64_t densest = sector_bytes;
    std::int64_t sparsest = 0;
    std::int64_t length = 1;
    for (int i = axes.size() - 1; i >= 0; length *= axes[i--].extent) {
      const std::int64_t bytes = std::abs(stride(axes[i]));
      if (bytes > 0 && bytes < lesser(densest, sparsest)) {
        densest = bytes;
        line_length = length;
      }
      sparsest = greater(sparsest, bytes);
    }
    return 2 * line_length <= tile_.positions ? static_cast<int>(line_length) : 0;
  }

  int lay_out_gathered(bool by_vectors, bool is_transposed) {
    plan_.column_step = element_bytes_;
    plan_.position_step = round_up(tile_.columns * element_bytes_, by_vectors && tile_.columns > 1 ? 16 : 1);
    plan_.chunk_step = plan_.position_step << tile_.chunk_shift;
    plan_.row_step = round_up(tile_.positions * plan_.position_step, by_vectors ? 16 : 1);
    if (tile_.chunks() > 1 && tile_.rows < 8) {
      // The lanes of a transposing gather write a line apart, and the least padding spreads those the most.
      plan_.chunk_step = is_transposed ? plan_.chunk_step + greater(plan_.gather_bytes, 4)
                                       : spread_over_banks(plan_.chunk_step, plan_.position_step);
      plan_.chunk_padding = plan_.chunk_step - (plan_.position_step << tile_.chunk_shift);
      plan_.row_step = tile_.chunks() * plan_.chunk_step;
    }
    if (plan_.row_step >= min_run_bytes)
      plan_.row_step = spread_over_banks(plan_.row_step, plan_.position_step);
    plan_.packed = tile_.columns == 1 && (plan_.row_step | plan_.chunk_step) % 16 == 0;
    return tile_.rows * plan_.row_step;
  }

  staging& plan_;
  operand which_;
  const tile_layout& tiles_;
  const tile_extents& tile_;
  int threads_;
  int element_bytes_;
  std::int64_t address_;
};

// Lays the operands out one after another, and returns their bytes of shared memory. `plan_one(which)`
// returns those of one.
template <class PlanOne>
int stage_each_operand(per_operand<staging>& plans, const operands& arrays, const PlanOne& plan_one) {
  int bytes = 0;
  for (int index = 0; index < read_operands; ++index) {
    const auto which = static_cast<operand>(index);
    plans[which] = {};
    if (!arrays[which].exists()) continue;
    plans[which].offset = bytes;
    bytes += round_up(plan_one(which), 128);
  }
  return bytes;
}

inline int plan_staging(per_operand<staging>& plans, const operands& arrays, const tile_layout& tiles,
                        const tile_extents& tile, int threads) {
  return stage_each_operand(plans, arrays, [&](operand which) {
    return staging_planner(plans[which], arrays[which], which, tiles, tile, threads).plan();
  });
}

// Whether an operand's positions, each with all its columns, lie one after another.
inline bool is_packed(operand which, const offset_set& step, const axis& columns) {
  return component(step, which) == columns.extent &&
         (columns.extent == 1 || component(columns.stride, which) == 1);
}

// For tiles of one row, with all the `columns` and up to `capacity` positions, that may start anywhere.
inline int plan_segment_staging(per_operand<staging>& plans, const operands& arrays, const offset_set& step,
                                const axis& columns, int capacity, int threads) {
  return stage_each_operand(plans, arrays, [&](operand which) {
    staging& plan = plans[which];
    const int element_bytes = arrays[which].element_bytes;
    plan.column_step = plan.least_run_bytes = element_bytes;
    plan.position_step = static_cast<int>(columns.extent) * element_bytes;
    plan.position_stride = component(step, which) * element_bytes;
    plan.column_stride = component(columns.stride, which) * element_bytes;
    plan.within_run = {0, plan.position_step, plan.column_step};
    const int bytes = plan_one_run(plan, capacity * plan.position_step);
    if (is_packed(which, step, columns)) return bytes;
    plan.method = copy_method::gather_elements;
    plan.gather_bytes = element_bytes;
    plan.gather_load_bytes = element_bytes;  // Only the built-in types can be strided here.
    plan.gather_columns = 1;
    plan.orders[0] = {{1, 1, static_cast<int>(columns.extent)}, 1, capacity, threads};
    return bytes;
  });
}

}  // namespace warpfold::detail
