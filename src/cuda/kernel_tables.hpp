// The boundary between the plain C++ of the CUDA back end and its kernels. For a checked call, each function
// here says which kernels are compiled, and gives the launcher that carries out a plan for them.
#pragma once

#include "plan/reduction_plan.hpp"
#include "plan/scan_plan.hpp"
#include "warpfold/device/plan/exact.hpp"
#include "warpfold/device/plan/scan.hpp"
#include "warpfold/device/plan/select.hpp"
#include "warpfold/device/runtime/workspace.hpp"

namespace warpfold::detail::gpu {

struct reduce_entry {
  reduce_kernels kernels;
  void (*launch)(const gpu_reduce_plan& plan, const reduction_plan& call, const operands& arrays,
                 const bound_workspace& memory);
};

struct scan_entry {
  scan_kernels kernels;
  void (*launch)(const gpu_scan_plan& plan, const scan_plan& call, const operand_array& input,
                 const bound_workspace& memory);
};

// Family is one of src/builtin's. See reduce_kernels.cuh and scan_kernels.cuh.
template <class Family>
reduce_entry find_reduce_kernels(const reduction_plan& call);
template <class Family>
scan_entry find_scan_kernels(const scan_plan& call);

void launch_select(const gpu_select_plan& plan, const select_plan& call, const bound_workspace& memory);
void launch_run_offsets(const gpu_select_plan& plan, const run_offsets_plan& call,
                        const bound_workspace& memory);

void launch_exact_merge(std::int64_t* words, const std::int64_t* other, int count, cudaStream_t stream);
void launch_exact_round(const std::int64_t* words, const exact::format& format, const exact::request& wanted,
                        void* output, cudaStream_t stream);
void launch_find_bad_offset(const segment_offsets& offsets, std::int64_t length,
                            unsigned long long* first_bad, cudaStream_t stream);

struct exact_entry {
  exact_problem (*describe)(const exact_call& call);
  void (*launch)(const gpu_exact_plan& plan, const exact_call& call, const bound_workspace& memory);
};

exact_entry find_exact_kernels(exact_kind kind, const exact_call& call);

}  // namespace warpfold::detail::gpu
