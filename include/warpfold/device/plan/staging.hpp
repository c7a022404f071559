// The plan for load/staging.cuh: where each operand's tile lies in shared memory, and how it is copied there.
//
// Global memory is fast for long, wide, aligned reads with many in flight. The tree needs one thread to see
// neighbouring positions. Staging a tile in shared memory serves both, at any strides.
#pragma once

#include <cstdint>

#include "warpfold/core/divider.hpp"
#include "warpfold/device/plan/offset_map.hpp"
#include "warpfold/device/plan/operands.hpp"
#include "warpfold/device/plan/tile.hpp"

namespace warpfold::detail {

// A run is a part of the tile that is contiguous in global memory. It is copied as the aligned 16-byte
// vectors that cover it, and keeps its misalignment in shared memory. A tile without long runs is gathered.
enum class copy_method : std::uint8_t { one_run, run_per_row, run_per_chunk, run_per_position, gather };

struct staging {
  copy_method method;
  bool packed;  // Every chunk is contiguous and starts on 16 bytes.

  // In bytes of shared memory.
  int offset;
  int row_step;
  int chunk_step;
  int position_step;
  int column_step;

  // For runs. The two distances from run to run are equal modulo 16.
  int shared_pitch;
  std::int64_t global_pitch;
  int slack;  // 15 where a run may start anywhere in its first vector, else 0.
  divider<int> threads_per_run;
  int runs_at_once;

  // For a gather. It locates a unit of `gather_width` neighbouring elements, and copies that in aligned
  // loads.
  int gather_width;
  int gather_load_bytes;
  bool has_position_map;  // Otherwise the gather asks the indexer, which is slower.
  offset_map positions;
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

// The block copies one long run as short runs of one vector a thread. Returns its bytes of shared memory.
inline int plan_one_run(staging& plan, int bytes, int threads) {
  plan.method = copy_method::one_run;
  plan.global_pitch = plan.shared_pitch = 16 * threads;
  plan.slack = 0;
  plan.threads_per_run = divider<int>(threads);
  plan.runs_at_once = 1;
  return bytes + run_padding;
}

// Plans the staging of one operand. Each way returns the bytes of shared memory that the operand takes.
class staging_planner {
 public:
  staging_planner(staging& plan, const operand_array& array, operand which, const layout& shape,
                  const tile_axes& axes, const tile_extents& tile, int threads)
      : plan_(plan),
        which_(which),
        shape_(shape),
        axes_(axes),
        tile_(tile),
        threads_(threads),
        element_bytes_(array.element_bytes),
        position_bytes_(tile.columns * element_bytes_),
        row_bytes_(tile.positions * position_bytes_) {
    auto bits = static_cast<std::int64_t>(reinterpret_cast<std::uintptr_t>(array.data)) | 16;
    for (const per_axis<axis>* list : {&shape.kept, &shape.reduced}) {
      for (const axis& each : *list) {
        unit_strides_ += stride(each) == 1 ? 1 : 0;
        bits |= stride(each) == 1 ? 0 : stride(each) * element_bytes_;
      }
    }
    alignment_ = static_cast<int>(bits & -bits);
  }

  int plan() {
    plan_.column_step = element_bytes_;
    plan_.position_step = position_bytes_;
    plan_.chunk_step = position_bytes_ << tile_.chunk_shift;
    plan_.row_step = row_bytes_;
    const std::int64_t position_pitch = stride(shape_.reduced.back()) * element_bytes_;
    const std::int64_t row_pitch = stride(axes_.rows) * element_bytes_;
    const bool positions_are_runs =
        shape_.reduced.size() == 1 && (axes_.columns.extent == 1 || stride(axes_.columns) == 1);
    const bool rows_are_runs =
        positions_are_runs && position_pitch == position_bytes_ && tile_.columns == axes_.columns.extent;
    const bool rows_adjoin = row_pitch == row_bytes_ && tile_.positions == shape_.reduced[0].extent;

    // The fewest runs are best, unless the lanes of a warp would then all read the same few banks.
    const bool fills_banks = position_bytes_ >= all_banks;
    if (rows_are_runs && tile_.rows == 1 && tile_.chunks() > 1 && !fills_banks) {
      return plan_runs(copy_method::run_per_chunk, tile_.chunks(), plan_.chunk_step, plan_.chunk_step,
                       plan_.chunk_step);
    }
    const bool rows_spread = row_bytes_ % 32 != 0 || row_bytes_ <= min_run_bytes || fills_banks;
    if (rows_are_runs && (tile_.rows == 1 || (rows_adjoin && rows_spread))) {
      plan_.packed = tile_.columns == 1 && runs_are_aligned();
      return plan_one_run(plan_, tile_.rows * row_bytes_, threads_);
    }
    if (rows_are_runs && row_bytes_ >= min_run_bytes)
      return plan_runs(copy_method::run_per_row, tile_.rows, row_bytes_, row_pitch, plan_.row_step);
    if (positions_are_runs && tile_.rows == 1 && position_bytes_ >= min_run_bytes) {
      const int bytes = plan_runs(copy_method::run_per_position, tile_.positions, position_bytes_,
                                  position_pitch, plan_.position_step);
      plan_.chunk_step = plan_.shared_pitch << tile_.chunk_shift;
      return bytes;
    }
    return plan_gather();
  }

