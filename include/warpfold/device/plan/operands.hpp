// The arrays that a kernel reads.
#pragma once

#include <cstddef>
#include <cstdint>

#include "warpfold/core/layout.hpp"

namespace warpfold::detail {

// The fields of offset_set that come before its outputs.
enum class operand : std::uint8_t { input, partner, mask };
inline constexpr int read_operands = offsetof(offset_set, output) / sizeof(std::int64_t);

template <class T>
struct per_operand {
  T each[read_operands];

  WARPFOLD_INLINE T& operator[](operand which) { return each[static_cast<int>(which)]; }
  WARPFOLD_INLINE const T& operator[](operand which) const { return each[static_cast<int>(which)]; }
};

WARPFOLD_INLINE std::int64_t component(const offset_set& offsets, operand which) {
  return field_of<read_operands>(offsets, static_cast<int>(which));
}

struct operand_array {
  const unsigned char* data = nullptr;  // Null for an operand that the call lacks.
  // The bounds of the whole array. A vectorised load may include values that it does not need, but it stays
  // between these.
  const unsigned char* begin = nullptr;
  const unsigned char* end = nullptr;
  int element_bytes = 0;

  [[nodiscard]] WARPFOLD_INLINE bool exists() const { return data != nullptr; }
  [[nodiscard]] WARPFOLD_INLINE const unsigned char* address(std::int64_t offset) const {
    return data + offset * element_bytes;
  }

  // Whether the first element, and every one that is a multiple of `stride` from it, is aligned to `bytes`.
  [[nodiscard]] bool is_aligned(std::int64_t stride, int bytes) const {
    return (reinterpret_cast<std::uintptr_t>(data) | stride * element_bytes) % bytes == 0;
  }
};

using operands = per_operand<operand_array>;

inline operand_array describe_operand(const void* data, int element_bytes, operand which,
                                      const layout& shape) {
  // An empty input may have no address, and the planners still divide by its element size.
  if (data == nullptr) return {.element_bytes = which == operand::input ? element_bytes : 0};
  const auto* const bytes = static_cast<const unsigned char*>(data);
  operand_array array{bytes, bytes, bytes + element_bytes, element_bytes};
  for (const per_axis<axis>* axes : {&shape.kept, &shape.reduced}) {
    for (const axis& each : *axes) {
      const std::int64_t reach =
          component(each.stride, which) * greater<std::int64_t>(each.extent - 1, 0) * element_bytes;
      (reach < 0 ? array.begin : array.end) += reach;
    }
  }
  return array;
}

// The values that a thread reads before it uses the first: 64 bytes of registers, and at most 16 values.
constexpr int values_per_batch(int value_bytes) { return clamp(floor_power(64 / value_bytes), 1, 16); }

}  // namespace warpfold::detail
