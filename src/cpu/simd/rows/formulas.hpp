// The formulas that loops.hpp evaluates. `formula[i]` is value i, and `formula.from(first)` is a formula for
// the vector that starts there. Taking that step first leaves the compiler a loop that it always vectorises.
// They are scalar code, and so belong to no instruction set.
#pragma once

#include <cstdint>

#include "warpfold/ops/rows/norm.hpp"

namespace warpfold::detail::cpu::formulas {

template <class A>
struct stored {
  const A* values;

  [[nodiscard]] WARPFOLD_INLINE stored from(std::int64_t first) const { return {values + first}; }
  WARPFOLD_INLINE A operator[](int lane) const { return values[lane]; }
};

// With `index_mask` 0, every vector is the first. That stands for a parameter that the call lacks.
template <class A>
struct stored_or_repeated {
  const A* values;
  std::int64_t index_mask;

  [[nodiscard]] WARPFOLD_INLINE stored<A> from(std::int64_t first) const {
    return {values + (first & index_mask)};
  }
};

// The position is a real, since an int would halve the lanes of a float64. Within a chunk it is exact.
template <class A>
struct one_hot {
  A position;

  [[nodiscard]] WARPFOLD_INLINE one_hot from(std::int64_t first) const {
    return {position - static_cast<A>(first)};
  }
  WARPFOLD_INLINE A operator[](int lane) const { return position == lane_numbers[lane] ? 1 : 0; }

  static constexpr A lane_numbers[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
};

// `function` of one, two or three others. It is a lambda, so only flattening can force it inline.
template <class Function, class... Arguments>
struct mapped;

template <class Function, class... Arguments>
WARPFOLD_INLINE mapped<Function, Arguments...> map(const Function& function, const Arguments&... arguments) {
  return {function, arguments...};
}

template <class Function, class X>
struct mapped<Function, X> {
  Function function;
  X x;

  [[nodiscard]] WARPFOLD_INLINE auto from(std::int64_t first) const { return map(function, x.from(first)); }
  [[gnu::flatten]] auto operator[](int lane) const { return function(x[lane]); }
};

template <class Function, class X, class Y>
struct mapped<Function, X, Y> {
  Function function;
  X x;
  Y y;

  [[nodiscard]] WARPFOLD_INLINE auto from(std::int64_t first) const {
    return map(function, x.from(first), y.from(first));
  }
  [[gnu::flatten]] auto operator[](int lane) const { return function(x[lane], y[lane]); }
};

template <class Function, class X, class Y, class Z>
struct mapped<Function, X, Y, Z> {
  Function function;
  X x;
  Y y;
  Z z;

  [[nodiscard]] WARPFOLD_INLINE auto from(std::int64_t first) const {
    return map(function, x.from(first), y.from(first), z.from(first));
  }
  [[gnu::flatten]] auto operator[](int lane) const { return function(x[lane], y[lane], z[lane]); }
};

// Two functions for `map`.
struct with_canonical_nan {
  template <class A>
  WARPFOLD_INLINE A operator()(A value) const {
    return canonical(value);
  }
};

template <class A>
struct weight_term {
  standardiser<A> standardise;

  WARPFOLD_INLINE A operator()(A x, A g) const { return standardise.weight_term(x, g); }
};

}  // namespace warpfold::detail::cpu::formulas
