// float32 instructions, spelled in PTX. Under --use_fast_math nvcc flushes subnormals in every float32
// operation that it emits itself, __fadd_rn, comparisons and conversions included; it leaves these alone.
#pragma once

#include "warpfold/core/standard.hpp"

namespace warpfold::detail::ptx {

// NOLINTBEGIN(misc-const-correctness): the results are written by the assembly.
#define WARPFOLD_PTX_UNARY(name, instruction, Result, result_kind, Value, value_kind) \
  WARPFOLD_DEVICE Result name(Value value) {                                          \
    Result result;                                                                    \
    asm(instruction " %0, %1;" : "=" result_kind(result) : value_kind(value));        \
    return result;                                                                    \
  }
#define WARPFOLD_PTX_BINARY(name, instruction)                       \
  WARPFOLD_DEVICE float name(float a, float b) {                     \
    float result;                                                    \
    asm(instruction " %0, %1, %2;" : "=f"(result) : "f"(a), "f"(b)); \
    return result;                                                   \
  }

WARPFOLD_PTX_BINARY(add, "add.rn.f32")
WARPFOLD_PTX_BINARY(subtract, "sub.rn.f32")
WARPFOLD_PTX_BINARY(multiply, "mul.rn.f32")
WARPFOLD_PTX_BINARY(divide, "div.rn.f32")
WARPFOLD_PTX_BINARY(max_number, "max.f32")
WARPFOLD_PTX_BINARY(min_or_nan, "min.NaN.f32")  // sm_80
WARPFOLD_PTX_BINARY(max_or_nan, "max.NaN.f32")  // sm_80
WARPFOLD_PTX_UNARY(reciprocal, "rcp.rn.f32", float, "f", float, "f")
WARPFOLD_PTX_UNARY(square_root, "sqrt.rn.f32", float, "f", float, "f")
WARPFOLD_PTX_UNARY(widen, "cvt.f64.f32", double, "d", float, "f")
WARPFOLD_PTX_UNARY(narrow, "cvt.rn.f32.f64", float, "f", double, "d")
WARPFOLD_PTX_UNARY(from_float16, "cvt.f32.f16", float, "f", std::uint16_t, "h")
WARPFOLD_PTX_UNARY(to_float16, "cvt.rn.f16.f32", std::uint16_t, "h", float, "f")
WARPFOLD_PTX_UNARY(to_float16, "cvt.rn.f16.f64", std::uint16_t, "h", double, "d")
WARPFOLD_PTX_UNARY(to_bfloat16, "cvt.rn.bf16.f32", std::uint16_t, "h", float, "f")   // sm_80
WARPFOLD_PTX_UNARY(to_bfloat16, "cvt.rn.bf16.f64", std::uint16_t, "h", double, "d")  // sm_90

#undef WARPFOLD_PTX_UNARY
#undef WARPFOLD_PTX_BINARY

WARPFOLD_DEVICE float multiply_add(float a, float b, float c) {
  float result;
  asm("fma.rn.f32 %0, %1, %2, %3;" : "=f"(result) : "f"(a), "f"(b), "f"(c));
  return result;
}

// These two work on pairs of 16-bit floats, and need sm_80.
template <int ExponentBits>
WARPFOLD_DEVICE std::uint32_t max_of_pairs(std::uint32_t a, std::uint32_t b) {
  if constexpr (ExponentBits == 8) {
    asm("max.bf16x2 %0, %0, %1;" : "+r"(a) : "r"(b));
  } else {
    asm("max.f16x2 %0, %0, %1;" : "+r"(a) : "r"(b));
  }
  return a;
}

template <int ExponentBits>
WARPFOLD_DEVICE std::uint32_t to_pair(float low, float high) {
  std::uint32_t pair;
  if constexpr (ExponentBits == 8) {
    asm("cvt.rn.bf16x2.f32 %0, %1, %2;" : "=r"(pair) : "f"(high), "f"(low));
  } else {
    asm("cvt.rn.f16x2.f32 %0, %1, %2;" : "=r"(pair) : "f"(high), "f"(low));
  }
  return pair;
}

WARPFOLD_DEVICE bool less_equal(float a, float b) {
  int result;
  asm("{ .reg .pred p; setp.le.f32 p, %1, %2; selp.s32 %0, 1, 0, p; }" : "=r"(result) : "f"(a), "f"(b));
  return result != 0;
}
// NOLINTEND(misc-const-correctness)

}  // namespace warpfold::detail::ptx
