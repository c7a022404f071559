#pragma once

#include "api/workspace.hpp"
#include "cpu/backend.hpp"
#include "cuda/backend.hpp"

namespace warpfold::detail {

// Hands a plan to the back end of its device.
inline void run_reduction(const reduction_plan& plan) {
  if (plan.device.kind == device_kind::cuda) return gpu::reduce(plan);
  if (!skips_cpu_run(plan.launch, plan.shape)) plan.exact ? cpu::reduce_exactly(plan) : cpu::reduce(plan);
}

}  // namespace warpfold::detail
