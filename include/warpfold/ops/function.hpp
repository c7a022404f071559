// Operators made from a lambda, or any other function of two values. The state has the type of the first
// argument, so for floats write 0.0F and not 0.
#pragma once

#include "warpfold/ops/checks.hpp"

namespace warpfold::ops {

// `identity` is the result for no values and the start of an exclusive scan, and is never combined.
template <class State, class Function>
class with_identity {
 public:
  static constexpr bool is_device_only = detail::is_device_lambda<Function>;

  WARPFOLD_INLINE with_identity(const State& identity, const Function& function)
      : identity_(identity), function_(function) {}

  [[nodiscard]] WARPFOLD_INLINE State identity() const { return identity_; }
  [[nodiscard]] WARPFOLD_INLINE State combine(const State& left, const State& right) const {
#ifndef __CUDA_ARCH__
    // Host code compiles this to learn a result's type, and cannot call the lambda's stand-in.
    if constexpr (is_device_only)
      __builtin_trap();
    else
#endif
      return function_(left, right);
  }

 private:
  State identity_;
  Function function_;
};

// `initial` may be any value, as in CUB and Thrust. Each result is `function(initial, tree over the values)`,
// or `initial` if there are no values.
template <class State, class Function>
class with_initial : public with_identity<State, Function> {
 public:
  static constexpr bool has_initial_value = true;

  WARPFOLD_INLINE with_initial(const State& initial, const Function& function)
      : with_identity<State, Function>(initial, function) {}

  [[nodiscard]] WARPFOLD_INLINE State finish(const State& total, std::int64_t count) const {
    if (count == 0) return this->identity();
    return this->combine(this->identity(), total);
  }
};

}  // namespace warpfold::ops
