// The element-wise steps of the gradients. A framework's own would not do: its exponential and its division
// differ between devices, and its compiler fuses a product with the next sum.
#pragma once

#include <type_traits>

#include "warpfold/core/exponential.hpp"
#include "warpfold/core/formula.hpp"

namespace warpfold::detail {

template <formula F, class A>
WARPFOLD_INLINE A evaluate_formula([[maybe_unused]] A x, [[maybe_unused]] A y, A scale) {
  if constexpr (F == formula::copy) {
    return scale;
  } else if constexpr (F == formula::product) {
    return multiply(x, scale);
  } else if constexpr (F == formula::quotient) {
    return divide(scale, x);
  } else if constexpr (F == formula::difference) {
    return multiply(subtract(x, y), scale);
  } else if constexpr (F == formula::ratio) {
    return multiply(divide(x, y), scale);
  } else if constexpr (F == formula::exponential) {
    return multiply(exponential(subtract(x, y)), scale);
  } else if constexpr (F == formula::equality) {
    return multiply(x == y ? A{1} : A{0}, scale);
  } else {
    static_assert(F == formula::cofactor);
    const bool is_zero = x == 0;
    const A others = divide(scale, is_zero ? A{1} : x);
    return y == (is_zero ? A{1} : A{0}) ? others : A{0};
  }
}

template <formula F>
using formula_constant = std::integral_constant<formula, F>;

// Calls `use(formula_constant<F>{})` for the F that is `chosen`.
template <class Use>
WARPFOLD_INLINE void visit_formula(formula chosen, const Use& use) {
  switch (chosen) {
    case formula::copy: return use(formula_constant<formula::copy>{});
    case formula::product: return use(formula_constant<formula::product>{});
    case formula::quotient: return use(formula_constant<formula::quotient>{});
    case formula::difference: return use(formula_constant<formula::difference>{});
    case formula::ratio: return use(formula_constant<formula::ratio>{});
    case formula::exponential: return use(formula_constant<formula::exponential>{});
    case formula::equality: return use(formula_constant<formula::equality>{});
    case formula::cofactor: return use(formula_constant<formula::cofactor>{});
  }
}

}  // namespace warpfold::detail
