// The element-wise steps of the gradients and of the reproducible mode. A framework's own would not do: its
// functions and its division differ between devices, and its compiler fuses a product with the next sum.
#pragma once

#include <type_traits>

#include "warpfold/core/formula.hpp"
#include "warpfold/ops/elementary/activations.hpp"
#include "warpfold/ops/elementary/power.hpp"
#include "warpfold/ops/elementary/trigonometry.hpp"

namespace warpfold::detail {

template <class A>
WARPFOLD_INLINE A cofactor(A x, A zeros, A product_of_rest) {
  const bool is_zero = x == 0;
  const A others = divide(product_of_rest, is_zero ? A{1} : x);
  return zeros == (is_zero ? A{1} : A{0}) ? others : A{0};
}

// It starts from the nearer end, and so gives each end exactly.
template <class A>
WARPFOLD_INLINE A interpolate(A start, A end, A weight) {
  const bool is_near_start = magnitude(weight) < A{0.5};
  return multiply_add(is_near_start ? weight : subtract(weight, A{1}), subtract(end, start),
                      is_near_start ? start : end);
}

// `chosen` is always a constant, so one case remains after inlining.
template <class A>
WARPFOLD_INLINE A evaluate_formula(formula chosen, A x, A y, A scale, A c) {
  switch (chosen) {
    case formula::copy: return scale;
    case formula::product: return multiply(x, scale);
    case formula::quotient: return divide(scale, x);
    case formula::difference: return multiply(subtract(x, y), scale);
    case formula::ratio: return multiply(divide(x, y), scale);
    case formula::exponential: return multiply(exponential(subtract(x, y)), scale);
    case formula::equality: return multiply(x == y ? A{1} : A{0}, scale);
    case formula::cofactor: return cofactor(x, y, scale);
    case formula::tanh_backward: return multiply(multiply_add(-x, x, A{1}), scale);
    case formula::sigmoid_backward: return multiply(multiply_add(-x, x, x), scale);
    case formula::silu_backward: return multiply(slope_of_gated(x, x), scale);
    case formula::gelu_backward: {
      const auto normal = normal_distribution<A>::at(x);
      return multiply(multiply_add(x, normal.density, normal.below), scale);
    }
    case formula::gelu_tanh_backward:
      return multiply(slope_of_gated(gelu_gate_argument(x), gelu_gate_argument(x, 3)), scale);
    case formula::exp: return exponential(x);
    case formula::expm1: return exponential_minus_one(x);
    case formula::log: return logarithm(x);
    case formula::log1p: return logarithm_of_one_plus(x);
    case formula::sqrt: return square_root(x);
    case formula::rsqrt: return reciprocal(square_root(x));
    case formula::tanh: return hyperbolic_tangent(x);
    case formula::sigmoid: return sigmoid(x);
    case formula::silu: return multiply(x, sigmoid(x));
    case formula::gelu: return multiply(x, normal_distribution<A>::at(x).below);
    case formula::gelu_tanh: return multiply(x, sigmoid(gelu_gate_argument(x)));
    case formula::erf: return error_function(x);
    case formula::sin: return sine(x);
    case formula::cos: return cosine(x);
    case formula::square: return multiply(x, x);
    case formula::cube: return multiply(multiply(x, x), x);
    case formula::multiply: return multiply(x, c);
    case formula::divide: return divide(x, c);
    case formula::pow: return power(x, y);
    case formula::add: return multiply_add(c, y, x);
    case formula::lerp: return interpolate(x, y, c);
    case formula::addcmul: return multiply_add(multiply(c, y), scale, x);
    case formula::addcdiv: return multiply_add(c, divide(y, scale), x);
  }
  return quiet_nan<A>;
}

template <formula F>
using formula_constant = std::integral_constant<formula, F>;

// Calls `use(formula_constant<F>{})` for the F that is `chosen`, which it finds by bisection.
template <int First = 0, int End = formula_count, class Use>
WARPFOLD_INLINE void visit_formula(formula chosen, const Use& use) {
  constexpr int middle = (First + End) / 2;
  if constexpr (middle == First) {
    use(formula_constant<static_cast<formula>(First)>{});
  } else if (static_cast<int>(chosen) < middle) {
    visit_formula<First, middle>(chosen, use);
  } else {
    visit_formula<middle, End>(chosen, use);
  }
}

}  // namespace warpfold::detail
