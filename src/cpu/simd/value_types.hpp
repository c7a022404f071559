// From a run-time dtype to one of the five types that the kernels compute in.
#pragma once

#include <cstdint>
#include <type_traits>

#include "warpfold/core/dtype.hpp"

namespace warpfold::detail::cpu {

[[noreturn]] inline void no_kernel_for(dtype type) {
  fail(status::internal_error, "the CPU has no such kernel for ", name(type));
}

// Calls `visitor(std::type_identity<V>{})` with the C++ type of the value type `type`.
template <class Visitor>
auto visit_value_type(dtype type, const Visitor& visitor) {
  switch (type) {
    case dtype::int32: return visitor(std::type_identity<std::int32_t>{});
    case dtype::int64: return visitor(std::type_identity<std::int64_t>{});
    case dtype::uint64: return visitor(std::type_identity<std::uint64_t>{});
    case dtype::float32: return visitor(std::type_identity<float>{});
    case dtype::float64: return visitor(std::type_identity<double>{});
    case dtype::boolean:
    case dtype::int8:
    case dtype::int16:
    case dtype::uint8:
    case dtype::uint16:
    case dtype::uint32:
    case dtype::float16:
    case dtype::bfloat16:
    case dtype::complex64:
    case dtype::complex128: break;
  }
  no_kernel_for(type);
}

}  // namespace warpfold::detail::cpu
