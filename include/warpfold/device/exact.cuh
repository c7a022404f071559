// The reductions of device/reduce.cuh, correctly rounded: pass `exactly<reduction::sum>{}` as the operator.
#pragma once

#include <cstdint>

#include "warpfold/device/exact/launch.cuh"
#include "warpfold/device/reduce.cuh"

namespace warpfold {

template <reduction Op>
struct exactly {
  static_assert(has_exact_form(Op),
                "only sum, mean, var, std, sum_of_squares, dot and norm have an exact form");

  double correction = 0;  // var and std divide by the count less this.
};

namespace detail {

// One result for each index of `across`, or for each segment. `y` is null but for a dot.
template <bool Paired, kernel_set IntervalKinds, class T, class Out, reduction Op>
void reduce_matrix_exactly(const T* x, const T* y, const axis& across, const axis& along,
                           const segment_offsets* segments, Out* output, const exactly<Op>& op,
                           const launch_context& context) {
  static_assert(Paired == (Op == reduction::dot), "dot takes two inputs, and the others one");
  static_assert(is_float(dtype_of<Out>), "an exact result is a float");
  using kernels = exact_kernels<exact_terms<exact_types_with(dtype_of<T>), *facts(Op).exact, Paired>,
                                IntervalKinds, false>;
  if (!check_reduction(x, across, along, segments, output, context)) return;
  if constexpr (Paired) {
    const argument_span second = checked_span(y, {along.extent}, "the second input");
    require_apart(checked_span(output, {1}, "output"), {second});
    require_apart(workspace_span(context), {second});
  }

  const layout shape = matrix_layout(across, along);
  const exact_call call = {.shape = shape,
                           .arrays = {describe_operand(x, sizeof(T), operand::input, shape),
                                      describe_operand(y, sizeof(T), operand::partner, shape)},
                           .segments = segments,
                           .input_type = dtype_of<T>,
                           .skip_nan = false,
                           .target = {{Op, dtype_of<Out>, op.correction}, output, {}}};
  const gpu_exact_plan plan = plan_gpu_exact(kernels::describe(call), current_gpu());
  run_plan(plan, shape, context, [&](const bound_workspace& memory) { kernels::launch(plan, call, memory); });
}

}  // namespace detail

namespace device {  // NOLINT(modernize-concat-nested-namespaces): the inner one is inline.
inline namespace WARPFOLD_STREAM_NAMESPACE {

template <class T, class Out, reduction Op, class Options = launch_options>
void reduce(const T* input, std::int64_t count, Out* output, const exactly<Op>& op, Options&& options = {}) {
  detail::reduce_matrix_exactly<false, 0, T>(input, nullptr, {1}, {count, detail::strides_of(1, 0)}, nullptr,
                                             output, op, detail::context_of_argument(options));
}

template <class T, class Out, class Options = launch_options>
void reduce(const T* x, const T* y, std::int64_t count, Out* output, const exactly<reduction::dot>& op,
            Options&& options = {}) {
  detail::reduce_matrix_exactly<true, 0>(x, y, {1}, {count, detail::offset_set{1, 1}}, nullptr, output, op,
                                         detail::context_of_argument(options));
}

template <class T, class Out, reduction Op, class Options = launch_options>
void reduce_rows(const T* input, std::int64_t rows, std::int64_t columns, Out* output, const exactly<Op>& op,
                 Options&& options = {}) {
  detail::reduce_matrix_exactly<false, detail::general_kernels, T>(
      input, nullptr, {rows, detail::strides_of(columns, 1)}, {columns, detail::strides_of(1, 0)}, nullptr,
      output, op, detail::context_of_argument(options));
}

template <class T, class Out, reduction Op, class Options = launch_options>
void reduce_columns(const T* input, std::int64_t rows, std::int64_t columns, Out* output,
                    const exactly<Op>& op, Options&& options = {}) {
  detail::reduce_matrix_exactly<false, detail::general_kernels, T>(
      input, nullptr, {columns, detail::strides_of(1, 1)}, {rows, detail::strides_of(columns, 0)}, nullptr,
      output, op, detail::context_of_argument(options));
}

template <class T, class Offset, class Out, reduction Op, class Options = launch_options>
void reduce_segments(const T* input, std::int64_t count, const Offset* offsets, std::int64_t segments,
                     Out* output, const exactly<Op>& op, Options&& options = {}) {
  const auto context = detail::context_of_argument(options);
  const auto checked =
      detail::checked_offsets(offsets, segments, detail::checked_span(output, {segments}, "output"), context);
  detail::reduce_matrix_exactly<false, detail::segment_kernels, T>(
      input, nullptr, {1}, {count, detail::strides_of(1, 1)}, &checked, output, op, context);
}

}  // namespace WARPFOLD_STREAM_NAMESPACE
}  // namespace device
}  // namespace warpfold
