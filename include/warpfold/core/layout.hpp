// The shape of a reduction, as both back ends take it: which values make each output, and where they lie.
#pragma once

#include <cstdint>

#include "warpfold/core/bits.hpp"
#include "warpfold/core/per_axis.hpp"

namespace warpfold::detail {

// An offset or a stride, in elements, in each of the arrays that a call may touch. 0 for one that is absent.
struct offset_set {
  std::int64_t input;
  std::int64_t partner;  // The second input of `dot`.
  std::int64_t mask;
  std::int64_t output;
  std::int64_t second_output;  // Of `minmax`.

  WARPFOLD_INLINE friend offset_set operator+(const offset_set& a, const offset_set& b) {
    return {a.input + b.input, a.partner + b.partner, a.mask + b.mask, a.output + b.output,
            a.second_output + b.second_output};
  }
  WARPFOLD_INLINE friend offset_set operator*(const offset_set& a, std::int64_t steps) {
    return {a.input * steps, a.partner * steps, a.mask * steps, a.output * steps, a.second_output * steps};
  }
  friend bool operator==(const offset_set&, const offset_set&) = default;
};

struct axis {
  std::int64_t extent;
  offset_set stride;
};

inline std::int64_t index_count(const per_axis<axis>& axes) {
  std::int64_t size = 1;
  for (const axis& each : axes) size *= each.extent;
  return size;
}

// Both lists run from the outermost axis to the innermost.
struct layout {
  per_axis<axis> kept;     // One output for each index. In memory order, and may be empty.
  per_axis<axis> reduced;  // Row-major order over these is the tree's order. Never empty.
};

// Offsets that cut the one reduced axis into `count` segments. That axis's output strides step between
// segments.
struct segment_offsets {
  const void* data = nullptr;
  std::int64_t stride = 1;
  std::int64_t count = 0;
  bool wide = false;  // int64, else int32.

  std::int64_t mirror = -1;  // Unless negative, each offset is this less the one that is stored.

  [[nodiscard]] WARPFOLD_INLINE std::int64_t operator[](std::int64_t index) const {
    const std::int64_t stored = wide ? static_cast<const std::int64_t*>(data)[index * stride]
                                     : static_cast<const std::int32_t*>(data)[index * stride];
    return mirror < 0 ? stored : mirror - clamp<std::int64_t>(stored, 0, mirror);
  }

  // The same segments of `length` values, seen from the far end.
  [[nodiscard]] segment_offsets reversed(std::int64_t length) const {
    return {static_cast<const char*>(data) + count * stride * (wide ? 8 : 4), -stride, count, wide, length};
  }

  // Whether entry `index` is in keeping with a rise from 0 to `length`.
  [[nodiscard]] WARPFOLD_INLINE bool is_sound(std::int64_t index, std::int64_t length) const {
    const std::int64_t value = (*this)[index];
    return (index == 0 ? value == 0 : value >= (*this)[index - 1]) &&
           (index == count ? value == length : value <= length);
  }
};

}  // namespace warpfold::detail
