// Describes the kernels of an exact reduction to the planner, and carries out its plan.
#pragma once

#include <concepts>
#include <cstdint>

#include "warpfold/device/exact/interval_variance.cuh"
#include "warpfold/device/exact/reduce.cuh"
#include "warpfold/device/plan/exact.hpp"
#include "warpfold/device/reduce/launch.cuh"

namespace warpfold::detail {

template <class Op>
constexpr kernel_set kinds_that_suit(kernel_set kinds) {
  return order_free<Op> ? kinds : kinds & ~kernels_of<kernel_kind::reduce_vectors>;
}

// Sums and means of floats in interval arithmetic, by the kernels of Kinds. Unless MayMask, no call leaves a
// value out.
template <class Value, kernel_set Kinds, bool MayMask>
struct interval_sums {
  using op = interval_sum<Value>;
  using results = interval_results<op::result_types>;
  static constexpr kernel_set kinds = kinds_that_suit<op>(Kinds);
  static constexpr kernel_set masked_kinds = Kinds & (general_kernels | segment_kernels);

  static reduce_kernels describe(const exact_call& call) {
    if (!contains(op::result_types, call.target.wanted.type)) return {};
    if (call.leaves_values_out()) return {masked_kinds, sizeof(state_of<masked<op>>), sizeof(Value)};
    return {kinds, sizeof(state_of<op>), sizeof(Value), order_free<op>, ignores_positions<op>};
  }

  static void launch(const gpu_reduce_plan& plan, const exact_call& call, const results& write,
                     const bound_workspace& memory) {
    // The three narrow floats share these kernels.
    using elements = any_elements<Value, std::same_as<Value, float> ? float_types & ~set_of(dtype::float64)
                                                                    : set_of(dtype::float64)>;
    const op sum = {call.target.wanted.op == reduction::mean};
    if (!call.leaves_values_out()) {
      launch_reduce<kinds>(plan, source<elements>{call.arrays, elements(call.input_type)}, sum, write,
                           call.shape, memory);
    } else if constexpr (MayMask) {
      const source<elements, pairing::none, masking::by_state> from = {call.arrays, elements(call.input_type),
                                                                       call.skip_nan};
      launch_reduce<masked_kinds>(plan, from, masked<op>{sum}, write, call.shape, memory);
    }
  }
};

// The same for variances, without masks or segments. Wide integers are read as doubles.
template <class Value, kernel_set Kinds>
struct interval_variances {
  using op = interval_variance<Value>;
  using results = interval_results<op::result_types>;
  static constexpr kernel_set kinds = kinds_that_suit<op>(Kinds) & ~segment_kernels;
  static constexpr dtype_set types =
      std::same_as<Value, float> ? op::result_types : types_of_size<8> | (integer_types & types_of_size<4>);

  static reduce_kernels describe(const exact_call& call) {
    const exact::request& wanted = call.target.wanted;
    const bool applies = wanted.op == reduction::var && (wanted.correction == 0 || wanted.correction == 1) &&
                         contains(types, call.input_type) && contains(op::result_types, wanted.type) &&
                         !call.leaves_values_out() && call.segments == nullptr &&
                         index_count(call.shape.reduced) <= op::max_count;
    return {applies ? kinds : 0, sizeof(state_of<op>), sizeof(Value), order_free<op>, ignores_positions<op>};
  }

  static void launch(const gpu_reduce_plan& plan, const exact_call& call, const results& write,
                     const bound_workspace& memory) {
    using elements = any_elements<Value, types>;
    op variance{};
    variance.correction = call.target.wanted.correction;
    if constexpr (std::same_as<Value, double>)
      variance.exact_below = is_float(call.input_type) ? infinity<double> : 0x1p53;
    launch_reduce<kinds>(plan, source<elements>{call.arrays, elements(call.input_type)}, variance, write,
                         call.shape, memory);
  }
};

// IntervalKinds are the kernels to compile for interval arithmetic, where an operation has it.
template <class Terms, kernel_set IntervalKinds, bool MayMask>
class exact_kernels {
  using value = typename Terms::element;
  static constexpr bool is_variance = Terms::kind == exact_kind::moments && !Terms::is_weighted;
  static constexpr bool has_intervals =
      is_variance ? (IntervalKinds & general_kernels) != 0
                  : IntervalKinds != 0 && Terms::kind == exact_kind::sums && std::floating_point<value>;
  using wide = std::conditional_t<std::same_as<value, float>, float, double>;
  using intervals = std::conditional_t<is_variance, interval_variances<wide, IntervalKinds>,
                                       interval_sums<wide, IntervalKinds, MayMask>>;

 public:
  static exact_problem describe(const exact_call& call) {
    reduce_kernels kernels{};
    if constexpr (has_intervals) {
      if (!call.target.field.exists()) kernels = intervals::describe(call);
    }
    return {{call.shape, call.arrays, call.segments, kernels, call.map},
            {Terms::format.words()},
            Terms::batch,
            is_variance};
  }

  static void launch(const gpu_exact_plan& plan, const exact_call& call, const bound_workspace& memory) {
    const typename Terms::input from = {call.arrays,
                                        typename Terms::elements(call.input_type),
                                        call.skip_nan,
                                        {},
                                        typename Terms::elements(call.partner_type)};
    const indexer index(call.shape);
    auto* const partials = memory.get<std::int64_t>(plan.tables.partials);
    if constexpr (has_intervals) {
      if (plan.kind == kernel_kind::exact_interval) {
        using results = typename intervals::results;
        const results write = {call.target.wanted.type, call.target.output,
                               memory.get<int>(plan.any_undecided), call.target.has_empty, call.target.empty};
        intervals::launch(plan.intervals, call, write, memory);
        return detail::launch<exact_fallback_kernel<Terms, results>>(
            plan.tables.grid, memory.stream, from, index, plan.tables.work, call.target, partials, write);
      }
    }
    detail::launch<exact_table_kernel<Terms>>(plan.grid, memory.stream, from, index, plan.tables.work,
                                              call.target, partials);
  }
};

}  // namespace warpfold::detail
