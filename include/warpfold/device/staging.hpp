// Where one array's share of a tile lies in shared memory, and how it is copied there. Host only, and free of
// CUDA.
//
// Staging parts the two things that a shape asks for. Memory wants long, wide, aligned reads, many at once;
// the tree wants one thread to see neighbouring positions. Shared memory serves the second at any stride.
#pragma once

#include <cstdint>

#include "warpfold/device/operands.hpp"

namespace warpfold::detail {

struct tile_axes {
  axis rows;
  axis columns;
};

struct tile_box {
  int rows;
  int positions;
  int columns;
  int chunk_shift;  // A chunk, which is one thread's share of an output, is 2^this positions.

  [[nodiscard]] WARPFOLD_INLINE int chunks() const {
    return ((greater(positions, 1) - 1) >> chunk_shift) + 1;
  }
};

// What one block stages: the box, cut short at the array's edges, and where it starts.
struct tile_place {
  tile_box box;
  offset_set origin;  // Of the first output's first value.
  std::int64_t first_position;
};

// Where a tile is made of contiguous runs, each is copied as the aligned 16-byte windows that cover it, and
// keeps its misalignment in shared memory. Anything else is gathered piece by piece.
enum class run_per : std::uint8_t { tile, row, chunk, position, gather };

struct staging {
  run_per cut;
  bool packed;  // Every chunk is contiguous and starts on 16 bytes.
  int offset;   // This and the steps are bytes of shared memory.
  int row_step;
  int chunk_step;
  int position_step;
  int column_step;

  int pitch;                // From run to run, in shared memory ...
  std::int64_t run_stride;  // ... and in global memory. They are equal modulo 16.
  int slack;                // 15 where a run may start anywhere in its first window, else 0.
  divider<int> lanes;       // Threads that copy one run ...
  int groups;               // ... and runs that are copied at once.

  int unit;  // Neighbouring elements that a gather moves at once.
};

// The least multiple of 16 from `bytes` on at which lanes that each take `width` bytes of successive runs
// spread over all the banks.
inline int spread_over_banks(int bytes, int width) {
  const int units = ceil_div(bytes, 16);
  const int wanted = ceil_div(width, 16);
  if (wanted == 1) return (units | 1) * 16;
  return (wanted >= 8 ? units : units + ((wanted - units) & 7)) * 16;
}

// The largest power of two up to 16 that divides the array's address and every stride but those of one
// element.
inline int alignment_of(const operand_array& array, operand which, const layout& shape) {
  auto bits = static_cast<std::int64_t>(reinterpret_cast<std::uintptr_t>(array.data)) | 16;
  for (const per_axis<axis>* axes : {&shape.kept, &shape.reduced}) {
    for (const axis& each : *axes) {
      const std::int64_t stride = component(each.stride, which);
      if (stride != 1) bits |= stride * array.element_bytes;
    }
  }
  return static_cast<int>(bits & -bits);
}

// One long run is copied as runs of a window a thread. Returns the bytes of shared memory that it takes.
inline int plan_single_run(staging& plan, int bytes, int threads) {
  plan.cut = run_per::tile;
  plan.run_stride = plan.pitch = 16 * threads;
  plan.slack = 0;
  plan.lanes = divider<int>(threads);
  plan.groups = 1;
  return bytes + 32;
}

// Plans one array's staging. Its functions return the bytes of shared memory that the array takes.
class staging_planner {
 public:
  staging_planner(staging& plan, const operand_array& array, operand which, const layout& shape,
                  const tile_axes& axes, const tile_box& box, int threads)
      : plan_(plan),
        which_(which),
        shape_(shape),
        axes_(axes),
        box_(box),
        threads_(threads),
        element_(array.element_bytes),
        line_(box.columns * element_),
        plane_(box.positions * line_),
        alignment_(alignment_of(array, which, shape)) {}

  int plan() {
    plan_.column_step = element_;
    plan_.position_step = line_;
    plan_.chunk_step = line_ << box_.chunk_shift;
    plan_.row_step = plane_;
    const std::int64_t step = stride(shape_.reduced.back()) * element_;
    const std::int64_t row_stride = stride(axes_.rows) * element_;
    const bool linear =
        shape_.reduced.size() == 1 && (axes_.columns.extent == 1 || stride(axes_.columns) == 1);
    const bool dense = linear && step == line_ && box_.columns == axes_.columns.extent;
    const bool packed_rows = row_stride == plane_ && box_.positions == shape_.reduced[0].extent;

    // The fewest runs, unless that would put every lane of a warp on the same few banks.
    if (dense && box_.rows == 1 && box_.chunks() > 1 && line_ < 128) {
      return cut_into(run_per::chunk, box_.chunks(), plan_.chunk_step, plan_.chunk_step, plan_.chunk_step);
    }
    if (dense &&
        (box_.rows == 1 || (packed_rows && (plane_ % 32 != 0 || plane_ <= least_run || line_ >= 128)))) {
      plan_.packed = box_.columns == 1 && runs_are_aligned();
      return plan_single_run(plan_, box_.rows * plane_, threads_);
    }
    if (dense && plane_ >= least_run)
      return cut_into(run_per::row, box_.rows, plane_, row_stride, plan_.row_step);
    if (linear && box_.rows == 1 && line_ >= least_run) {
      const int bytes = cut_into(run_per::position, box_.positions, line_, step, plan_.position_step);
      plan_.chunk_step = plan_.pitch << box_.chunk_shift;
      return bytes;
    }
    return gather();
  }

