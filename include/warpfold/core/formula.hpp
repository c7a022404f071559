// The element-wise steps of the Python package's gradients and of its reproducible mode. They are not a
// public interface. ops/formulas.hpp defines them.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>

namespace warpfold::detail {

// A formula takes up to three arrays, x, y and `scale`, and one number, c.
enum class formula : std::uint8_t {
  // These are linear in `scale`, which is a gradient or a tangent.
  copy,           // scale
  product,        // x * scale
  quotient,       // scale / x
  difference,     // (x - y) * scale
  ratio,          // (x / y) * scale
  exponential,    // exp(x - y) * scale
  equality,       // (x == y) * scale
  cofactor,       // The product of the other factors, where y factors are 0 and `scale` is that of the rest.
  tanh_backward,  // For this and the next, x is the function's result.
  sigmoid_backward,
  silu_backward,  // For this and the next two, x is its argument.
  gelu_backward,
  gelu_tanh_backward,

  // These are functions of x.
  exp,
  expm1,
  log,
  log1p,
  sqrt,
  rsqrt,
  tanh,
  sigmoid,
  silu,
  gelu,
  gelu_tanh,
  erf,
  sin,
  cos,
  square,
  cube,
  multiply,  // x * c
  divide,    // x / c

  pow,      // x^y
  add,      // x + c * y
  lerp,     // x + c * (y - x)
  addcmul,  // x + c * y * scale
  addcdiv,  // x + c * (y / scale)
};

struct formula_facts {
  std::string_view name;
  std::string_view arrays;  // The first letter of each that it reads.
};

// In the order of the enumeration.
inline constexpr formula_facts formula_table[] = {
    {"copy", "s"},
    {"product", "xs"},
    {"quotient", "xs"},
    {"difference", "xys"},
    {"ratio", "xys"},
    {"exponential", "xys"},
    {"equality", "xys"},
    {"cofactor", "xys"},
    {"tanh_backward", "xs"},
    {"sigmoid_backward", "xs"},
    {"silu_backward", "xs"},
    {"gelu_backward", "xs"},
    {"gelu_tanh_backward", "xs"},
    {"exp", "x"},
    {"expm1", "x"},
    {"log", "x"},
    {"log1p", "x"},
    {"sqrt", "x"},
    {"rsqrt", "x"},
    {"tanh", "x"},
    {"sigmoid", "x"},
    {"silu", "x"},
    {"gelu", "x"},
    {"gelu_tanh", "x"},
    {"erf", "x"},
    {"sin", "x"},
    {"cos", "x"},
    {"square", "x"},
    {"cube", "x"},
    {"multiply", "x"},
    {"divide", "x"},
    {"pow", "xy"},
    {"add", "xy"},
    {"lerp", "xy"},
    {"addcmul", "xys"},
    {"addcdiv", "xys"},
};

inline constexpr int formula_count = static_cast<int>(formula::addcdiv) + 1;
static_assert(std::size(formula_table) == formula_count);

inline constexpr auto all_formulas = [] {
  std::array<formula, formula_count> all{};
  for (int i = 0; i < formula_count; ++i) all[i] = static_cast<formula>(i);
  return all;
}();

constexpr std::string_view name(formula chosen) { return formula_table[static_cast<int>(chosen)].name; }

constexpr bool reads_array(formula chosen, char letter) {
  return formula_table[static_cast<int>(chosen)].arrays.find(letter) != std::string_view::npos;
}
constexpr bool reads_x(formula chosen) { return reads_array(chosen, 'x'); }
constexpr bool reads_y(formula chosen) { return reads_array(chosen, 'y'); }
constexpr bool reads_scale(formula chosen) { return reads_array(chosen, 's'); }

}  // namespace warpfold::detail
