// The arrays that a kernel reads, and how it finds an element of them from a logical index.
#pragma once

#include <cstdint>

#include "warpfold/core/divider.hpp"
#include "warpfold/core/layout.hpp"

namespace warpfold::detail {

enum class operand : std::uint8_t { input, partner, mask };
inline constexpr int operand_count = 3;

template <class T>
struct per_operand {
  T each[operand_count];

  WARPFOLD_INLINE T& operator[](operand which) { return each[static_cast<int>(which)]; }
  WARPFOLD_INLINE const T& operator[](operand which) const { return each[static_cast<int>(which)]; }
};

WARPFOLD_INLINE std::int64_t component(const offset_set& offsets, operand which) {
  if (which == operand::input) return offsets.input;
  return which == operand::partner ? offsets.partner : offsets.mask;
}

struct operand_array {
  const unsigned char* data = nullptr;  // Null for an operand that the call lacks.
  // Wide loads may stray outside the values that they want, but never outside these bounds of the whole
  // array.
  const unsigned char* begin = nullptr;
  const unsigned char* end = nullptr;
  int element_bytes = 0;

  [[nodiscard]] WARPFOLD_INLINE const unsigned char* address(std::int64_t offset) const {
    return data + offset * element_bytes;
  }
};

using operands = per_operand<operand_array>;

inline operand_array describe_operand(const void* data, int element_bytes, operand which,
                                      const layout& shape) {
  if (data == nullptr) return {};  // An empty array may have no address either.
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

// A layout in the form that is passed to a kernel.
class indexer {
 public:
  explicit indexer(const layout& shape)
      : outputs_(index_count(shape.kept)),
        length_(index_count(shape.reduced)),
        kept_rank_(shape.kept.size()) {
    for (const per_axis<axis>* axes : {&shape.kept, &shape.reduced}) {
      for (const axis& each : *axes) axes_[rank_++] = {divider<std::int64_t>(each.extent), each.stride};
    }
  }

  [[nodiscard]] WARPFOLD_INLINE std::int64_t outputs() const { return outputs_; }
  [[nodiscard]] WARPFOLD_INLINE std::int64_t length() const { return length_; }

  // The offsets of an output and of its first value.
  [[nodiscard]] WARPFOLD_INLINE offset_set output(std::int64_t index) const {
    return locate(0, kept_rank_, index);
  }
  // The offsets of the value at a logical position, from the first.
  [[nodiscard]] WARPFOLD_INLINE offset_set position(std::int64_t index) const {
    return locate(kept_rank_, rank_, index);
  }

  // Of the innermost reduced axis.
  [[nodiscard]] WARPFOLD_INLINE const offset_set& step() const { return axes_[rank_ - 1].stride; }
  [[nodiscard]] WARPFOLD_INLINE const divider<std::int64_t>& run_length() const {
    return axes_[rank_ - 1].extent;
  }

 private:
  [[nodiscard]] WARPFOLD_INLINE offset_set locate(int begin, int end, std::int64_t index) const {
    offset_set at{};
    WARPFOLD_ROLLED
    for (int i = end - 1; i > begin; --i) {
      const auto [outer, inner] = axes_[i].extent.divide(index);
      at = at + axes_[i].stride * inner;
      index = outer;
    }
    return begin < end ? at + axes_[begin].stride * index : at;
  }

  struct indexed_axis {
    divider<std::int64_t> extent;
    offset_set stride;
  };

  std::int64_t outputs_;
  std::int64_t length_;
  int kept_rank_;
  int rank_ = 0;
  indexed_axis axes_[max_rank + 1];  // One more for the reduced axis of a call that reduces none.
};

}  // namespace warpfold::detail
