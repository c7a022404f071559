// Calls on complex arrays, as calls on views of their real and imaginary parts.
#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <type_traits>

#include "warpfold/core/formula.hpp"
#include "warpfold/core/options.hpp"
#include "warpfold/core/reduction.hpp"
#include "warpfold/core/storage.hpp"

namespace warpfold::detail {

// The real parts, or with `which` 1 the imaginary ones. A real array is its own real parts.
template <class T>
view<T> part_of(const view<T>& array, int which) {
  if (!is_complex(array.dtype())) return array;
  using byte = std::conditional_t<std::is_const_v<T>, const std::byte, std::byte>;
  const dtype type = real_dtype(array.dtype());
  extents strides = array.strides();
  for (std::int64_t& stride : strides) stride = multiply<std::int64_t>(stride, 2);
  byte* const first = static_cast<byte*>(array.data()) + (array.size() > 0 ? which * size_of(type) : 0);
  return {first, type, array.shape(), strides, array.device()};
}

// The array with one more axis at the end.
template <class T>
view<T> with_last_axis(const view<T>& array, std::int64_t extent, std::int64_t stride) {
  if (array.rank() == max_rank)
    fail(status::invalid_argument, "a complex array may have at most ", max_rank - 1, " axes; reshape it");
  extents shape = array.shape();
  extents strides = array.strides();
  shape.push_back(extent);
  strides.push_back(stride);
  return {array.data(), array.dtype(), shape, strides, array.device()};
}

// The two parts along a last axis. A real array is repeated along it.
template <class T>
view<T> parts_of(const view<T>& array) {
  return with_last_axis(part_of(array, 0), 2, is_complex(array.dtype()) ? 1 : 0);
}

// `output` becomes the formula of x and y.
void apply(formula chosen, const input_view& x, const input_view* y, double constant,
           const input_view& output, void* stream);

// Runs a call that has passed the checks of a real one. `empty` has the type of the result's parts.
void reduce_complex(reduction op, std::span<const input_view> inputs, const output_view& output,
                    const reduce_options& options, std::optional<element_bits> empty);

}  // namespace warpfold::detail
