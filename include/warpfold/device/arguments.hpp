// Checks on the packed arrays and the options that the device:: functions take.
#pragma once

#include <concepts>
#include <cstdint>
#include <initializer_list>
#include <string_view>
#include <type_traits>

#include "warpfold/core/layout.hpp"
#include "warpfold/core/view.hpp"
#include "warpfold/device/runtime/run_plan.hpp"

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

// Throws if an array that is written overlaps any of the others.
inline void require_apart(const argument_span& written, std::initializer_list<argument_span> others) {
  for (const argument_span& other : others) {
    if (greater(written.begin, other.begin) < lesser(written.end, other.end))
      fail(status::invalid_argument, written.role, " overlaps ", other.role, "; give it memory of its own");
  }
}

inline argument_span workspace_span(const launch_context& context) {
  return checked_span(static_cast<const char*>(context.workspace.data),
                      {static_cast<std::int64_t>(context.workspace.bytes)}, "workspace");
}

template <class Offset>
segment_offsets checked_offsets(const Offset* offsets, std::int64_t segments, const argument_span& output,
                                const launch_context& context) {
  static_assert(std::signed_integral<Offset> && sizeof(Offset) >= 4, "offsets must be int32 or int64");
  checked_span(offsets, {segments}, "offsets");
  const argument_span read = checked_span(offsets, {segments + 1}, "offsets");
  require_apart(output, {read});
  require_apart(workspace_span(context), {read});
  return {offsets, 1, segments, sizeof(Offset) == 8};
}

// The layout of a packed matrix: one result or sequence for each index of `across`, over the values `along`.
inline layout matrix_layout(const axis& across, const axis& along) {
  layout shape;
  if (across.extent > 1) shape.kept.push_back(across);
  shape.reduced.push_back(along);
  return shape;
}

inline namespace WARPFOLD_STREAM_NAMESPACE {

// The device:: functions take either a stream or launch_options in one parameter.
template <class Options>
launch_context context_of_argument(Options&& options) {
  using given = std::remove_cvref_t<Options>;
  if constexpr (std::same_as<given, launch_options>) {
    return context_of(options);
  } else if constexpr (std::integral<given>) {
    // The stream 0 or NULL arrives as an integer.
    if (options != 0)
      fail(status::invalid_argument, "stream is a number; pass a cudaStream_t or launch_options");
    return context_of({});
  } else {
    static_assert(std::convertible_to<Options, cudaStream_t>, "pass a cudaStream_t or launch_options here");
    return context_of({.stream = static_cast<cudaStream_t>(options)});
  }
}

}  // namespace WARPFOLD_STREAM_NAMESPACE
}  // namespace warpfold::detail
