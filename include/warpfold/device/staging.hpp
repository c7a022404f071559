// Where one array's share of a tile lies in shared memory, and how it is copied there. Host only, and free of
// CUDA.
//
// Staging parts the two things that a shape asks for. Memory wants long, wide, aligned reads, many at once;
// the tree wants one thread to see neighbouring positions. Shared memory serves the second at any stride.
#pragma once

#include <cstdint>

#include "warpfold/device/operands.hpp"

namespace warpfold::detail {

inline constexpr int chunk_length = 32;

struct tile_axes {
  axis rows;
  axis columns;
};

struct tile_box {
  int rows;
  int positions;
  int columns;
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
  divider<int> windows;     // The most that cover a run.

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

// Returns the bytes of shared memory that it takes.
inline int plan_operand(staging& plan, const operand_array& array, operand which, const layout& shape,
                        const tile_axes& axes, const tile_box& box, int chunk) {
  const int element = array.element_bytes;
  const int line = box.columns * element;
  const int plane = box.positions * line;
  const int chunks = ceil_div(box.positions, chunk);
  const std::int64_t step = component(shape.reduced.back().stride, which) * element;
  const std::int64_t row_stride = component(axes.rows.stride, which) * element;
  const bool dense_lines = axes.columns.extent == 1 || component(axes.columns.stride, which) == 1;
  const bool linear = dense_lines && shape.reduced.size() == 1;
  const bool dense_planes = linear && step == line && box.columns == axes.columns.extent;

  // Does every run start on 16 bytes? An axis of stride 1 is only ever cut at multiples of its box extent.
  const auto cuts_aligned = [&](const axis& along, int piece) {
    return component(along.stride, which) != 1 || along.extent == 1 || piece * element % 16 == 0;
  };
  const int alignment = alignment_of(array, which, shape);
  bool aligned = alignment == 16 && cuts_aligned(axes.rows, 1);
  for (const axis& each : shape.kept)
    aligned = aligned && (each.stride == axes.columns.stride || cuts_aligned(each, 1));
  aligned = aligned && (box.columns == axes.columns.extent || cuts_aligned(axes.columns, box.columns));

  plan.column_step = element;
  plan.position_step = line;
  plan.chunk_step = chunk * line;
  plan.row_step = plane;
  const auto cut_into = [&](run_per cut, int runs, int run_bytes, std::int64_t stride, int width) {
    const int skew = static_cast<int>(stride & 15);
    aligned = aligned && skew == 0;
    plan.cut = cut;
    plan.run_stride = stride;
    // Misaligned runs need a gap, so that no window holds bytes of two.
    plan.pitch = spread_over_banks(aligned ? run_bytes : run_bytes + 15 - skew, width) + skew;
    plan.windows = divider<int>(ceil_div(run_bytes + (aligned ? 0 : 15), 16));
    plan.packed = aligned && box.columns == 1 && cut != run_per::position;
    return runs * plan.pitch + 32;
  };
  constexpr int least_run = 64;  // Below this, windows and gaps waste too much.

  if (dense_planes && box.rows == 1 && chunks > 1 && line < 128) {
    const int bytes = cut_into(run_per::chunk, chunks, chunk * line, chunk * step, line);
    plan.chunk_step = plan.pitch;
    return bytes;
  }
  // Packed rows stay one run, unless their length would put every lane on the same few banks.
  const bool packed_rows = row_stride == plane && box.positions == shape.reduced[0].extent;
  if (dense_planes &&
      (box.rows == 1 || (packed_rows && (plane % 32 != 0 || plane < least_run || line >= 128)))) {
    return cut_into(run_per::tile, 1, box.rows * plane, 0, 128);
  }
  if (dense_planes && plane >= least_run) {
    const int bytes = cut_into(run_per::row, box.rows, plane, row_stride, line);
    plan.row_step = plan.pitch;
    return bytes;
  }
  if (linear && box.rows == 1 && line >= least_run) {
    const int bytes = cut_into(run_per::position, box.positions, line, step, 128);
    plan.position_step = plan.pitch;
    plan.chunk_step = chunk * plan.pitch;
    return bytes;
  }

  // A gather moves several elements at once where the innermost axis of the tile is contiguous and aligned
  // for it.
  const bool by_columns = axes.columns.extent > 1;
  const axis& inner = by_columns ? axes.columns : shape.reduced.back();
  std::int64_t fits = alignment | (inner.extent * element) | (by_columns ? line : plane);
  int unit_strides = 0;
  for (const per_axis<axis>* list : {&shape.kept, &shape.reduced}) {
    for (const axis& each : *list) unit_strides += component(each.stride, which) == 1 ? 1 : 0;
  }
  if (component(inner.stride, which) != 1 || unit_strides > 1) fits = element;
  plan.cut = run_per::gather;
  plan.unit = greater(static_cast<int>(fits & -fits) / element, 1);
  if (chunks > 1 && box.rows == 1) plan.chunk_step = spread_over_banks(chunk * line, line);
  if (chunks > 1 && box.rows == 1) plan.row_step = chunks * plan.chunk_step;
  if (plan.row_step >= least_run) plan.row_step = spread_over_banks(plan.row_step, line);
  plan.packed = box.columns == 1 && plan.row_step % 16 == 0;
  return box.rows * plan.row_step;
}

// Returns the bytes of shared memory that all the arrays take.
inline int plan_staging(per_operand<staging>& plans, const operands& arrays, const layout& shape,
                        const tile_axes& axes, const tile_box& box, int chunk) {
  int bytes = 0;
  for (const operand which : {operand::input, operand::partner, operand::mask}) {
    if (arrays[which].data == nullptr) continue;
    plans[which].offset = bytes;
    bytes += round_up(plan_operand(plans[which], arrays[which], which, shape, axes, box, chunk), 128);
  }
  return bytes;
}

// The same for up to `capacity` successive positions of a single output, from anywhere on, evenly spaced.
inline int plan_linear_staging(per_operand<staging>& plans, const operands& arrays, const offset_set& step,
                               int capacity) {
  int bytes = 0;
  for (const operand which : {operand::input, operand::partner, operand::mask}) {
    if (arrays[which].data == nullptr) continue;
    const int size = round_up(capacity * arrays[which].element_bytes + 32, 128);
    staging& plan = plans[which] = {};
    plan.cut = component(step, which) == 1 ? run_per::tile : run_per::gather;
    plan.offset = bytes;
    plan.position_step = arrays[which].element_bytes;
    plan.windows = divider<int>(size / 16);
    plan.unit = 1;
    bytes += size;
  }
  return bytes;
}

}  // namespace warpfold::detail
