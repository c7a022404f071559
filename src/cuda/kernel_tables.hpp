// The boundary between the plain C++ of the CUDA back end and its kernels. For a checked call, each function
// here says which kernels are compiled, and gives the launcher that carries out a plan for them.
#pragma once

#include "plan/elementwise_plan.hpp"
#include "plan/exact_state.hpp"
#include "plan/recurrence_plan.hpp"
#include "plan/reduction_plan.hpp"
#include "plan/scan_plan.hpp"
#include "warpfold/device/plan/exact.hpp"
#include "warpfold/device/plan/exact_list.hpp"
#include "warpfold/device/plan/groups.hpp"
#include "warpfold/device/plan/matmul.hpp"
#include "warpfold/device/plan/recurrence.hpp"
#include "warpfold/device/plan/rows.hpp"
#include "warpfold/device/plan/scan.hpp"
#include "warpfold/device/plan/select.hpp"
#include "warpfold/device/runtime/run_plan.hpp"

namespace warpfold::detail {

// It is defined in device/rows/kernels.cuh.
template <class Op>
void launch_rows(const gpu_row_plan& plan, const row_call& call, const bound_workspace& memory);

}  // namespace warpfold::detail

namespace warpfold::detail::gpu {

int max_row_cluster_blocks();

struct reduce_entry {
  reduce_kernels kernels;
  void (*launch)(const gpu_reduce_plan& plan, const reduction_plan& call, const operands& arrays,
                 const bound_workspace& memory);
  bool counts_kept_values;  // Under a mask. Otherwise its kernels cannot tell that an output has none.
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

// Kernels that can write `empty` to the outputs that a mask leaves no values, whatever the reduction is.
reduce_entry find_empty_kernels();

// See packed_extremes.cu. The scan's layout counts words.
scan_entry find_packed_scan_kernels(const scan_plan& call);
void launch_column_extremes(const gpu_reduce_plan& plan, const reduction_plan& call, const operands& arrays,
                            const bound_workspace& memory);

// See complex.cu.
reduce_entry find_complex_kernels(const reduction_plan& call);
scan_entry find_complex_scan_kernels(const scan_plan& call);

// See recurrence.cu.
scan_kernels find_recurrence_kernels(const recurrence_plan& call);
void launch_recurrence(const gpu_recurrence_plan& plan, const recurrence_plan& call, const operand_array& b,
                       const bound_workspace& memory);

void launch_matmul(const gpu_matmul_plan& plan, const matmul_call& call, const bound_workspace& memory);

void launch_elementwise(const elementwise_plan& call, cudaStream_t stream);

void launch_select(const gpu_select_plan& plan, const select_plan& call, const bound_workspace& memory);
void launch_run_offsets(const gpu_select_plan& plan, const run_offsets_plan& call,
                        const bound_workspace& memory);

void launch_add_to_each_cell(const reduction_plan& call, cudaStream_t stream);
void launch_exact_merge(const exact_state& sum, const exact_state& other, cudaStream_t stream);
void launch_exact_round(const exact_state& sum, const layout& cells, const exact_target& target,
                        cudaStream_t stream);
// `first` describes the first array of the list. `partial` has the words of any products, and is left zero.
void launch_exact_list(const exact_call& first, const array_list& list, const grid_shape& grid,
                       std::int64_t* partial, std::int64_t* sum, cudaStream_t stream);
void launch_find_bad_offset(const segment_offsets& offsets, std::int64_t length,
                            unsigned long long* first_bad, cudaStream_t stream);

struct exact_entry {
  exact_problem (*describe)(const exact_call& call);
  void (*launch)(const gpu_exact_plan& plan, const exact_call& call, const bound_workspace& memory);
};

exact_entry find_exact_kernels(exact_kind kind, const exact_call& call);

void launch_count(const gpu_count_plan& plan, const label_source& labels, const layout& shape,
                  const index_output& counts, cudaStream_t stream);
void launch_exact_groups(const gpu_exact_groups_plan& plan, const label_source& labels,
                         const layout& label_shape, const exact_call& call, const bound_workspace& memory);

// Element 0 of `lengths` becomes 0, and element i + 1 the length of window i within `length` values.
void launch_window_lengths(const window_plan& windows, std::int64_t length, std::int64_t* lengths,
                           cudaStream_t stream);

// These are label_sorter's functions.
sort_plan plan_label_sort(const label_source& labels, const sort_payload& payload, const target_gpu& gpu,
                          workspace_layout& workspace);
sorted_labels launch_label_sort(const sort_plan& plan, const label_source& labels, const layout& shape,
                                const bound_workspace& memory);
void launch_find_offsets(const sorted_labels& sorted, std::int64_t first_group, std::int64_t least_group,
                         std::int64_t groups, const index_output& offsets, cudaStream_t stream);
void run_group(const label_source& labels, const layout& shape, const group_outputs& to,
               const launch_context& context);

}  // namespace warpfold::detail::gpu
