// Reductions of arrays in the current device's memory, with the caller's types, operator and input transform.
//
// Output i is `op.finish(tree over op.lift(transform(value), index), count)`, converted to the output's type.
// `options` is a cudaStream_t, or launch_options with a stream and perhaps a workspace. Each call is
// asynchronous on that stream, and can be captured in a graph. Bad arguments and CUDA failures throw
// warpfold::error.
//
// `input` is a pointer, raw or Thrust's, or a random-access iterator that device code can subscript. T, its
// element type, need not be given.
#pragma once

#include <cstdint>
#include <utility>

#include "warpfold/device/arguments.hpp"
#include "warpfold/device/input.cuh"
#include "warpfold/device/reduce/counted.cuh"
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
template <class Input, class Out>
bool check_reduction(const Input& input, const axis& across, const axis& along,
                     const segment_offsets* segments, Out* output, const launch_context& context) {
  const argument_span written =
      checked_span(output, {segments != nullptr ? segments->count : 1, across.extent}, "output");
  const argument_span read = input_span(input, {across.extent, along.extent});
  require_apart(written, {read});
  require_apart(workspace_span(context), {read, written});
  if (written.begin == written.end) write_empty_plan({.dry_run = context.dry_run});
  return written.begin != written.end;
}

// For a reduction with one result, which reads that array as well as its input.
template <class Out>
void check_also_read(const argument_span& read, Out* output, const launch_context& context) {
  require_apart(checked_span(output, {1}, "output"), {read});
  require_apart(workspace_span(context), {read});
}

inline constexpr kernel_set row_kernel = kernels_of<kernel_kind::reduce_rows>;
inline constexpr kernel_set column_kernel = kernels_of<kernel_kind::reduce_columns>;
inline constexpr kernel_set segment_column_kernel = kernels_of<kernel_kind::reduce_segment_columns>;
inline constexpr kernel_set matrix_kernels = general_kernels | row_kernel | column_kernel;

template <kernel_set Kinds, class Source, class Out, class Op>
void reduce_source(const Source& from, const layout& shape, const segment_offsets* segments, Out* output,
                   const Op& op, const launch_context& context, const segment_map& map = {}) {
  const reduce_problem problem = {shape, from.arrays, segments, reduce_kernels_for<Source, Op>(Kinds), map};
  gpu_reduce_plan plan;
  if constexpr (Kinds == row_kernel) {
    // With no other kernel to choose, this one takes short rows too.
    plan.kind = kernel_kind::reduce_rows;
    plan.work = plan_rows(problem, current_gpu(), plan);
  } else {
    plan = plan_gpu_reduce(problem, current_gpu());
  }
  run_plan(plan, shape, context, [&](const bound_workspace& memory) {
    launch_reduce<Kinds>(plan, from, op, typed_writer<Out>{output}, shape, memory);
  });
}

// `input` has been through unwrap_input. A pointer gets those of Kinds that suit its elements.
template <kernel_set Kinds, class Input, class Out, class Op, class Transform>
void reduce_matrix(const Input& input, const axis& across, axis along, const segment_offsets* segments,
                   Out* output, const Op& op, const Transform& transform, const launch_context& context,
                   const segment_map& map = {}) {
  require_launchable_operator<Op, std::iter_value_t<Input>, Transform>();
  if (!check_reduction(input, across, along, segments, output, context)) return;
  if constexpr (!std::is_pointer_v<Input>) {
    // Two kernels can read positions. The one for rows needs a stride of 1, so the reader adds the rest.
    constexpr bool is_segmented = (Kinds & segment_kernels) != 0;
    const std::int64_t gap = is_segmented ? 0 : std::exchange(along.stride.input, 1) - 1;
    const layout shape = matrix_layout(across, along);
    reduce_source<is_segmented ? segment_column_kernel : row_kernel>(
        position_source(0, shape), shape, segments, output, with_iterator(op, input, transform, gap), context,
        map);
  } else {
    constexpr kernel_set kinds =
        fits_column_kernel(sizeof(*input), sizeof(state_of<Op>)) ? Kinds : Kinds & ~column_kernel;
    const layout shape = matrix_layout(across, along);
    if constexpr (is_device_lambda<Transform>) {
      reduce_source<kinds>(typed_source(input, unchanged{}, shape), shape, segments, output,
                           with_transform(op, transform), context, map);
    } else {
      reduce_source<kinds>(typed_source(input, transform, shape), shape, segments, output, op, context, map);
    }
  }
}

template <class First, class Second, class Out, class Op>
void reduce_pairs(const First& x, const Second& y, std::int64_t count, Out* output, const Op& op,
                  const launch_context& context) {
  static_assert(
      std::same_as<std::iter_value_t<First>, std::iter_value_t<Second>>,
      "the two inputs must have one element type; for two types, pass a zip iterator and a transform");
  require_launchable_operator<Op, value_pair<std::iter_value_t<First>>>();
  check_reduction(x, {1}, {count}, nullptr, output, context);
  check_also_read(input_span(y, {count}, "the second input"), output, context);
  if constexpr (std::is_pointer_v<First> && std::is_pointer_v<Second>) {
    const layout shape = matrix_layout({1}, {count, offset_set{1, 1}});
    reduce_source<row_kernel>(paired_source(x, y, shape), shape, nullptr, output, op, context);
  } else {
    const layout shape = matrix_layout({1}, {count, strides_of(1, 0)});
    reduce_source<row_kernel>(position_source(0, shape), shape, nullptr, output,
                              reading_operator<Op, pair_reader<First, Second>>{op, {x, y}}, context);
  }
}

