// The reductions of device/reduce.cuh, correctly rounded: pass `exactly<reduction::sum>{}` as the operator.
#pragma once

#include <cstdint>

#include "warpfold/device/arguments.hpp"
#include "warpfold/device/exact_sums.cuh"

namespace warpfold {

template <reduction Op>
struct exactly {
  static_assert(has_exact_form(Op),
                "only sum, mean, var, std, sum_of_squares, dot and norm have an exact form");

  double correction = 0;  // var and std divide by the count less this.
};

namespace detail {

// One result for each index of `outputs` or each segment, over `values`. `y` is null but for a dot. Unless
// there may be Many results, the kernels for those are not compiled.
template <bool Paired, bool Many, class T, class Out, reduction Op>
void reduce_packed_exactly(const T* x, const T* y, const axis& outputs, const axis& values, Out* output,
                           const exactly<Op>& op, cudaStream_t stream,
                           const segment_offsets* offsets = nullptr) {
  static_assert(Paired == (Op == reduction::dot), "dot takes two inputs, and the others one");
  static_assert(is_float(dtype_of<Out>), "an exact result is a float");
  constexpr exact_kind kind = *facts(Op).exact;
  using terms = exact_terms<exact_widest<T>, kind, Paired>;
  const std::int64_t results = offsets != nullptr ? offsets->count : outputs.extent;
  const auto written = checked_span(output, {results}, "output");
  require_apart(written, checked_span(x, {outputs.extent, values.extent}, "input"));
  if (Paired) require_apart(written, checked_span(y, {values.extent}, "the second input"));
  if (results == 0) return;

  layout shape{{}, {values}};
  if (outputs.extent > 1) shape.kept.push_back(outputs);
  const operands arrays = {describe_operand(x, sizeof(T), operand::input, shape),
                           describe_operand(y, sizeof(T), operand::partner, shape)};
  const typename terms::input from = {arrays, exact_elements<exact_widest<T>>(dtype_of<T>)};
  const exact_target target = {{Op, dtype_of<Out>, op.correction}, output, nullptr};
  if constexpr (Many && kind == exact_kind::sums && is_float(dtype_of<T>)) {
    sum_exactly<exact_widest<T>, false>(from, shape, offsets, target, stream);
  } else {
    reduce_in_tables<terms>(from, shape, offsets, target, stream);
  }
}

}  // namespace detail

namespace device {

template <class T, class Out, reduction Op>
void reduce(const T* input, std::int64_t count, Out* output, const exactly<Op>& op,
            cudaStream_t stream = nullptr) {
  detail::reduce_packed_exactly<false, false, T>(input, nullptr, {1, {}}, {count, {1, 0, 0, 0, 0}}, output,
                                                 op, stream);
}

template <class T, class Out>
void reduce(const T* x, const T* y, std::int64_t count, Out* output, const exactly<reduction::dot>& op,
            cudaStream_t stream = nullptr) {
  detail::reduce_packed_exactly<true, false>(x, y, {1, {}}, {count, {1, 1, 0, 0, 0}}, output, op, stream);
}

template <class T, class Out, reduction Op>
void reduce_rows(const T* input, std::int64_t rows, std::int64_t columns, Out* output, const exactly<Op>& op,
                 cudaStream_t stream = nullptr) {
  detail::reduce_packed_exactly<false, true, T>(input, nullptr, {rows, {columns, 0, 0, 1, 0}},
                                                {columns, {1, 0, 0, 0, 0}}, output, op, stream);
}

template <class T, class Out, reduction Op>
void reduce_columns(const T* input, std::int64_t rows, std::int64_t columns, Out* output,
                    const exactly<Op>& op, cudaStream_t stream = nullptr) {
  detail::reduce_packed_exactly<false, true, T>(input, nullptr, {columns, {1, 0, 0, 1, 0}},
                                                {rows, {columns, 0, 0, 0, 0}}, output, op, stream);
}

template <class T, class Offset, class Out, reduction Op>
void reduce_segments(const T* input, std::int64_t count, const Offset* offsets, std::int64_t segments,
                     Out* output, const exactly<Op>& op, cudaStream_t stream = nullptr) {
  const auto cuts =
      detail::checked_offsets(offsets, segments, detail::checked_span(output, {segments}, "output"));
  detail::reduce_packed_exactly<false, true, T>(input, nullptr, {1, {}}, {count, {1, 0, 0, 1, 0}}, output, op,
                                                stream, &cuts);
}

}  // namespace device
}  // namespace warpfold
