#pragma once

#include <cstdint>
#include <optional>
#include <utility>

#include "warpfold/core/launch_options.hpp"
#include "warpfold/core/scalar.hpp"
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

// Labels that `group` has sorted.
struct groups_view {
  input_view order;
  input_view offsets;
};

struct reduce_options {
  axis_list axes = axis_list::all();
  std::optional<input_view> offsets =
      std::nullopt;  // m + 1 int32 or int64 values: m segments along one axis.
  std::optional<input_view> where =
      std::nullopt;  // Bools that broadcast to the input. False leaves a value out.
  bool skip_nan = false;
  bool exact = false;      // The true result, rounded once.
  double correction = 0;   // var and std divide by the count less this.
  void* stream = nullptr;  // A cudaStream_t on the arrays' device.
  workspace_view workspace = {};
  call_plan* dry_run = nullptr;  // If not null, the call is not run, and its plan is written here.

  // wf_reduce_options describes these.
  std::optional<input_view> by = std::nullopt;
  std::optional<std::int64_t> group_count = std::nullopt;  // By default, the output's extent.
  std::optional<groups_view> groups = std::nullopt;
  std::optional<input_view> begins = std::nullopt;
  std::optional<input_view> ends = std::nullopt;
  std::optional<input_view> weights = std::nullopt;
  std::optional<scalar> empty = std::nullopt;
  double ord = 2;  // For norm: 1, 2 or infinity.
};

namespace detail {

// Whether the reduced axes give a result for each segment, window or group.
inline bool has_parts(const reduce_options& options) {
  return options.offsets || options.begins || options.ends || options.by || options.groups;
}

inline void require_one_kind_of_parts(const reduce_options& options) {
  if (options.begins.has_value() != options.ends.has_value())
    fail(status::invalid_argument, "windows need both begins and ends; give the other too");
  const char* given = nullptr;
  for (const char* const next :
       {options.by ? "by" : nullptr, options.groups ? "groups" : nullptr,
        options.offsets ? "offsets" : nullptr, options.begins ? "begins" : nullptr}) {
    if (given != nullptr && next != nullptr)
      fail(status::invalid_argument, given, " and ", next, " both divide the values; give only one of them");
    given = next != nullptr ? next : given;
  }
}

// The leading axes that segments, windows or groups divide by default.
inline int default_divided_axes(const reduce_options& options, int rank) {
  require_one_kind_of_parts(options);
  if (!options.by) {
    if (rank == 0) {
      fail(status::invalid_axis, options.groups ? "groups" : "offsets",
           " cut axis 0, but the input has no axes; give it one");
    }
    return 1;
  }
  if (options.by->rank() == 0 || options.by->rank() > rank) {
    fail(status::invalid_argument, "by has ", options.by->rank(), " axes and the input has ", rank,
         "; give it the shape of one or more of the input's axes");
  }
  return options.by->rank();
}

// Bit i is set if a reduction with these options reduces axis i of an array of this rank.
inline std::uint64_t reduced_axes(const reduce_options& options, int rank) {
  const int usual = has_parts(options) ? default_divided_axes(options, rank) : rank;
  if (options.axes.is_all()) return (std::uint64_t{1} << usual) - 1;
  std::uint64_t set = 0;
  for (const std::int32_t axis : options.axes) {
    const std::uint64_t bit = std::uint64_t{1} << checked_axis(axis, rank);
    if ((set & bit) != 0) fail(status::invalid_axis, "axis ", axis, " is repeated; name each axis once");
    set |= bit;
  }
  if ((options.offsets || options.begins) && options.axes.size() != 1)
    fail(status::invalid_axis, "offsets cut one axis; give one, or leave the axes out for axis 0");
  if (has_parts(options) && set == 0)
    fail(status::invalid_axis, "groups need an axis to reduce; give one, or leave the axes out");
  return set;
}

// The number of segments, windows or groups.
inline std::int64_t part_count(const reduce_options& options) {
  if (options.begins) return options.begins->size();
  if (!options.by)
    return greater<std::int64_t>((options.groups ? options.groups->offsets : *options.offsets).size() - 1, 0);
  if (!options.group_count)
    fail(status::invalid_argument, "the result's shape needs group_count; group_count(by) finds it");
  if (*options.group_count < 0)
    fail(status::invalid_argument, "group_count is ", *options.group_count, "; use 0 or more");
  return *options.group_count;
}

}  // namespace detail

// The shape of two arrays that broadcast together, by NumPy's rule. It is that of the input of `dot`.
inline extents broadcast_shape(const extents& first, const extents& second) {
  extents shape = first.size() < second.size() ? second : first;
  const extents& shorter = first.size() < second.size() ? first : second;
  for (int i = 0; i < shorter.size(); ++i) {
    std::int64_t& extent = shape[shape.size() - shorter.size() + i];
    if (extent == 1) extent = shorter[i];
    if (shorter[i] != extent && shorter[i] != 1) {
      detail::fail(status::invalid_argument, "shapes ", to_string(first), " and ", to_string(second),
                   " do not broadcast; each extent, counted from the last, must match or be 1");
    }
  }
  return shape;
}

// The shape of the result of reducing an array of shape `input`. With `keepdims`, reduced axes stay as 1.
inline extents result_shape(const extents& input, const reduce_options& options = {}, bool keepdims = false) {
  const std::uint64_t reduced = detail::reduced_axes(options, input.size());
  bool counts_parts = detail::has_parts(options);
  extents shape;
  for (int axis = 0; axis < input.size(); ++axis) {
    if (((reduced >> axis) & 1) == 0) {
      shape.push_back(input[axis]);
    } else if (std::exchange(counts_parts, false)) {
      shape.push_back(detail::part_count(options));
    } else if (keepdims) {
      shape.push_back(1);
    }
  }
  return shape;
}

}  // namespace warpfold
