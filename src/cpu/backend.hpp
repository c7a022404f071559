// What the CPU back end offers the API layer, besides the thread count and the release of scratch in
// runtime/.
#pragma once

#include <string>

#include "cpu/runtime/scratch.hpp"
#include "cpu/runtime/targets.hpp"
#include "cpu/runtime/threads.hpp"
#include "plan/elementwise_plan.hpp"
#include "plan/exact_state.hpp"
#include "plan/matmul_plan.hpp"
#include "plan/recurrence_plan.hpp"
#include "plan/reduction_plan.hpp"
#include "plan/row_plan.hpp"
#include "plan/scan_plan.hpp"

namespace warpfold::detail::cpu {

// The plan's offsets, windows, order and edges have been checked.
void reduce(const reduction_plan& plan, const target& simd = active_target());
void reduce_exactly(const reduction_plan& plan, const target& simd = active_target());
void scan(const scan_plan& plan, const target& simd = active_target());
void scan_complex_products(const scan_plan& plan);
void linear_recurrence(const recurrence_plan& plan, const target& simd = active_target());
// A cross-entropy's targets have been checked.
void run_rows(const row_plan& plan, const target& simd = active_target());
void matmul(const matmul_call& call, const target& simd = active_target());
void elementwise(const elementwise_plan& plan, const target& simd = active_target());

void select(const select_plan& plan);
void run_offsets(const run_offsets_plan& plan, const target& simd = active_target());
void group(const group_plan& plan);
void count(const count_plan& plan);

// The words of an exact reduction with one output, which is not written. They are well within the headroom.
exact_words exact_total(const reduction_plan& values, const target& simd = active_target());

// These are as in cuda/backend.hpp.
void exact_reset(const exact_state& sum);
void exact_merge(const exact_state& sum, const exact_state& other);
void exact_round(const exact_state& sum, const layout& cells, const destination& results, double correction);

// The instruction set in use, such as "AVX2", or "portable" in a build without Highway.
inline std::string simd_target() { return active_target().name; }

}  // namespace warpfold::detail::cpu
