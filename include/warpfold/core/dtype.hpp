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
  complex64 = WF_COMPLEX64,
  complex128 = WF_COMPLEX128,
};

using float16 = basic_float16<5>;
using bfloat16 = basic_float16<8>;

// The real types, which the kernels read. A complex array is read as two of them.
inline constexpr std::array all_dtypes = {dtype::boolean, dtype::int8,    dtype::int16,    dtype::int32,
                                          dtype::int64,   dtype::uint8,   dtype::uint16,   dtype::uint32,
                                          dtype::uint64,  dtype::float16, dtype::bfloat16, dtype::float32,
                                          dtype::float64};
inline constexpr std::array complex_dtypes = {dtype::complex64, dtype::complex128};

namespace detail {

enum class number_kind : std::uint8_t {
  unknown,
  boolean,
  signed_integer,
  unsigned_integer,
  floating_point,
  complex
};

struct dtype_traits {
  const char* name;
  number_kind kind;
  int bytes;
  int fraction_bits = 0;  // Of a float, without its hidden bit.
};

// The one table of the types. It is a switch, so that device code can read it and a missing row is a warning.
WARPFOLD_INLINE constexpr dtype_traits traits_of(dtype type) {
  switch (type) {
    case dtype::boolean: return {"bool", number_kind::boolean, 1};
    case dtype::int8: return {"int8", number_kind::signed_integer, 1};
    case dtype::int16: return {"int16", number_kind::signed_integer, 2};
    case dtype::int32: return {"int32", number_kind::signed_integer, 4};
    case dtype::int64: return {"int64", number_kind::signed_integer, 8};
    case dtype::uint8: return {"uint8", number_kind::unsigned_integer, 1};
    case dtype::uint16: return {"uint16", number_kind::unsigned_integer, 2};
    case dtype::uint32: return {"uint32", number_kind::unsigned_integer, 4};
    case dtype::uint64: return {"uint64", number_kind::unsigned_integer, 8};
    case dtype::float16: return {"float16", number_kind::floating_point, 2, 10};
    case dtype::bfloat16: return {"bfloat16", number_kind::floating_point, 2, 7};
    case dtype::float32: return {"float32", number_kind::floating_point, 4, 23};
    case dtype::float64: return {"float64", number_kind::floating_point, 8, 52};
    case dtype::complex64: return {"complex64", number_kind::complex, 8};
    case dtype::complex128: return {"complex128", number_kind::complex, 16};
  }
  return {"unknown", number_kind::unknown, 0};
}

// A set of types, with one bit for each. A kernel tests membership in two instructions.
using dtype_set = std::uint32_t;

WARPFOLD_INLINE constexpr dtype_set set_of(dtype type) {
  return dtype_set{1} << (static_cast<int>(type) & 31);
}
WARPFOLD_INLINE constexpr bool contains(dtype_set types, dtype type) { return (types & set_of(type)) != 0; }

template <class Predicate>
constexpr dtype_set types_where(const Predicate& holds) {
  dtype_set types = 0;
  for (const dtype type : all_dtypes) types |= holds(traits_of(type)) ? set_of(type) : 0;
  return types;
}

template <number_kind Kind>
inline constexpr dtype_set types_of_kind = types_where([](dtype_traits each) { return each.kind == Kind; });
template <int Bytes>
inline constexpr dtype_set types_of_size = types_where([](dtype_traits each) { return each.bytes == Bytes; });

inline constexpr dtype_set every_type = types_where([](dtype_traits /*each*/) { return true; });
inline constexpr dtype_set float_types = types_of_kind<number_kind::floating_point>;
inline constexpr dtype_set integer_types = types_of_kind<number_kind::boolean> |
                                           types_of_kind<number_kind::signed_integer> |
                                           types_of_kind<number_kind::unsigned_integer>;

[[noreturn]] inline void refuse_unknown(dtype type) {
  fail(status::unsupported_type, "dtype ", static_cast<int>(type),
       " is unknown; use WF_BOOL to WF_COMPLEX128");
}

template <class T, class... Candidates>
concept one_of = (std::same_as<T, Candidates> || ...);

// Such as std::complex, whose header is slow to compile, and its equivalents in CUDA's libraries.
template <class T>
concept complex_number = one_of<typename T::value_type, float, double> &&
                         sizeof(T) == 2 * sizeof(typename T::value_type) && requires(T z) { z.imag(); };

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
  } else if constexpr (complex_number<T>) {
    return sizeof(T) == 8 ? dtype::complex64 : dtype::complex128;
  } else {
    static_assert(one_of<T, float, double>,
                  "the element type must be bool, an integer, a float of up to 64 bits or a complex number");
    return sizeof(T) == 4 ? dtype::float32 : dtype::float64;
  }
}

}  // namespace detail

template <class T>
inline constexpr dtype dtype_of = detail::find_dtype<std::remove_cv_t<T>>();

// Calls `visitor(std::type_identity<T>{})` with the C++ type of `type`, which must be real.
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
    case dtype::complex64:
    case dtype::complex128: detail::fail(status::unsupported_type, "visit_dtype takes no complex type");
  }
  detail::refuse_unknown(type);
}

// NumPy's name for the type.
constexpr std::string_view name(dtype type) { return detail::traits_of(type).name; }

constexpr bool is_float(dtype type) {
  return detail::traits_of(type).kind == detail::number_kind::floating_point;
}
constexpr bool is_unsigned(dtype type) {
  return detail::traits_of(type).kind == detail::number_kind::unsigned_integer;
}

constexpr bool is_complex(dtype type) { return detail::traits_of(type).kind == detail::number_kind::complex; }

// The type of a complex number's two parts. A real type stays as it is.
constexpr dtype real_dtype(dtype type) {
  return type == dtype::complex64 ? dtype::float32 : type == dtype::complex128 ? dtype::float64 : type;
}

// Bytes in one element.
constexpr int size_of(dtype type) {
  const int bytes = detail::traits_of(type).bytes;
  if (bytes == 0) detail::refuse_unknown(type);
  return bytes;
}

}  // namespace warpfold
