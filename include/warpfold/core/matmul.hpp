// The matrix product: the shape of its result, the order of its sums, and a checked call as both back ends
// take it.
#pragma once

#include <cstdint>

#include "warpfold/core/launch_options.hpp"
#include "warpfold/core/layout.hpp"
#include "warpfold/core/view.hpp"

namespace warpfold {

// The shape of the product of arrays with these shapes. Their last two axes are the matrices, and the others
// broadcast. An `a` with one axis is a row and such a `b` is a column, and the result then lacks that axis.
inline extents matmul_shape(const extents& a, const extents& b) {
  if (a.empty() || b.empty()) {
    detail::fail(status::invalid_argument, a.empty() ? "a" : "b",
                 " has no axes, but matmul takes vectors and matrices; multiply by a number instead");
  }
  const auto refuse = [&](const auto&... reason) {
    detail::fail(status::invalid_argument, "a has shape ", to_string(a), " and b has shape ", to_string(b),
                 ", so ", reason...);
  };
  const std::int64_t b_inner = b[detail::greater(b.size() - 2, 0)];
  if (a.back() != b_inner) {
    refuse("the inner sizes ", a.back(), " and ", b_inner, " differ; the last axis of a must match the ",
           b.size() == 1 ? "only" : "second to last", " axis of b");
  }
  extents shape;
  for (int back = detail::greater(a.size(), b.size()); back > 2; --back) {
    const std::int64_t of_a = back <= a.size() ? a[a.size() - back] : 1;
    const std::int64_t of_b = back <= b.size() ? b[b.size() - back] : 1;
    if (of_a != of_b && of_a != 1 && of_b != 1)
      refuse("the batch sizes ", of_a, " and ", of_b, " do not broadcast; they must match, or one must be 1");
    shape.push_back(of_a == 1 ? of_b : of_a);
  }
  if (a.size() > 1) shape.push_back(a[a.size() - 2]);
  if (b.size() > 1) shape.push_back(b.back());
  return shape;
}

namespace detail {

// An output's products are chained by FMA in aligned runs of this length, and the tree adds the runs. On an
// H200, runs of 64 make large products 7% slower, and runs of 256 make small ones with few rows 30% slower.
inline constexpr int matmul_run_length = 128;

// Finished subtrees of runs wait on a stack, whose level i holds the sum of 2^i runs. Bit i of the result
// says whether level i is added to run number `run`; lower levels are added first. Unless that run is the
// last, the new sum is stored at the lowest level that was not added.
template <class Int>
WARPFOLD_INLINE Int levels_added_to(Int run, bool is_last) {
  return is_last ? run : run & ~(run + 1);
}

// The output comes first, since the batch axes are sorted into its memory order.
struct matmul_offsets {
  static constexpr bool is_operand_list = true;

  std::int64_t output = 0;
  std::int64_t a = 0;
  std::int64_t b = 0;
};

struct matmul_axis {
  std::int64_t extent;
  matmul_offsets stride = {};
};

// Its output is not empty.
struct matmul_call {
  const void* a;
  const void* b;
  void* output;
  dtype type;
  per_axis<matmul_axis> batch;  // May be empty.
  matmul_axis rows;
  matmul_axis columns;
  matmul_axis inner;
  device_id device;
  launch_options launch;

  [[nodiscard]] int real_bytes() const { return type == dtype::float64 ? 8 : 4; }

  // The size of both operands, from which the limit on scratch is computed.
  [[nodiscard]] std::int64_t input_bytes() const {
    std::int64_t a_matrices = 1;
    std::int64_t b_matrices = 1;
    for (const matmul_axis& each : batch) {
      a_matrices *= each.stride.a != 0 ? each.extent : 1;
      b_matrices *= each.stride.b != 0 ? each.extent : 1;
    }
    return (a_matrices * rows.extent + b_matrices * columns.extent) * inner.extent * size_of(type);
  }

  // The same axes with b's strides, for the text of a plan.
  [[nodiscard]] layout as_reduction() const {
    layout shape;
    for (const matmul_axis& each : batch) shape.kept.push_back({each.extent, {each.stride.b}});
    for (const matmul_axis& each : {rows, columns}) shape.kept.push_back({each.extent, {each.stride.b}});
    shape.reduced.push_back({inner.extent, {inner.stride.b}});
    return shape;
  }
};

}  // namespace detail
}  // namespace warpfold
