// A checked call on rows, as both back ends take it.
#pragma once

#include <cstdint>
#include <type_traits>

#include "warpfold/core/dtype.hpp"
#include "warpfold/core/layout.hpp"
#include "warpfold/ops/rows/cross_entropy.hpp"
#include "warpfold/ops/rows/norm.hpp"

namespace warpfold::detail {

enum class row_operation : std::uint8_t {
  softmax,
  log_softmax,
  cross_entropy,
  norm,
  softmax_backward,
  log_softmax_backward,
  cross_entropy_backward,
  norm_backward,
};

// Calls `use(Op{})`.
template <class Use>
constexpr void visit_row_operation(row_operation operation, const Use& use) {
  switch (operation) {
    case row_operation::softmax: return use(softmax_op{});
    case row_operation::log_softmax: return use(log_softmax_op{});
    case row_operation::cross_entropy: return use(cross_entropy_op{});
    case row_operation::norm: return use(norm_op{});
    case row_operation::softmax_backward: return use(softmax_backward_op{});
    case row_operation::log_softmax_backward: return use(log_softmax_backward_op{});
    case row_operation::cross_entropy_backward: return use(cross_entropy_backward_op{});
    case row_operation::norm_backward: return use(norm_backward_op{});
  }
}

// The other way round.
template <class Op>
constexpr row_operation row_operation_of(row_operation candidate = {}) {
  bool is_found = false;
  visit_row_operation(candidate, [&]<class Own>(Own) { is_found = std::is_same_v<Own, Op>; });
  return is_found ? candidate
                  : row_operation_of<Op>(static_cast<row_operation>(static_cast<int>(candidate) + 1));
}

struct row_array {
  void* data = nullptr;  // Null for an array that the call lacks, and possibly for an empty one.
  dtype type = dtype::float32;

  [[nodiscard]] WARPFOLD_INLINE bool exists() const { return data != nullptr; }
};

struct row_arrays {
  row_array each[row_operands];

  WARPFOLD_INLINE row_array& operator[](row_operand which) { return each[static_cast<int>(which)]; }
  WARPFOLD_INLINE const row_array& operator[](row_operand which) const {
    return each[static_cast<int>(which)];
  }
};

WARPFOLD_INLINE std::int64_t component(const row_offsets& offsets, row_operand which) {
  return field_of<row_operands>(offsets, static_cast<int>(which));
}

struct row_axis {
  std::int64_t extent;
  row_offsets stride = {};
};

struct row_layout {
  // One row for each index. It is in memory order, unless the rows' own order matters to a column's sum.
  per_axis<row_axis> kept = {};
  // The one axis along a row. The arrays with one value a row have a stride of 0 in it.
  per_axis<row_axis> reduced = {};

  [[nodiscard]] const row_axis& along() const { return reduced[0]; }

  // The input's part of it, for the text of a plan.
  [[nodiscard]] layout of_input() const {
    layout input;
    for (const row_axis& each : kept) input.kept.push_back({each.extent, {.input = each.stride.input}});
    input.reduced.push_back({along().extent, {.input = along().stride.input}});
    return input;
  }
};

// Where the gradient of a norm's weight or bias goes.
struct column_output : row_array {
  std::int64_t stride = 0;
};

// There may be no rows only if a column output exists, and rows may be empty only in a cross_entropy.
struct row_call {
  row_operation operation;
  row_settings settings;
  bool is_double;  // Whether any array is float64, which the arithmetic then is too.
  row_arrays arrays;
  column_output columns[2];  // For the weight and for the bias.
  row_layout shape;

  [[nodiscard]] bool sums_columns() const { return columns[0].exists() || columns[1].exists(); }
};

}  // namespace warpfold::detail
