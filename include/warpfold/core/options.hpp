#pragma once

#include <cstdint>
#include <optional>

#include "warpfold/core/launch_options.hpp"
#include "warpfold/core/view.hpp"

namespace warpfold {

// The axes to reduce. `{}` is the empty list, which reduces nothing.
class axis_list : public per_axis<std::int32_t> {
 public:
  using per_axis::per_axis;

  static axis_list all() {
    axis_list axes;
    axes.all_ = true;
    return axes;
  }
  [[nodiscard]] bool is_all() const { return all_; }

 private:
  bool all_ = false;
};

struct reduce_options {
  axis_list axes = axis_list::all();
  std::optional<input_view> offsets = std::nullopt;  // m + 1 int32 or int64 values: m segments along axis 0.
  std::optional<input_view> where =
      std::nullopt;  // Bools that broadcast to the input. False leaves a value out.
  bool skip_nan = false;
  bool exact = false;      // The true result, rounded once.
  double correction = 0;   // var and std divide by the count less this.
  void* stream = nullptr;  // A cudaStream_t on the arrays' device.
  workspace_view workspace = {};
  call_plan* dry_run = nullptr;  // If not null, the call is not run, and its plan is written here.
};

namespace detail {

// Bit i is set if a reduction with these options removes axis i of an array of this rank.
inline std::uint64_t reduced_axes(const reduce_options& options, int rank) {
  if (options.offsets && rank == 0) {
    fail(status::invalid_axis, "offsets cut axis 0, but the input has no axes; give it one");
  }
  if (options.axes.is_all()) return options.offsets ? 1 : (std::uint64_t{1} << rank) - 1;
  std::uint64_t set = 0;
  for (const std::int32_t axis : options.axes) {
    const std::uint64_t bit = std::uint64_t{1} << checked_axis(axis, rank);
    if ((set & bit) != 0) fail(status::invalid_axis, "axis ", axis, " is repeated; name each axis once");
    set |= bit;
  }
  if (options.offsets && set != 1)
    fail(status::invalid_axis, "offsets cut axis 0; leave the axes out, or give only 0");
  return set;
}

}  // namespace detail

// The shape of the result of reducing an array of shape `input`. With `keepdims`, reduced axes stay as 1.
inline extents result_shape(const extents& input, const reduce_options& options = {}, bool keepdims = false) {
  const std::uint64_t reduced = detail::reduced_axes(options, input.size());
  extents shape;
  for (int axis = 0; axis < input.size(); ++axis) {
    if (((reduced >> axis) & 1) == 0) {
      shape.push_back(input[axis]);
    } else if (options.offsets) {
      shape.push_back(detail::greater<std::int64_t>(options.offsets->size() - 1, 0));
    } else if (keepdims) {
      shape.push_back(1);
    }
  }
  return shape;
}

}  // namespace warpfold
