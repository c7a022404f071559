// Scans of arrays in the current device's memory, with the caller's types, operator and input transform.
//
// Output i is what device::reduce gives for the values up to and including i. `output` may be `input` itself
// if their elements are of one size. `input`, `options`, streams and errors are as for device::reduce.
#pragma once

#include <cstdint>

#include "warpfold/core/scan_mode.hpp"  // IWYU pragma: export
#include "warpfold/device/arguments.hpp"
#include "warpfold/device/input.cuh"
#include "warpfold/device/scan/launch.cuh"

namespace warpfold {

namespace detail {

template <kernel_set Kinds, class Source, class Out, class Op>
void scan_source(const Source& from, const layout& shape, const segment_offsets* segments,
                 const scan_restarts& restarts, Out* output, const Op& op, bool exclusive,
                 const launch_context& context) {
  const operand_array& input = from.arrays[operand::input];
  const scan_problem problem = {.shape = shape,
                                .input = input,
                                .output = describe_output(output, sizeof(Out)),
                                .segments = segments,
                                .has_keys = false,
                                .kernels = scan_kernels_for<typename Source::value, Op>(Kinds)};
  gpu_scan_plan plan = plan_gpu_scan(problem, current_gpu());
  // Positions are in no memory, so there is nothing to prefetch.
  if constexpr (reads_positions<Source>) std::get<strided_scan_plan>(plan.work).work.contiguous_bytes = 0;
  run_plan(plan, shape, context, [&](const bound_workspace& memory) {
    if constexpr ((Kinds & row_scan_kernels) != 0) {
      if (contains(row_scan_kernels, plan.kind)) {
        return launch_row_scan<Kinds>(
            plan, reinterpret_cast<const typename Source::elements_type::stored*>(input.data), output, op,
            from.elements.transform, identity_of{}, exclusive, memory);
      }
    }
    launch_scan<Kinds>(plan, from, op, typed_sink<Out>{output}, identity_of{}, exclusive, shape, restarts,
                       memory);
  });
}

// One scan for each index of `across`. `input` has been through unwrap_input, and `segments` is null unless
// Segmented.
template <bool Segmented, class Input, class Out, class Op, class Transform>
void scan_matrix(const Input& input, const axis& across, axis along, const segment_offsets* segments,
                 Out* output, const Op& op, scan_mode mode, const Transform& transform,
                 const launch_context& context) {
  require_launchable_operator<Op, std::iter_value_t<Input>, Transform>();
  const argument_span read = input_span(input, {across.extent, along.extent});
  const argument_span written = checked_span(output, {across.extent, along.extent}, "output");
  if (read.begin != written.begin || read.end != written.end) require_apart(written, {read});
  require_apart(workspace_span(context), {read, written});
  if (written.begin == written.end) return write_empty_plan({.dry_run = context.dry_run});

  scan_restarts restarts;
  if constexpr (Segmented) restarts.offsets = mode.reverse ? segments->reversed(along.extent) : *segments;
  const std::int64_t first = mode.reverse ? along.stride.input * (along.extent - 1) : 0;
  if (mode.reverse) {
    output += along.stride.output * (along.extent - 1);
    along.stride = along.stride * -1;
  }

  const layout shape = matrix_layout(across, along);
  constexpr kernel_set strided = kernels_of<kernel_kind::scan_strided>;
  if constexpr (!std::is_pointer_v<Input>) {
    static_assert(
        !Segmented,
        "scan_segments copies its input as bytes, and so takes no iterator; pass a pointer and a transform");
    scan_source<strided>(position_source(first, shape), shape, segments, restarts, output,
                         with_iterator(op, input, transform), mode.exclusive, context);
  } else {
    constexpr bool has_rows = fits_row_scan(sizeof(*input), sizeof(Out), sizeof(state_of<Op>));
    constexpr kernel_set kinds =
        Segmented ? kernels_of<kernel_kind::scan_by_offsets> : strided | (has_rows ? row_scan_kernels : 0);
    if constexpr (is_device_lambda<Transform>) {
      scan_source<kinds>(typed_source(input + first, unchanged{}, shape), shape, segments, restarts, output,
                         with_transform(op, transform), mode.exclusive, context);
    } else {
      scan_source<kinds>(typed_source(input + first, transform, shape), shape, segments, restarts, output, op,
                         mode.exclusive, context);
    }
  }
}

inline axis packed_axis(std::int64_t extent, std::int64_t stride) {
  return {extent, detail::strides_of(stride, stride)};
}

}  // namespace detail

namespace device {  // NOLINT(modernize-concat-nested-namespaces): the inner one is inline.
inline namespace WARPFOLD_STREAM_NAMESPACE {

template <class T = void, class Out, detail::tree_operator Op, class Transform = detail::unchanged,
          class Options = launch_options, class Input>
void scan(const Input& input, std::int64_t count, Out* output, const Op& op, scan_mode mode = {},
          Options&& options = {}, const Transform& transform = {}) {
  detail::scan_matrix<false>(detail::unwrap_input<T>(input), {1}, detail::packed_axis(count, 1), nullptr,
                             output, op, mode, transform, detail::context_of_argument(options));
}

// Along each row of a packed row-major matrix.
template <class T = void, class Out, detail::tree_operator Op, class Transform = detail::unchanged,
          class Options = launch_options, class Input>
void scan_rows(const Input& input, std::int64_t rows, std::int64_t columns, Out* output, const Op& op,
               scan_mode mode = {}, Options&& options = {}, const Transform& transform = {}) {
  detail::scan_matrix<false>(detail::unwrap_input<T>(input), detail::packed_axis(rows, columns),
                             detail::packed_axis(columns, 1), nullptr, output, op, mode, transform,
                             detail::context_of_argument(options));
}

// Down each column of a packed row-major matrix.
template <class T = void, class Out, detail::tree_operator Op, class Transform = detail::unchanged,
          class Options = launch_options, class Input>
void scan_columns(const Input& input, std::int64_t rows, std::int64_t columns, Out* output, const Op& op,
                  scan_mode mode = {}, Options&& options = {}, const Transform& transform = {}) {
  detail::scan_matrix<false>(detail::unwrap_input<T>(input), detail::packed_axis(columns, 1),
                             detail::packed_axis(rows, columns), nullptr, output, op, mode, transform,
                             detail::context_of_argument(options));
}

// Within each of the `segments` that divide the `count` values. `offsets` are as for device::reduce_segments.
template <class T = void, class Offset, class Out, detail::tree_operator Op,
          class Transform = detail::unchanged, class Options = launch_options, class Input>
void scan_segments(const Input& input, std::int64_t count, const Offset* offsets, std::int64_t segments,
                   Out* output, const Op& op, scan_mode mode = {}, Options&& options = {},
                   const Transform& transform = {}) {
  const auto context = detail::context_of_argument(options);
  const auto checked =
      detail::checked_offsets(offsets, segments, detail::checked_span(output, {count}, "output"), context);
  detail::scan_matrix<true>(detail::unwrap_input<T>(input), {1}, detail::packed_axis(count, 1), &checked,
                            output, op, mode, transform, context);
}

}  // namespace WARPFOLD_STREAM_NAMESPACE
}  // namespace device
}  // namespace warpfold