 private:
  static constexpr int least_run = 64;  // Below this, windows and the gaps between them waste too much.

  [[nodiscard]] std::int64_t stride(const axis& along) const { return component(along.stride, which_); }

  [[nodiscard]] int unit_strides() const {
    int count = 0;
    for (const per_axis<axis>* axes : {&shape_.kept, &shape_.reduced}) {
      for (const axis& each : *axes) count += stride(each) == 1 ? 1 : 0;
    }
    return count;
  }

  // Whether every tile starts on 16 bytes. Its one axis of stride 1 is cut at multiples of the box's extent.
  [[nodiscard]] bool runs_are_aligned() const {
    return alignment_ == 16 && unit_strides() == 1 &&
           (box_.columns == axes_.columns.extent || line_ % 16 == 0);
  }

  // `step` is the one of the plan's that goes from run to run.
  int cut_into(run_per cut, int runs, int run_bytes, std::int64_t run_stride, int& step) {
    const auto skew = static_cast<int>(run_stride & 15);
    plan_.cut = cut;
    plan_.run_stride = run_stride;
    plan_.slack = runs_are_aligned() && skew == 0 ? 0 : 15;
    const int windows = ceil_div(run_bytes + plan_.slack, 16);
    step = plan_.pitch = spread_over_banks(16 * windows, cut == run_per::position ? 128 : line_) + skew;
    plan_.lanes = divider<int>(lesser(windows, threads_));
    plan_.groups = threads_ / plan_.lanes.value();
    plan_.packed = plan_.slack == 0 && box_.columns == 1 && cut != run_per::position;
    return runs * plan_.pitch + 32;
  }

  int gather() {
    // Several elements move at once where the tile's innermost axis is contiguous and aligned for it.
    const bool by_columns = axes_.columns.extent > 1;
    const axis& inner = by_columns ? axes_.columns : shape_.reduced.back();
    const std::int64_t fits = alignment_ | (inner.extent * element_) | (by_columns ? line_ : plane_);
    plan_.cut = run_per::gather;
    plan_.unit =
        stride(inner) == 1 && unit_strides() == 1 ? greater(static_cast<int>(fits & -fits) / element_, 1) : 1;
    if (box_.chunks() > 1 && box_.rows == 1) {
      plan_.chunk_step = spread_over_banks(plan_.chunk_step, line_);
      plan_.row_step = box_.chunks() * plan_.chunk_step;
    }
    if (plan_.row_step >= least_run) plan_.row_step = spread_over_banks(plan_.row_step, line_);
    plan_.packed = box_.columns == 1 && plan_.row_step % 16 == 0;
    return box_.rows * plan_.row_step;
  }

  staging& plan_;
  operand which_;
  const layout& shape_;
  const tile_axes& axes_;
  const tile_box& box_;
  int threads_;
  int element_;
  int line_;   // Bytes of one position of one row ...
  int plane_;  // ... and of the whole row.
  int alignment_;
};

// Returns the bytes of shared memory that all the arrays take.
inline int plan_staging(per_operand<staging>& plans, const operands& arrays, const layout& shape,
                        const tile_axes& axes, const tile_box& box, int threads) {
  int bytes = 0;
  for (const operand which : {operand::input, operand::partner, operand::mask}) {
    if (arrays[which].data == nullptr) continue;
    plans[which].offset = bytes;
    bytes +=
        round_up(staging_planner(plans[which], arrays[which], which, shape, axes, box, threads).plan(), 128);
  }
  return bytes;
}

// Whether one array's positions, each with all its columns, lie one after the other.
inline bool is_packed(operand which, const offset_set& step, const axis& columns) {
  return component(step, which) == columns.extent &&
         (columns.extent == 1 || component(columns.stride, which) == 1);
}

// As plan_staging, for up to `capacity` successive positions of all the `columns`, from anywhere on, evenly
// spaced.
inline int plan_linear_staging(per_operand<staging>& plans, const operands& arrays, const offset_set& step,
                               const axis& columns, int capacity, int threads) {
  int bytes = 0;
  for (const operand which : {operand::input, operand::partner, operand::mask}) {
    if (arrays[which].data == nullptr) continue;
    staging& plan = plans[which] = {};
    plan.offset = bytes;
    plan.column_step = arrays[which].element_bytes;
    plan.position_step = static_cast<int>(columns.extent) * plan.column_step;
    plan.unit = 1;
    bytes += round_up(plan_single_run(plan, capacity * plan.position_step, threads), 128);
    if (!is_packed(which, step, columns)) plan.cut = run_per::gather;
  }
  return bytes;
}

}  // namespace warpfold::detail
