// Where a scan's results go. `sink.with_type(use)` calls `use(output, store)` once for a whole tile, and
// `store(address, result, is_wanted)` then writes one result.
#pragma once

#include <type_traits>

#include "warpfold/core/storage.hpp"
#include "warpfold/device/runtime/ptx.cuh"

namespace warpfold::detail {

template <class Out, class Result>
WARPFOLD_DEVICE void store_if(bool is_wanted, Out* address, const Result& result) {
  if constexpr (std::is_same_v<Out, float16> || std::is_same_v<Out, bfloat16>) {
    // Otherwise the compiler moves the rounding under the condition, which then needs a branch.
    const Out rounded = Out::from_bits(ptx::keep(convert<Out>(result).bits));
    if (is_wanted) *address = rounded;
  } else if (is_wanted) {
    *address = convert<Out>(result);
  }
}

template <class Out>
struct typed_sink {
  Out* output;

  template <class Use>
  WARPFOLD_DEVICE void with_type(const Use& use) const {
    use(reinterpret_cast<unsigned char*>(output),
        [](unsigned char* address, const auto& result, bool is_wanted) {
          store_if(is_wanted, reinterpret_cast<Out*>(address), result);
        });
  }
};

// Results whose type is a run-time value, and one of Types.
template <dtype_set Types>
struct any_sink {
  void* output;
  dtype type;

  // Calls `use(std::type_identity<Out>{})` with the results' storage type.
  template <class Use>
  WARPFOLD_DEVICE void visit(const Use& use) const {
    visit_storage<Types>(type, use);
  }

  template <class Use>
  WARPFOLD_DEVICE void with_type(const Use& use) const {
    visit([&]<class Out>(std::type_identity<Out>) {
      typed_sink<Out>{static_cast<Out*>(output)}.with_type(use);
    });
  }
};

}  // namespace warpfold::detail
