// The arguments that are not arrays. A refusal names the argument as `role`.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <string_view>
#include <warpfold/warpfold.hpp>

#include "binding/errors.hpp"

namespace warpfold::python {

// The one of `choices` that has this name.
template <class Choices>
auto named(const Choices& choices, std::string_view text, const char* role) {
  for (const auto choice : choices) {
    if (name(choice) == text) return choice;
  }
  refuse(PyExc_ValueError, "{} is {!r}, which warpfold does not have", role, text);
}

// The real types, and then the complex ones.
inline constexpr auto array_dtypes = [] {
  std::array<dtype, all_dtypes.size() + complex_dtypes.size()> types{};
  std::ranges::copy(complex_dtypes, std::ranges::copy(all_dtypes, types.begin()).out);
  return types;
}();

extents to_shape(nb::handle value);
bool to_flag(nb::handle value, const char* role);
double to_real(nb::handle value, const char* role);
scalar to_scalar(nb::handle value, const char* role);
std::int64_t to_integer(nb::handle value, const char* role);
std::int64_t to_count(nb::handle value, const char* role);
std::int32_t to_axis(nb::handle value);
axis_list to_axes(nb::handle value);

nb::handle to_python(dtype type);
nb::tuple to_python(const extents& shape);

}  // namespace warpfold::python
