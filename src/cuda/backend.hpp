// What the CUDA back end offers the API layer. In a build without nvcc there is no device, and absent.cpp
// says so.
#pragma once

#include <cstddef>
#include <functional>
#include <span>
#include <string_view>

#include "plan/elementwise_plan.hpp"
#include "plan/exact_state.hpp"
#include "plan/matmul_plan.hpp"
#include "plan/recurrence_plan.hpp"
#include "plan/reduction_plan.hpp"
#include "plan/row_plan.hpp"
#include "plan/scan_plan.hpp"
#include "warpfold/device/plan/tuning.hpp"

namespace warpfold::detail::gpu {

int device_count() noexcept;

// Throws, with the reason, unless the device can be used. The functions below take that as given.
void require_device(int index);

// Throws unless kernels on the device can reach `data` when `stream` runs. `role` names the argument.
void require_reachable(int index, const void* data, std::string_view role, void* stream);

void describe(int index, wf_device_info& info);
void* allocate(int index, std::size_t bytes, void* stream);
void release(int index, void* data, void* stream);
void copy(int index, void* destination, const void* source, std::size_t bytes, void* stream);
void synchronize(int index, void* stream);
void release_scratch(int index);

// Only bench/tuning passes other numbers than the default ones.
void reduce(const reduction_plan& call, const tuning_table& tuning = default_tuning);
void scan(const scan_plan& call, const tuning_table& tuning = default_tuning);
void linear_recurrence(const recurrence_plan& call);
void select(const select_plan& call, const tuning_table& tuning = default_tuning);
void run_rows(const row_plan& call, const tuning_table& tuning = default_tuning);
void matmul(const matmul_call& call, const tuning_table& tuning = default_tuning);
void elementwise(const elementwise_plan& call);
void run_offsets(const run_offsets_plan& call);
void group(const group_plan& call);
void count(const count_plan& call);

// Calls `use(memory, options)` with `bytes` of the call's workspace, and options that give the rest of it to
// the calls that `use` makes. A dry run of `use` comes first, to find what those need.
using scratch_user = std::function<void(void* memory, const launch_options& options)>;
void with_scratch(int index, const launch_options& launch, std::int64_t bytes, const scratch_user& use);

// Exact accumulators with at least one cell. In `cells`, the input's strides step from cell to cell.
void exact_reset(const exact_state& sum);
void exact_merge(const exact_state& sum, const exact_state& other);
void exact_round(const exact_state& sum, const layout& cells, const destination& results, double correction);
// `sum` is a single accumulator of float64 products. Each plan is an exact sum of squares of some floats.
void exact_add_squares(const exact_state& sum, std::span<const reduction_plan> arrays,
                       const launch_options& options);

// Waits for the stream. The first index at which the offsets are not a rise from 0 to `length`, or -1.
std::int64_t find_bad_offset(int index, const segment_offsets& offsets, std::int64_t length, void* stream);

}  // namespace warpfold::detail::gpu
