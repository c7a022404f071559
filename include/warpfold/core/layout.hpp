// The shape of a reduction, as both back ends take it: which values make each output, and where they lie.
#pragma once

#include <cstdint>
#include <string>

#include "warpfold/core/operand_list.hpp"
#include "warpfold/core/per_axis.hpp"

namespace warpfold::detail {

// The operands of a reduction or a scan. Offsets and strides count elements, and are 0 for an absent array.
struct offset_set {
  static constexpr bool is_operand_list = true;

  std::int64_t input = 0;
  std::int64_t partner = 0;  // The second input of `dot`.
  std::int64_t mask = 0;
  std::int64_t output = 0;
  std::int64_t second_output = 0;  // Of `minmax`.
};

// The strides of a call with one input and one output. No field is skipped; see reduction_table.
constexpr offset_set strides_of(std::int64_t input, std::int64_t output) {
  return {.input = input, .partner = 0, .mask = 0, .output = output};
}

// Code that serves other lists of operands takes any struct with these two members as its Axis.
struct axis {
  std::int64_t extent;
  offset_set stride = {};
};

template <class Axis>
std::int64_t index_count(const per_axis<Axis>& axes) {
  std::int64_t size = 1;
  for (const Axis& each : axes) size *= each.extent;
  return size;
}

// Both lists run from the outermost axis to the innermost.
struct layout {
  per_axis<axis> kept = {};     // One output for each index. In memory order, and may be empty.
  per_axis<axis> reduced = {};  // Row-major order over these is the tree's order. Never empty.

  // For layouts with at most one kept axis. If there is none, it has an extent of 1.
  [[nodiscard]] axis only_kept() const { return kept.empty() ? axis{1} : kept[0]; }
};

// Such as "kept (8:1000), reduced (1000:1)": the extent of each axis, and its stride in the input.
inline std::string to_string(const layout& shape) {
  const auto listed = [](const per_axis<axis>& axes) {
    std::string text;
    for (const axis& each : axes)
      text +=
          (text.empty() ? "" : ", ") + std::to_string(each.extent) + ":" + std::to_string(each.stride.input);
    return text;
  };
  return "kept (" + listed(shape.kept) + "), reduced (" + listed(shape.reduced) + ")";
}

// An array of int32 or int64 values with one axis.
template <class Void>
struct basic_index_array {
  Void* data = nullptr;  // Null for an array that the call lacks.
  std::int64_t stride = 1;
  bool wide = false;  // int64, else int32.

  [[nodiscard]] WARPFOLD_INLINE bool exists() const { return data != nullptr; }

  [[nodiscard]] WARPFOLD_INLINE std::int64_t operator[](std::int64_t index) const {
    return wide ? static_cast<const std::int64_t*>(data)[index * stride]
                : static_cast<const std::int32_t*>(data)[index * stride];
  }

  WARPFOLD_INLINE void set(std::int64_t index, std::int64_t value) const {
    if (wide) {
      static_cast<std::int64_t*>(data)[index * stride] = value;
    } else {
      static_cast<std::int32_t*>(data)[index * stride] = static_cast<std::int32_t>(value);
    }
  }
};
using index_array = basic_index_array<const void>;
using index_output = basic_index_array<void>;

// Offsets that cut the positions into `count` segments. The output strides of the last reduced axis step
// between segments.
struct segment_offsets {
  const void* data = nullptr;
  std::int64_t stride = 1;
  std::int64_t count = 0;
  bool wide = false;  // int64, else int32.

  std::int64_t mirror = -1;  // Unless negative, each offset is this less the one that is stored.

  [[nodiscard]] WARPFOLD_INLINE std::int64_t operator[](std::int64_t index) const {
    const std::int64_t stored = index_array{data, stride, wide}[index];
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
