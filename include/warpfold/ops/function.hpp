// Operators made from a lambda, or any other function of two values. The state has the type of the first
// argument, so for floats write 0.0F and not 0.
#pragma once

#include "warpfold/ops/checks.hpp"

namespace warpfold::ops {

// `identity` is the result for no values and the start of an exclusive scan, and is never combined.
template <class State, class Function>
class with_identity {
 public:
  WARPFOLD_INLINE with_identity(const State& identity, const Function& function)
      : identity_(identity), function_(function) {}

  [[nodiscard]] WARPFOLD_INLINE State identity() const { return identity_; }

  // A host function is right for host::reduce. Each call on the device checks for one, and gives an error.
#ifdef __NVCC__
#pragma nv_exec_check_disable
#endif
  [[nodiscard]] WARPFOLD_INLINE State combine(const State& left, const State& right) const {
#ifndef __CUDA_ARCH__
    // Host code compiles this to learn a result's type, and cannot call the lambda's stand-in.
    if constexpr (detail::is_device_lambda<Function>)
      __builtin_trap();
    else
#endif
      return function_(left, right);
  }

 private:
  template <class Op>
  friend struct detail::add_device_to_the_operators_functions;

  State identity_;
  Function function_;
};

// `initial` may be any value, as in CUB and Thrust. Each result is `function(initial, tree over the values)`,
// or `initial` if there are no values.
template <class State, class Function>
class with_initial : public with_identity<State, Function> {
 public:
  WARPFOLD_INLINE with_initial(const State& initial, const Function& function)
      : with_identity<State, Function>(initial, function) {}

  [[nodiscard]] WARPFOLD_INLINE State finish(const State& total, std::int64_t count) const {
    if (count == 0) return this->identity();
    return this->combine(this->identity(), total);
  }
};

}  // namespace warpfold::ops
