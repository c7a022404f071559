// Describes the kernels of an exact reduction to the planner, and carries out its plan.
#pragma once

#include <concepts>
#include <cstdint>

#include "warpfold/device/exact/interval_sum.cuh"
#include "warpfold/device/exact/reduce.cuh"
#include "warpfold/device/plan/exact.hpp"
#include "warpfold/device/reduce/launch.cuh"

namespace warpfold::detail {

// An interval sum's values are widened to doubles.
template <class Source>
inline constexpr bool tiles_need_few_registers<Source, interval_sum<float>> = false;

// IntervalKinds are the kernels to compile for interval sums, which only sums of floats have. Unless MayMask,
// the call leaves no value out.
template <class Terms, kernel_set IntervalKinds, bool MayMask>
class exact_kernels {
  using value = typename Terms::element;
  static constexpr bool has_intervals =
      IntervalKinds != 0 && Terms::kind == exact_kind::sums && std::floating_point<value>;

 public:
  static exact_problem describe(const exact_call& call) {
    reduce_kernels intervals{};
    if constexpr (has_intervals) {
      using op = interval_sum<value>;
      const int state_bytes = call.leaves_values_out() ? sizeof(state_of<masked<op>>) : sizeof(state_of<op>);
      if (call.target.accumulator == nullptr && contains(op::result_types, call.target.wanted.type))
        intervals = {IntervalKinds, state_bytes, sizeof(value)};
    }
    return {{call.shape, call.arrays, call.segments, intervals}, {Terms::format.words()}, Terms::batch};
  }

  static void launch(const gpu_exact_plan& plan, const exact_call& call, const bound_workspace& memory) {
    const typename Terms::input from = {call.arrays, typename Terms::elements(call.input_type),
                                        call.skip_nan};
    const indexer index(call.shape);
    auto* const partials = memory.get<std::int64_t>(plan.tables.partials);
    if constexpr (has_intervals) {
      if (plan.kind == kernel_kind::exact_interval) {
        const auto results = launch_intervals(plan, call, memory);
        return detail::launch<exact_fallback_kernel<Terms, std::remove_const_t<decltype(results)>>>(
            plan.tables.grid, memory.stream, from, index, plan.tables.work, call.target, partials, results);
      }
    }
    detail::launch<exact_table_kernel<Terms>>(plan.grid, memory.stream, from, index, plan.tables.work,
                                              call.target, partials);
  }

 private:
  static auto launch_intervals(const gpu_exact_plan& plan, const exact_call& call,
                               const bound_workspace& memory) {
    using op = interval_sum<value>;
    // The three narrow floats share these kernels.
    using elements = any_elements<value, std::same_as<value, float> ? float_types & ~set_of(dtype::float64)
                                                                    : set_of(dtype::float64)>;
    const op sum = {call.target.wanted.op == reduction::mean};
    const interval_results<op::result_types> results = {call.target.wanted.type, call.target.output,
                                                        memory.get<int>(plan.any_undecided)};
    if (!call.leaves_values_out()) {
      launch_reduce<IntervalKinds>(plan.intervals, source<elements>{call.arrays, elements(call.input_type)},
                                   sum, results, call.shape, memory);
    } else if constexpr (MayMask) {
      const source<elements, pairing::none, masking::by_state> from = {call.arrays, elements(call.input_type),
                                                                       call.skip_nan};
      launch_reduce<IntervalKinds>(plan.intervals, from, masked<op>{sum}, results, call.shape, memory);
    }
    return results;
  }
};

}  // namespace warpfold::detail
