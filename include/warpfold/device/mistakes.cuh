// Overloads that exist only to give an error, for calls in Thrust's manner that would otherwise get a list of
// the overloads that did not match.
#pragma once

#include <concepts>
#include <cstdint>
#include <type_traits>

#include "warpfold/core/scan_mode.hpp"
#include "warpfold/device/input.cuh"

namespace warpfold::detail {

template <class T>
concept not_a_count = !std::convertible_to<T, std::int64_t>;

template <class T>
concept fancy_pointer = std::is_class_v<T> && not_a_count<T> && requires(T pointer) { *pointer; };

template <class Iterator>
void explain_range() {
  static_assert(sizeof(Iterator) == 0, "this call takes a count, and not an end; pass `last - first`");
}

template <class Output>
void explain_output() {
  static_assert(sizeof(Output) == 0,
                "the output must be a raw pointer; pass thrust::raw_pointer_cast(v.data())");
}

}  // namespace warpfold::detail

namespace warpfold::device {  // NOLINT(modernize-concat-nested-namespaces): the inner one is inline.
inline namespace WARPFOLD_STREAM_NAMESPACE {

template <detail::not_a_count Iterator, detail::not_a_count Output, class... Rest>
void reduce(const Iterator& /*first*/, const Iterator& /*last*/, const Output& /*output*/,
            Rest&&... /*rest*/) {
  detail::explain_range<Iterator>();
}

template <detail::not_a_count Iterator, class Output, class Op, class... Rest>
void scan(const Iterator& /*first*/, const Iterator& /*last*/, const Output& /*output*/, const Op& /*op*/,
          scan_mode /*mode*/ = {}, Rest&&... /*rest*/) {
  detail::explain_range<Iterator>();
}

template <class Input, detail::fancy_pointer Output, class... Rest>
void reduce(const Input& /*input*/, std::int64_t /*count*/, const Output& /*output*/, Rest&&... /*rest*/) {
  detail::explain_output<Output>();
}

template <class Input, detail::fancy_pointer Output, class Op, class... Rest>
void scan(const Input& /*input*/, std::int64_t /*count*/, const Output& /*output*/, const Op& /*op*/,
          scan_mode /*mode*/ = {}, Rest&&... /*rest*/) {
  detail::explain_output<Output>();
}

template <detail::fancy_pointer Input, class Out, reduction Op, class... Rest>
void reduce(const Input& /*input*/, std::int64_t /*count*/, Out* /*output*/, const exactly<Op>& /*op*/,
            Rest&&... /*rest*/) {
  static_assert(
      sizeof(Input) == 0,
      "the input of an exact reduction must be a raw pointer; pass thrust::raw_pointer_cast(v.data())");
}

}  // namespace WARPFOLD_STREAM_NAMESPACE
}  // namespace warpfold::device