// The transform and the iterator go inside the counted operator, so that neither is used past the count.
template <class Input, class Count, class Out, class Op, class Transform>
void reduce_counted(const Input& input, count_on_device<Count> count, Out* output, const Op& op,
                    const Transform& transform, const launch_context& context) {
  require_launchable_operator<Op, std::iter_value_t<Input>, Transform>();
  const axis along = {count.capacity, strides_of(1, 0)};
  check_reduction(input, {1}, along, nullptr, output, context);
  check_also_read(checked_span(count.count, {1}, "count"), output, context);
  const layout shape = matrix_layout({1}, along);
  if constexpr (std::is_pointer_v<Input>) {
    reduce_source<row_kernel>(typed_source(input, unchanged{}, shape), shape, nullptr, output,
                              with_count(with_transform(op, transform), count), context);
  } else {
    reduce_source<row_kernel>(position_source(0, shape), shape, nullptr, output,
                              with_count(with_iterator(op, input, transform), count), context);
  }
}

}  // namespace warpfold::detail

namespace warpfold::device {
inline namespace WARPFOLD_STREAM_NAMESPACE {

// One result from `count` values.
template <class T = void, class Out, detail::tree_operator Op, class Transform = detail::unchanged,
          class Options = launch_options, class Input>
void reduce(const Input& input, std::int64_t count, Out* output, const Op& op, Options&& options = {},
            const Transform& transform = {}) {
  detail::reduce_matrix<detail::row_kernel>(detail::unwrap_input<T>(input), {1},
                                            {count, detail::strides_of(1, 0)}, nullptr, output, op, transform,
                                            detail::context_of_argument(options));
}

// The same with a count that is in device memory, such as the one that device::select leaves. The operator
// and the transform see no value past it, but the call takes about as long as one for the whole capacity.
template <class Input, class Count, class Out, detail::tree_operator Op, class Transform = detail::unchanged,
          class Options = launch_options>
void reduce(const Input& input, count_on_device<Count> count, Out* output, const Op& op,
            Options&& options = {}, const Transform& transform = {}) {
  detail::reduce_counted(detail::unwrap_input<void>(input), count, output, op, transform,
                         detail::context_of_argument(options));
}

// One result from `count` pairs of values, which the operator lifts as a value_pair. ops::dot does.
template <class First, class Second, class Out, detail::tree_operator Op, class Options = launch_options>
void reduce(const First& x, const Second& y, std::int64_t count, Out* output, const Op& op,
            Options&& options = {}) {
  detail::reduce_pairs(detail::unwrap_input<void>(x), detail::unwrap_input<void>(y), count, output, op,
                       detail::context_of_argument(options));
}

// One result for each row of a packed row-major matrix.
template <class T = void, class Out, detail::tree_operator Op, class Transform = detail::unchanged,
          class Options = launch_options, class Input>
void reduce_rows(const Input& input, std::int64_t rows, std::int64_t columns, Out* output, const Op& op,
                 Options&& options = {}, const Transform& transform = {}) {
  detail::reduce_matrix<detail::matrix_kernels>(detail::unwrap_input<T>(input),
                                                {rows, detail::strides_of(columns, 1)},
                                                {columns, detail::strides_of(1, 0)}, nullptr, output, op,
                                                transform, detail::context_of_argument(options));
}

// One result for each column of a packed row-major matrix.
template <class T = void, class Out, detail::tree_operator Op, class Transform = detail::unchanged,
          class Options = launch_options, class Input>
void reduce_columns(const Input& input, std::int64_t rows, std::int64_t columns, Out* output, const Op& op,
                    Options&& options = {}, const Transform& transform = {}) {
  detail::reduce_matrix<detail::matrix_kernels>(detail::unwrap_input<T>(input),
                                                {columns, detail::strides_of(1, 1)},
                                                {rows, detail::strides_of(columns, 0)}, nullptr, output, op,
                                                transform, detail::context_of_argument(options));
}

// One result for each of the `segments` that divide the `count` values. `offsets` are segments + 1 values on
// the device that rise from 0 to `count`. They are not checked. Bad ones give unspecified results and may
// pass unspecified states to the operator, but the kernels themselves make no stray access.
template <class T = void, class Offset, class Out, detail::tree_operator Op,
          class Transform = detail::unchanged, class Options = launch_options, class Input>
void reduce_segments(const Input& input, std::int64_t count, const Offset* offsets, std::int64_t segments,
                     Out* output, const Op& op, Options&& options = {}, const Transform& transform = {}) {
  const auto context = detail::context_of_argument(options);
  const auto checked =
      detail::checked_offsets(offsets, segments, detail::checked_span(output, {segments}, "output"), context);
  detail::reduce_matrix<detail::segment_kernels>(detail::unwrap_input<T>(input), {1},
                                                 {count, detail::strides_of(1, 1)}, &checked, output, op,
                                                 transform, context);
}

// For each of the groups that device::group or warpfold::group made of the rows of a packed row-major matrix,
// one row of results. The operator's index is the row's own. As with segments, `order` and `offsets` are not
// checked.
template <class T = void, class Index, class Out, detail::tree_operator Op,
          class Transform = detail::unchanged, class Options = launch_options, class Input>
void reduce_groups(const Input& input, std::int64_t rows, std::int64_t columns, const Index* order,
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
  detail::reduce_matrix<detail::segment_column_kernel>(
      detail::unwrap_input<T>(input), {columns, detail::strides_of(1, 1)},
      {rows, detail::strides_of(columns, columns)}, &checked, output, op, transform, context, map);
}

}  // namespace WARPFOLD_STREAM_NAMESPACE

// Waits for the whole current device, then returns the scratch that these calls keep on it.
inline void release_scratch() { detail::scratch_pool::current().release(); }

}  // namespace warpfold::device
