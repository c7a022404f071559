// Which axes of a reduction become the rows, the columns and the positions of its tiles.
//
// Neighbouring lanes take neighbouring columns, and then neighbouring rows. Either may stand for several kept
// axes that the inputs step through as one, even if the output does not.
#pragma once

#include <cstdint>
#include <cstdlib>
#include <optional>

#include "warpfold/device/plan/operands.hpp"
#include "warpfold/device/plan/tile.hpp"

namespace warpfold::detail {

struct tile_layout {
  tile_axes axes;
  per_axis<axis> others;     // The remaining kept axes.
  per_axis<axis> positions;  // The reduced axes, without `inner`.

  // A short innermost reduced axis may be taken out of the positions, and is then whole in every tile.
  axis inner = {1};

  // Outputs are numbered in row-major order over the kept axes. These are the steps in that numbering.
  std::int64_t row_outputs = 1;
  std::int64_t column_outputs = 1;
  std::int64_t between = 1;  // The indices of the other axes that lie between the rows and the columns.

  bool merges_axes = false;  // If so, the output strides of `axes` do not locate a result.

  explicit tile_layout(const layout& shape) : others(shape.kept), positions(shape.reduced) {}

  [[nodiscard]] std::int64_t length() const { return index_count(positions); }

  // Removes the innermost of the other axes, together with those from `first` on that continue it in every
  // input.
  axis take_innermost(int first = 0) {
    axis taken = others.back();
    const auto continues = [&](const axis& outer) {
      for (const operand which : {operand::input, operand::partner, operand::mask}) {
        if (component(outer.stride, which) != component(taken.stride, which) * taken.extent) return false;
      }
      return true;
    };
    for (others.erase(others.size() - 1); others.size() > first && continues(others.back());
         others.erase(others.size() - 1)) {
      taken.extent *= others.back().extent;
      merges_axes = true;
    }
    return taken;
  }
};

// Follows the input's order. The innermost kept axis gives the columns if it is denser than the positions, or
// if all its outputs together have under `min_values` values. Otherwise it gives the rows.
inline tile_layout in_input_order(const layout& shape, bool has_inner, std::int64_t min_values) {
  tile_layout tiles(shape);
  if (has_inner) {
    tiles.inner = shape.reduced.back();
    tiles.positions.erase(tiles.positions.size() - 1);
  }
  if (shape.kept.empty()) return tiles;
  const axis innermost = tiles.take_innermost();
  const bool is_short = !tiles.others.empty() && innermost.extent * index_count(shape.reduced) < min_values;
  if (!is_short && !outputs_are_closer(shape, densest_of(tiles.positions))) {
    tiles.axes.rows = innermost;
    return tiles;
  }
  tiles.axes.columns = innermost;
  tiles.row_outputs = innermost.extent;
  if (!tiles.others.empty()) tiles.axes.rows = tiles.take_innermost();
  return tiles;
}

// Takes the columns along the output's densest axis and the rows along the input's, so that both the stores
// and the loads coalesce. There is no such layout if those are one axis.
inline std::optional<tile_layout> in_output_order(const layout& shape) {
  const int innermost = shape.kept.size() - 1;
  int densest = innermost;
  for (int i = innermost - 1; i >= 0; --i) {
    if (std::abs(shape.kept[i].stride.output) < std::abs(shape.kept[densest].stride.output)) densest = i;
  }
  if (densest == innermost) return std::nullopt;
  tile_layout tiles(shape);
  tiles.axes.rows = tiles.take_innermost(densest + 1);
  for (int i = densest + 1; i < tiles.others.size(); ++i) tiles.between *= tiles.others[i].extent;
  tiles.axes.columns = tiles.others[densest];
  tiles.others.erase(densest);
  tiles.column_outputs = tiles.axes.rows.extent * tiles.between;
  return tiles;
}

}  // namespace warpfold::detail
