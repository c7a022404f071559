// Reductions of arrays in the current device's memory, with the caller's types, operator and input transform.
//
// Output i is `op.finish(tree over op.lift(transform(value), index), count)`, converted to the output's type.
// `options` is a cudaStream_t, or launch_options with a stream and perhaps a workspace. Each call is
// asynchronous on that stream, and can be captured in a graph. Bad arguments and CUDA failures throw
// warpfold::error.
#pragma once

#include <cstdint>

#include "warpfold/device/arguments.hpp"
#include "warpfold/device/reduce/launch.cuh"

namespace warpfold::detail {

template <class Out>
struct typed_writer {
  Out* output;

  template <class Op>
  WARPFOLD_DEVICE void operator()(const Op& op, const state_of<Op>& state, std::int64_t count,
                                  const offset_set& at) const {
    output[at.output] = convert<Out>(finish(op, state, count));
  }
};

// Checks the arrays of a reduction with one result for each index of `across` in each segment. Returns
// whether there are any results.
template <class T, class Out>
bool check_reduction(const T* input, const axis& across, const axis& along, const segment_offsets* segments,
                     Out* output, const launch_context& context) {
  const argument_span written =
      checked_span(output, {segments != nullptr ? segments->count : 1, across.extent}, "output");
  const argument_span read = checked_span(input, {across.extent, along.extent}, "input");
  require_apart(written, {read});
  require_apart(workspace_span(context), {read, written});
  if (written.begin == written.end) write_empty_plan({.dry_run = context.dry_run});
  return written.begin != written.end;
}

template <kernel_set Kinds, class T, class Out, class Op, class Transform>
void reduce_matrix(const T* input, const axis& across, const axis& along, const segment_offsets* segments,
                   Out* output, const Op& op, const Transform& transform, const launch_context& context,
                   const segment_map& map = {}) {
  if (!check_reduction(input, across, along, segments, output, context)) return;
  const layout shape = matrix_layout(across, along);
  const auto from = typed_source(input, transform, shape);
  const gpu_reduce_plan plan = plan_gpu_reduce(
      {shape, from.arrays, segments, reduce_kernels_for<decltype(from), Op>(Kinds), map}, current_gpu());
  run_plan(plan, shape, context, [&](const bound_workspace& memory) {
    launch_reduce<Kinds>(plan, from, op, typed_writer<Out>{output}, shape, memory);
  });
}

template <class T, class Op>
inline constexpr kernel_set matrix_kernels =
    general_kernels | kernels_of<kernel_kind::reduce_rows> |
    (fits_column_kernel(sizeof(T), sizeof(state_of<Op>)) ? kernels_of<kernel_kind::reduce_columns> : 0);

}  // namespace warpfold::detail

namespace warpfold::device {
inline namespace WARPFOLD_STREAM_NAMESPACE {

// One result from `count` values.
template <class T, class Out, reduction_operator Op, class Transform = detail::unchanged,
          class Options = launch_options>
void reduce(const T* input, std::int64_t count, Out* output, const Op& op, Options&& options = {},
            const Transform& transform = {}) {
  detail::reduce_matrix<detail::kernels_of<detail::kernel_kind::reduce_rows>>(
      input, {1}, {count, detail::strides_of(1, 0)}, nullptr, output, op, transform,
      detail::context_of_argument(options));
}

// One result for each row of a packed row-major matrix.
template <class T, class Out, reduction_operator Op, class Transform = detail::unchanged,
          class Options = launch_options>
void reduce_rows(const T* input, std::int64_t rows, std::int64_t columns, Out* output, const Op& op,
                 Options&& options = {}, const Transform& transform = {}) {
  detail::reduce_matrix<detail::matrix_kernels<T, Op>>(input, {rows, detail::strides_of(columns, 1)},
                                                       {columns, detail::strides_of(1, 0)}, nullptr, output,
                                                       op, transform, detail::context_of_argument(options));
}

// One result for each column of a packed row-major matrix.
template <class T, class Out, reduction_operator Op, class Transform = detail::unchanged,
          class Options = launch_options>
void reduce_columns(const T* input, std::int64_t rows, std::int64_t columns, Out* output, const Op& op,
                    Options&& options = {}, const Transform& transform = {}) {
  detail::reduce_matrix<detail::matrix_kernels<T, Op>>(
      input, {columns, detail::strides_of(1, 1)}, {rows, detail::strides_of(columns, 0)}, nullptr, output, op,
      transform, detail::context_of_argument(options));
}

// One result for each of the `segments` that divide the `count` values. `offsets` are segments + 1 values on
// the device that rise from 0 to `count`. They are not checked. Bad ones give unspecified results and may
// pass unspecified states to the operator, but the kernels themselves make no stray access.
template <class T, class Offset, class Out, reduction_operator Op, class Transform = detail::unchanged,
          class Options = launch_options>
void reduce_segments(const T* input, std::int64_t count, const Offset* offsets, std::int64_t segments,
                     Out* output, const Op& op, Options&& options = {}, const Transform& transform = {}) {
  const auto context = detail::context_of_argument(options);
  const auto checked =
      detail::checked_offsets(offsets, segments, detail::checked_span(output, {segments}, "output"), context);
  detail::reduce_matrix<detail::segment_kernels>(input, {1}, {count, detail::strides_of(1, 1)}, &checked,
                                                 output, op, transform, context);
}

// For each of the groups that device::group or warpfold::group made of the rows of a packed row-major matrix,
// one row of results. The operator's index is the row's own. As with segments, `order` and `offsets` are not
// checked.
template <class T, class Index, class Out, reduction_operator Op, class Transform = detail::unchanged,
          class Options = launch_options>
void reduce_groups(const T* input, std::int64_t rows, std::int64_t columns, const Index* order,
                   const Index* offsets, std::int64_t group_count, Out* output, const Op& op,
                   Options&& options = {}, const Transform& transform = {}) {
  const auto context = detail::context_of_argument(options);
  const detail::argument_span written = detail::checked_span(output, {group_count, columns}, "output");
  const detail::segment_offsets checked = detail::checked_offsets(offsets, group_count, written, context);
  const detail::argument_span positions = detail::checked_span(order, {rows}, "order");
  detail::require_apart(written, {positions});
  detail::require_apart(detail::workspace_span(context), {positions});
  // Without rows the order may be null. It is never read then, so the offsets can stand in for it.
  const detail::segment_map map = {{rows > 0 ? order : offsets, 1, checked.wide}};
  detail::reduce_matrix<detail::kernels_of<detail::kernel_kind::reduce_segment_columns>>(
      input, {columns, detail::strides_of(1, 1)}, {rows, detail::strides_of(columns, columns)}, &checked,
      output, op, transform, context, map);
}

}  // namespace WARPFOLD_STREAM_NAMESPACE

// Waits for the whole current device, then returns the scratch that these calls keep on it.
inline void release_scratch() { detail::scratch_pool::current().release(); }

}  // namespace warpfold::device