 private:
  static constexpr int all_banks = 128;     // Bytes.
  static constexpr int min_run_bytes = 64;  // The padding of a shorter run would be over a third of its room.

  [[nodiscard]] std::int64_t stride(const axis& along) const { return component(along.stride, which_); }

  // Whether every tile starts on 16 bytes. Tiles divide the one axis of stride 1 at multiples of their
  // extent.
  [[nodiscard]] bool runs_are_aligned() const {
    return alignment_ == 16 && unit_strides_ == 1 &&
           (tile_.columns == axes_.columns.extent || position_bytes_ % 16 == 0);
  }

  // `step` is the plan's step that goes from run to run.
  int plan_runs(copy_method method, int runs, int run_bytes, std::int64_t global_pitch, int& step) {
    const auto skew = static_cast<int>(global_pitch & 15);
    const bool by_position = method == copy_method::run_per_position;
    plan_.method = method;
    plan_.global_pitch = global_pitch;
    plan_.slack = runs_are_aligned() && skew == 0 ? 0 : 15;
    const int vectors = ceil_div(run_bytes + plan_.slack, 16);
    step = plan_.shared_pitch =
        spread_over_banks(16 * vectors, by_position ? all_banks : position_bytes_) + skew;
    plan_.threads_per_run = divider<int>(lesser(vectors, threads_));
    plan_.runs_at_once = threads_ / plan_.threads_per_run.value();
    plan_.packed = plan_.slack == 0 && tile_.columns == 1 && !by_position;
    return runs * plan_.shared_pitch + run_padding;
  }

  int plan_gather() {
    // Several elements move at once where the tile's innermost axis is contiguous and aligned for that.
    const bool by_columns = axes_.columns.extent > 1;
    const axis& inner = by_columns ? axes_.columns : shape_.reduced.back();
    const std::int64_t sizes =
        alignment_ | (inner.extent * element_bytes_) | (by_columns ? position_bytes_ : row_bytes_);
    const bool is_contiguous = stride(inner) == 1 && unit_strides_ == 1;
    plan_.method = copy_method::gather;
    plan_.has_position_map = offset_map::takes(shape_.reduced);
    if (plan_.has_position_map)
      plan_.positions = {shape_.reduced, [&](const axis& each) { return stride(each); }};
    plan_.gather_width = is_contiguous ? greater(static_cast<int>(sizes & -sizes) / element_bytes_, 1) : 1;
    const int unit_alignment = alignment_ | plan_.gather_width * element_bytes_;
    plan_.gather_load_bytes = unit_alignment & -unit_alignment;
    if (tile_.chunks() > 1 && tile_.rows == 1) {
      plan_.chunk_step = spread_over_banks(plan_.chunk_step, position_bytes_);
      plan_.row_step = tile_.chunks() * plan_.chunk_step;
    }
    if (plan_.row_step >= min_run_bytes) plan_.row_step = spread_over_banks(plan_.row_step, position_bytes_);
    plan_.packed = tile_.columns == 1 && plan_.row_step % 16 == 0;
    return tile_.rows * plan_.row_step;
  }

  staging& plan_;
  operand which_;
  const layout& shape_;
  const tile_axes& axes_;
  const tile_extents& tile_;
  int threads_;
  int element_bytes_;
  int position_bytes_;  // Of all the tile's columns at one position of one row.
  int row_bytes_;       // Of one row of the tile.
  int unit_strides_ = 0;
  int alignment_;  // The power of two, up to 16, that divides the address and every stride other than 1.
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

inline int plan_staging(per_operand<staging>& plans, const operands& arrays, const layout& shape,
                        const tile_axes& axes, const tile_extents& tile, int threads) {
  return stage_each_operand(plans, arrays, [&](operand which) {
    return staging_planner(plans[which], arrays[which], which, shape, axes, tile, threads).plan();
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
    plan.column_step = arrays[which].element_bytes;
    plan.position_step = static_cast<int>(columns.extent) * plan.column_step;
    plan.gather_width = 1;
    plan.gather_load_bytes = plan.column_step;  // Only the built-in types can be strided here.
    const int bytes = plan_one_run(plan, capacity * plan.position_step, threads);
    if (!is_packed(which, step, columns)) plan.method = copy_method::gather;
    return bytes;
  });
}

}  // namespace warpfold::detail
