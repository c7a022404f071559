// Checks on the packed arrays that the device:: functions take.
#pragma once

#include <concepts>
#include <cstdint>
#include <string_view>

#include "warpfold/core/layout.hpp"
#include "warpfold/core/view.hpp"

namespace warpfold::detail {

struct argument_span {
  std::uintptr_t begin;
  std::uintptr_t end;
  std::string_view role;
};

template <class T>
argument_span checked_span(const T* data, extents shape, std::string_view role) {
  shape.push_back(sizeof(T));
  const std::int64_t bytes = checked_size(shape, role);
  if (bytes > 0 && data == nullptr) {
    fail(status::invalid_argument, role, " is a null pointer but is not empty; point it at device memory");
  }
  const auto begin = reinterpret_cast<std::uintptr_t>(data);
  return {begin, begin + static_cast<std::uintptr_t>(bytes), role};
}

inline void require_apart(const argument_span& output, const argument_span& other) {
  if (greater(output.begin, other.begin) < lesser(output.end, other.end)) {
    fail(status::invalid_argument, output.role, " overlaps ", other.role, "; give it memory of its own");
  }
}

template <class Offset>
segment_offsets checked_offsets(const Offset* offsets, std::int64_t segments, const argument_span& output) {
  static_assert(std::signed_integral<Offset> && sizeof(Offset) >= 4, "offsets must be int32 or int64");
  checked_span(offsets, {segments}, "offsets");
  require_apart(output, checked_span(offsets, {segments + 1}, "offsets"));
  return {offsets, 1, segments, sizeof(Offset) == 8};
}

}  // namespace warpfold::detail
