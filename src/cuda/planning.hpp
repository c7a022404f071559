// What the planners of all the calls are given.
#pragma once

#include <cstdlib>
#include <string_view>

#include "warpfold/device/runtime/run_plan.hpp"

namespace warpfold::detail::gpu {

// The kernels for larger calls would see few test cases if those had to be large. So with WARPFOLD_TEST_PLANS
// set to "medium" or "large", every call is planned as one of that size. "large" also plans for a single
// multiprocessor, and so without clusters.
inline target_gpu gpu_to_plan_for(const tuning_table& tuning) {
  static const char* const variable = std::getenv("WARPFOLD_TEST_PLANS");
  const std::string_view size = variable != nullptr ? variable : "";
  static constexpr tuning_table medium = {.max_small_values = 0, .strided_scan_cost = 1 << 20};
  static constexpr tuning_table large = {.max_small_values = 0, .max_medium_bytes = 0};
  if (size == "large") return {1, large};
  return current_gpu(size == "medium" ? medium : tuning);
}

template <class Call>
const segment_offsets* segments_of(const Call& call) {
  return call.segments ? &*call.segments : nullptr;
}

}  // namespace warpfold::detail::gpu
