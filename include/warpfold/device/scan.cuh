// Scans of arrays in the current device's memory, with the caller's types, operator and input transform.
//
// Output i is what device::reduce gives for the values up to and including i. `output` may be `input` itself
// if their elements are of one size. `options`, streams and errors are as for device::reduce.
#pragma once

#include <cstdint>

#include "warpfold/device/arguments.hpp"
#include "warpfold/device/scan/launch.cuh"

namespace warpfold {

struct scan_mode {
  bool exclusive = false;  // Output i leaves value i out, and the first is the identity.
  bool reverse = false;    // From the far end, which then has index 0.
};

namespace detail {

// One scan for each index of `across`. `segments` is null unless Segmented.
template <bool Segmented, class T, class Out, class Op, class Transform>
void scan_matrix(const T* input, const axis& across, axis along, const segment_offsets* segments, Out* output,
                 const Op& op, scan_mode mode, const Transform& transform, const launch_context& context) {
  const argument_span read = checked_span(input, {across.extent, along.extent}, "input");
  const argument_span written = checked_span(output, {across.extent, along.extent}, "output");
  if (read.begin != written.begin || read.end != written.end) require_apart(written, {read});
  require_apart(workspace_span(context), {read, written});
  if (read.begin == read.end) return write_empty_plan({.dry_run = context.dry_run});

  scan_restarts restarts;
  if constexpr (Segmented) restarts.offsets = mode.reverse ? segments->reversed(along.extent) : *segments;
  if (mode.reverse) {
    input += along.stride.input * (along.extent - 1);
    output += along.stride.output * (along.extent - 1);
    along.stride = along.stride * -1;
  }

  constexpr bool has_rows = !Segmented && fits_row_scan(sizeof(T), sizeof(Out), sizeof(state_of<Op>));
  constexpr kernel_set kinds =
      Segmented ? kernels_of<kernel_kind::scan_by_offsets>
                : kernels_of<kernel_kind::scan_strided> | (has_rows ? row_scan_kernels : 0);
  const layout shape = matrix_layout(across, along);
  const auto from = typed_source(input, transform, shape);
  const scan_problem problem = {.shape = shape,
                                .input = from.arrays[operand::input],
                                .output = describe_output(output, sizeof(Out)),
                                .segments = segments,
                                .has_keys = false,
                                .kernels = scan_kernels_for<typename decltype(from)::value, Op>(kinds)};
  const gpu_scan_plan plan = plan_gpu_scan(problem, current_gpu());
  run_plan(plan, shape, context, [&](const bound_workspace& memory) {
    if constexpr (has_rows) {
      if (contains(row_scan_kernels, plan.kind))
        return launch_row_scan<kinds>(plan, input, output, op, transform, identity_of{}, mode.exclusive,
                                      memory);
    }
    launch_scan<kinds>(plan, from, op, typed_sink<Out>{output}, identity_of{}, mode.exclusive, shape,
                       restarts, memory);
  });
}

inline axis packed_axis(std::int64_t extent, std::int64_t stride) {
  return {extent, detail::strides_of(stride, stride)};
}

}  // namespace detail

namespace device {  // NOLINT(modernize-concat-nested-namespaces): the inner one is inline.
inline namespace WARPFOLD_STREAM_NAMESPACE {

template <class T, class Out, reduction_operator Op, class Transform = detail::unchanged,
          class Options = launch_options>
void scan(const T* input, std::int64_t count, Out* output, const Op& op, scan_mode mode = {},
          Options&& options = {}, const Transform& transform = {}) {
  detail::scan_matrix<false>(input, {1}, detail::packed_axis(count, 1), nullptr, output, op, mode, transform,
                             detail::context_of_argument(options));
}

// Along each row of a packed row-major matrix.
template <class T, class Out, reduction_operator Op, class Transform = detail::unchanged,
          class Options = launch_options>
void scan_rows(const T* input, std::int64_t rows, std::int64_t columns, Out* output, const Op& op,
               scan_mode mode = {}, Options&& options = {}, const Transform& transform = {}) {
  detail::scan_matrix<false>(input, detail::packed_axis(rows, columns), detail::packed_axis(columns, 1),
                             nullptr, output, op, mode, transform, detail::context_of_argument(options));
}

// Down each column of a packed row-major matrix.
template <class T, class Out, reduction_operator Op, class Transform = detail::unchanged,
          class Options = launch_options>
void scan_columns(const T* input, std::int64_t rows, std::int64_t columns, Out* output, const Op& op,
                  scan_mode mode = {}, Options&& options = {}, const Transform& transform = {}) {
  detail::scan_matrix<false>(input, detail::packed_axis(columns, 1), detail::packed_axis(rows, columns),
                             nullptr, output, op, mode, transform, detail::context_of_argument(options));
}

// Within each of the `segments` that divide the `count` values. `offsets` are as for device::reduce_segments.
template <class T, class Offset, class Out, reduction_operator Op, class Transform = detail::unchanged,
          class Options = launch_options>
void scan_segments(const T* input, std::int64_t count, const Offset* offsets, std::int64_t segments,
                   Out* output, const Op& op, scan_mode mode = {}, Options&& options = {},
                   const Transform& transform = {}) {
  const auto context = detail::context_of_argument(options);
  const auto checked =
      detail::checked_offsets(offsets, segments, detail::checked_span(output, {count}, "output"), context);
  detail::scan_matrix<true>(input, {1}, detail::packed_axis(count, 1), &checked, output, op, mode, transform,
                            context);
}

}  // namespace WARPFOLD_STREAM_NAMESPACE
}  // namespace device
}  // namespace warpfold
