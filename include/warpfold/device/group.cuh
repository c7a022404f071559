// Sorting positions by label, for device::reduce_groups. warpfold.cuh leaves this header out, because it
// brings CUB's radix sort, which adds several seconds to a compile.
#pragma once

#include <concepts>
#include <cstdint>

#include "warpfold/device/arguments.hpp"
#include "warpfold/device/groups/sort.cuh"

namespace warpfold::device {  // NOLINT(modernize-concat-nested-namespaces)
inline namespace WARPFOLD_STREAM_NAMESPACE {

// A stable sort of `count` positions by their labels. `offsets` gets group_count + 1 values, which cut
// `order` into the groups. The positions whose labels are outside 0 to group_count - 1 come last.
template <std::integral Label, class Index, class Options = launch_options>
void group(const Label* labels, std::int64_t count, std::int64_t group_count, Index* order, Index* offsets,
           Options&& options = {}) {
  const auto context = detail::context_of_argument(options);
  if (group_count < 0)
    detail::fail(status::invalid_argument, "group_count is ", group_count, "; use 0 or more");
  const detail::argument_span read = detail::checked_span(labels, {count}, "labels");
  const detail::argument_span positions = detail::checked_span(order, {count}, "order");
  const detail::segment_offsets bounds = detail::checked_offsets(offsets, group_count, positions, context);
  detail::require_apart(detail::checked_span(offsets, {group_count + 1}, "offsets"), {read});
  detail::require_apart(positions, {read});
  detail::require_apart(detail::workspace_span(context), {read, positions});
  if (!bounds.wide && count > INT32_MAX)
    detail::fail(status::unsupported_type, "order is int32, too narrow for ", count, " labels; use int64");

  const detail::layout shape = detail::matrix_layout({1}, {count, detail::strides_of(1, 0)});
  constexpr dtype type = dtype_of<Label>;
  detail::label_sorter<detail::integer_labeller<detail::set_of(type)>>::group(
      detail::describe_labels(labels, type, shape, group_count), shape,
      {{order, 1, bounds.wide}, {offsets, 1, bounds.wide}, {}}, context);
}

}  // namespace WARPFOLD_STREAM_NAMESPACE
}  // namespace warpfold::device
