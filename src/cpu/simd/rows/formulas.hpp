// The formulas that loops.hpp evaluates. They are scalar, and so belong to no instruction set.
#pragma once

#include <cstdint>

#include "warpfold/ops/rows/norm.hpp"

namespace warpfold::detail::cpu::formulas {

template <class A>
struct stored {
  const A* values;

  WARPFOLD_INLINE A operator()(std::int64_t first, int lane) const { return values[first + lane]; }
};

// With `index_mask` 0, every vector is the first. That stands for a parameter that the call lacks.
template <class A>
struct stored_or_repeated {
  const A* values;
  std::int64_t index_mask;

  WARPFOLD_INLINE A operator()(std::int64_t first, int lane) const {
    return values[(first & index_mask) + lane];
  }
};

template <class A>
struct one_hot {
  int position;

  WARPFOLD_INLINE A operator()(std::int64_t first, int lane) const {
    return static_cast<A>(position - static_cast<int>(first)) == static_cast<A>(lane) ? 1 : 0;
  }
};

// `function` of one, two or three others.
template <class Function, class... Arguments>
struct mapped;

template <class Function, class X>
struct mapped<Function, X> {
  Function function;
  X x;

  WARPFOLD_INLINE auto operator()(std::int64_t first, int lane) const { return function(x(first, lane)); }
};

template <class Function, class X, class Y>
struct mapped<Function, X, Y> {
  Function function;
  X x;
  Y y;

  WARPFOLD_INLINE auto operator()(std::int64_t first, int lane) const {
    return function(x(first, lane), y(first, lane));
  }
};

template <class Function, class X, class Y, class Z>
struct mapped<Function, X, Y, Z> {
  Function function;
  X x;
  Y y;
  Z z;

  WARPFOLD_INLINE auto operator()(std::int64_t first, int lane) const {
    return function(x(first, lane), y(first, lane), z(first, lane));
  }
};

template <class Function, class... Arguments>
WARPFOLD_INLINE mapped<Function, Arguments...> map(const Function& function, const Arguments&... arguments) {
  return {function, arguments...};
}

template <class Formula>
struct with_canonical_nan {
  Formula formula;

  WARPFOLD_INLINE auto operator()(std::int64_t first, int lane) const {
    return canonical(formula(first, lane));
  }
};

template <class A>
struct weight_terms {
  standardiser<A> standardise;
  const A* x;
  const A* g;

  WARPFOLD_INLINE A operator()(std::int64_t first, int lane) const {
    return standardise.weight_term(x[first + lane], g[first + lane]);
  }
};

}  // namespace warpfold::detail::cpu::formulas
