// The element types, as run-time values and as C++ types.
#pragma once

#include <array>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <string_view>
#include <type_traits>

#include "warpfold/core/error.hpp"
#include "warpfold/core/float16.hpp"

struct __half;         // NOLINT(bugprone-reserved-identifier): CUDA's names
struct __nv_bfloat16;  // NOLINT(bugprone-reserved-identifier)

namespace warpfold {

enum class dtype : wf_dtype {
  boolean = WF_BOOL,
  int8 = WF_INT8,
  int16 = WF_INT16,
  int32 = WF_INT32,
  int64 = WF_INT64,
  uint8 = WF_UINT8,
  uint16 = WF_UINT16,
  uint32 = WF_UINT32,
  uint64 = WF_UINT64,
  float16 = WF_FLOAT16,
  bfloat16 = WF_BFLOAT16,
  float32 = WF_FLOAT32,
  float64 = WF_FLOAT64,
};

using float16 = basic_float16<5>;
using bfloat16 = basic_float16<8>;

inline constexpr std::array all_dtypes = {dtype::boolean, dtype::int8,    dtype::int16,    dtype::int32,
                                          dtype::int64,   dtype::uint8,   dtype::uint16,   dtype::uint32,
                                          dtype::uint64,  dtype::float16, dtype::bfloat16, dtype::float32,
                                          dtype::float64};

// NumPy's name for the type.
constexpr std::string_view name(dtype type) {
  constexpr std::array<std::string_view, all_dtypes.size()> names = {
      "bool",   "int8",   "int16",   "int32",    "int64",   "uint8",  "uint16",
      "uint32", "uint64", "float16", "bfloat16", "float32", "float64"};
  const auto index = static_cast<std::size_t>(type) - 1;
  return index < names.size() ? names[index] : "unknown";
}

constexpr bool is_float(dtype type) { return type >= dtype::float16 && type <= dtype::float64; }
constexpr bool is_unsigned(dtype type) { return type >= dtype::uint8 && type <= dtype::uint64; }

namespace detail {

template <class T, class... Candidates>
concept one_of = (std::same_as<T, Candidates> || ...);

template <class T>
consteval dtype find_dtype() {
  if constexpr (std::same_as<T, bool>) {
    return dtype::boolean;
  } else if constexpr (std::integral<T> && sizeof(T) <= 8) {
    constexpr int log_size = sizeof(T) == 8 ? 3 : sizeof(T) / 2;
    return static_cast<dtype>((std::is_signed_v<T> ? WF_INT8 : WF_UINT8) + log_size);
  } else if constexpr (one_of<T, float16, __half>) {
    return dtype::float16;
  } else if constexpr (one_of<T, bfloat16, __nv_bfloat16>) {
    return dtype::bfloat16;
  } else {
    static_assert(one_of<T, float, double>,
                  "the element type must be bool, an integer or a float of up to 64 bits");
    return sizeof(T) == 4 ? dtype::float32 : dtype::float64;
  }
}

}  // namespace detail

template <class T>
inline constexpr dtype dtype_of = detail::find_dtype<std::remove_cv_t<T>>();

// Calls `visitor(std::type_identity<T>{})` with the C++ type of `type`.
template <class Visitor>
constexpr decltype(auto) visit_dtype(dtype type, Visitor&& visitor) {
  switch (type) {
    case dtype::boolean: return visitor(std::type_identity<bool>{});
    case dtype::int8: return visitor(std::type_identity<std::int8_t>{});
    case dtype::int16: return visitor(std::type_identity<std::int16_t>{});
    case dtype::int32: return visitor(std::type_identity<std::int32_t>{});
    case dtype::int64: return visitor(std::type_identity<std::int64_t>{});
    case dtype::uint8: return visitor(std::type_identity<std::uint8_t>{});
    case dtype::uint16: return visitor(std::type_identity<std::uint16_t>{});
    case dtype::uint32: return visitor(std::type_identity<std::uint32_t>{});
    case dtype::uint64: return visitor(std::type_identity<std::uint64_t>{});
    case dtype::float16: return visitor(std::type_identity<float16>{});
    case dtype::bfloat16: return visitor(std::type_identity<bfloat16>{});
    case dtype::float32: return visitor(std::type_identity<float>{});
    case dtype::float64: return visitor(std::type_identity<double>{});
  }
  detail::fail(status::unsupported_type, "dtype ", static_cast<int>(type),
               " is unknown; use WF_BOOL to WF_FLOAT64");
}

// Bytes in one element.
constexpr int size_of(dtype type) {
  return visit_dtype(type, []<class T>(std::type_identity<T>) { return static_cast<int>(sizeof(T)); });
}

}  // namespace warpfold
