// What a linear recurrence reads besides b, as both back ends take it. In its layout b is the input, `a` is
// the partner, and `initial` takes the place of the mask.
#pragma once

#include <cstdint>

#include "warpfold/core/layout.hpp"
#include "warpfold/core/storage.hpp"

namespace warpfold::detail {

// An array of floats, or one number that stands for all its elements.
struct recurrence_term {
  const unsigned char* data = nullptr;  // Null for a number.
  dtype type = dtype::float64;
  int element_bytes = 0;
  double number = 0;

  [[nodiscard]] WARPFOLD_INLINE const unsigned char* address(std::int64_t offset) const {
    return data + offset * element_bytes;
  }

  // One element, in the type of the arithmetic.
  template <class A>
  [[nodiscard]] WARPFOLD_INLINE A at(std::int64_t offset) const {
    A value = convert<A>(number);
    if (data == nullptr) return value;
    visit_storage<float_types>(type, [&]<class T>(std::type_identity<T>) {
      value = convert<A>(reinterpret_cast<const T*>(data)[offset]);
    });
    return value;
  }
};

struct recurrence_terms {
  recurrence_term a;
  recurrence_term initial;
  bool has_initial = false;
  std::int64_t initial_segment_stride = 0;

  // h[-1] of the sequence that starts at these offsets.
  template <class A>
  [[nodiscard]] WARPFOLD_INLINE A initial_at(const offset_set& sequence, std::int64_t segment = 0) const {
    return initial.at<A>(sequence.mask + segment * initial_segment_stride);
  }
};

}  // namespace warpfold::detail
