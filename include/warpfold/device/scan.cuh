// Scans of arrays in the current device's memory, with the caller's types, operator and input transform.
//
// Each call is asynchronous on `stream`, needs no scratch from the caller, and can be captured in a graph.
// Output i is what device::reduce gives for the values up to and including i. `output` may be `input` itself
// if their elements are of one size. Bad arguments and CUDA failures throw warpfold::error.
#pragma once

#include <cstdint>
#include <optional>

#include "warpfold/device/arguments.hpp"
#include "warpfold/device/scan_boxes.cuh"
#include "warpfold/device/scan_rows.cuh"
#include "warpfold/device/scan_segments.cuh"

namespace warpfold {

struct scan_mode {
  bool exclusive = false;  // Output i leaves value i out, and the first is the identity.
  bool reverse = false;    // From the far end, which then has index 0.
};

namespace detail {

template <class Out>
struct typed_sink {
  Out* output;

  [[nodiscard]] int element_bytes() const { return sizeof(Out); }

  template <class Use>
  WARPFOLD_DEVICE void with_type(const Use& use) const {
    use(reinterpret_cast<unsigned char*>(output),
        [](unsigned char* address, const auto& result, bool wanted) {
          if (wanted) *reinterpret_cast<Out*>(address) = convert<Out>(result);
        });
  }
};

// `lines` independent scans along `values`, in packed arrays. `offsets` are segment_offsets, or std::nullopt.
template <class T, class Offsets, class Out, class Op, class Transform>
void scan_matrix(const T* input, const axis& lines, axis values, const Offsets& offsets, Out* output,
                 const Op& op, scan_mode mode, cudaStream_t stream, const Transform& transform) {
  const argument_span read = checked_span(input, {lines.extent, values.extent}, "input");
  const argument_span written = checked_span(output, {lines.extent, values.extent}, "output");
  if (read.begin != written.begin || read.end != written.end) require_apart(written, read);
  if (read.begin == read.end) return;
  if (mode.reverse) {
    input += values.stride.input * (values.extent - 1);
    output += values.stride.output * (values.extent - 1);
    values.stride = values.stride * -1;
  }
  layout shape{{}, {values}};
  if (lines.extent > 1) shape.kept.push_back(lines);
  const identity_of initial;
  const auto from = typed_source(input, transform, shape);
  if constexpr (std::same_as<Offsets, segment_offsets>) {
    scan_segments(from, op, typed_sink<Out>{output}, initial, shape,
                  mode.reverse ? offsets.reversed(values.extent) : offsets, {}, mode.exclusive, stream);
  } else if (!try_scan_rows(input, output, op, transform, initial, shape, mode.exclusive, stream)) {
    scan_boxes(from, op, typed_sink<Out>{output}, initial, shape, mode.exclusive, stream);
  }
}

inline axis packed_axis(std::int64_t extent, std::int64_t stride) {
  return {extent, {stride, 0, 0, stride, 0}};
}

}  // namespace detail

namespace device {

template <class T, class Out, reduction_operator Op, class Transform = detail::unchanged>
void scan(const T* input, std::int64_t count, Out* output, const Op& op, scan_mode mode = {},
          cudaStream_t stream = nullptr, const Transform& transform = {}) {
  detail::scan_matrix(input, detail::packed_axis(1, 0), detail::packed_axis(count, 1), std::nullopt, output,
                      op, mode, stream, transform);
}

// Along each row of a packed row-major matrix.
template <class T, class Out, reduction_operator Op, class Transform = detail::unchanged>
void scan_rows(const T* input, std::int64_t rows, std::int64_t columns, Out* output, const Op& op,
               scan_mode mode = {}, cudaStream_t stream = nullptr, const Transform& transform = {}) {
  detail::scan_matrix(input, detail::packed_axis(rows, columns), detail::packed_axis(columns, 1),
                      std::nullopt, output, op, mode, stream, transform);
}

// Down each column of a packed row-major matrix.
template <class T, class Out, reduction_operator Op, class Transform = detail::unchanged>
void scan_columns(const T* input, std::int64_t rows, std::int64_t columns, Out* output, const Op& op,
                  scan_mode mode = {}, cudaStream_t stream = nullptr, const Transform& transform = {}) {
  detail::scan_matrix(input, detail::packed_axis(columns, 1), detail::packed_axis(rows, columns),
                      std::nullopt, output, op, mode, stream, transform);
}

// Within each of `segments` runs of the `count` values. `offsets` are as for device::reduce_segments.
template <class T, class Offset, class Out, reduction_operator Op, class Transform = detail::unchanged>
void scan_segments(const T* input, std::int64_t count, const Offset* offsets, std::int64_t segments,
                   Out* output, const Op& op, scan_mode mode = {}, cudaStream_t stream = nullptr,
                   const Transform& transform = {}) {
  const auto cuts =
      detail::checked_offsets(offsets, segments, detail::checked_span(output, {count}, "output"));
  detail::scan_matrix(input, detail::packed_axis(1, 0), detail::packed_axis(count, 1), cuts, output, op, mode,
                      stream, transform);
}

}  // namespace device
}  // namespace warpfold
