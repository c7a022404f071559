// The element-wise steps of the gradients. They serve the Python package, and are not a public interface.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace warpfold::detail {

// Each is linear in `scale`, which is a gradient or a tangent. ops/formulas.hpp defines them.
enum class formula : std::uint8_t {
  copy,         // scale
  product,      // x * scale
  quotient,     // scale / x
  difference,   // (x - y) * scale
  ratio,        // (x / y) * scale
  exponential,  // exp(x - y) * scale
  equality,     // (x == y) * scale
  cofactor,     // The product of the other factors, where y factors are 0 and `scale` is that of the rest.
};

inline constexpr std::array all_formulas = {formula::copy,       formula::product, formula::quotient,
                                            formula::difference, formula::ratio,   formula::exponential,
                                            formula::equality,   formula::cofactor};

constexpr std::string_view name(formula chosen) {
  switch (chosen) {
    case formula::copy: return "copy";
    case formula::product: return "product";
    case formula::quotient: return "quotient";
    case formula::difference: return "difference";
    case formula::ratio: return "ratio";
    case formula::exponential: return "exponential";
    case formula::equality: return "equality";
    case formula::cofactor: return "cofactor";
  }
  return "unknown";
}

constexpr bool reads_x(formula chosen) { return chosen != formula::copy; }
constexpr bool reads_y(formula chosen) { return chosen >= formula::difference; }

}  // namespace warpfold::detail
