// Where a scan's results go. `sink.visit(use)` calls `use(std::type_identity<Out>{})` with their storage
// type, once for a whole tile.
#pragma once

#include <cstdint>
#include <type_traits>

#include "warpfold/core/storage.hpp"
#include "warpfold/device/runtime/ptx.cuh"
#include "warpfold/ops/affine.hpp"
#include "warpfold/ops/prod.hpp"
#include "warpfold/ops/sum.hpp"

namespace warpfold::detail {

// The result for a prefix of `count` values. To finish a sum, a product or a map is only to make its NaN
// canonical, which rounding to 16 bits does anyway.
template <class Out, class Op>
WARPFOLD_DEVICE Out finish_as(const Op& op, const state_of<Op>& prefix, std::int64_t count) {
  if constexpr (one_of<Out, float16, bfloat16> && one_of<Op, ops::sum<float>, ops::prod<float>>) {
    return Out(prefix);
  } else if constexpr (one_of<Out, float16, bfloat16> && one_of<Op, affine<float>>) {
    return Out(prefix.b);
  } else {
    return convert<Out>(finish(op, prefix, count));
  }
}

template <class Out>
WARPFOLD_DEVICE void store_if(bool is_wanted, unsigned char* address, Out result) {
  // Otherwise the compiler moves the rounding under the condition, which then needs a branch.
  if constexpr (one_of<Out, float16, bfloat16>) result.bits = ptx::keep(result.bits);
  if (is_wanted) *reinterpret_cast<Out*>(address) = result;
}

template <class Out>
struct typed_sink {
  Out* output;

  template <class Use>
  WARPFOLD_DEVICE void visit(const Use& use) const {
    use(std::type_identity<Out>{});
  }
};

// Results whose type is a run-time value, and one of Types.
template <dtype_set Types>
struct any_sink {
  void* output;
  dtype type;

  template <class Use>
  WARPFOLD_DEVICE void visit(const Use& use) const {
    visit_storage<Types>(type, use);
  }
};

}  // namespace warpfold::detail
