// The kernels of the family WARPFOLD_FAMILY, and the choice among them.
#include "cuda/any_elements.cuh"
#include "cuda/plan_operands.hpp"
#include "cuda/reduce.hpp"
#include "cuda/reduce_records.cuh"
#include "warpfold/device/reduce_columns.cuh"
#include "warpfold/device/reduce_rows.cuh"
#include "warpfold/device/reduce_segments.cuh"
#include "warpfold/device/reduce_tiles.cuh"
#include "warpfold/device/reduce_transposed.cuh"

#ifndef WARPFOLD_FAMILY
#define WARPFOLD_FAMILY sum_family
#endif

namespace warpfold::detail::gpu {
namespace {

template <class Family>
constexpr bool is_paired = std::same_as<Family, dot_family>;

// Long rows get a kernel for each input type, but only for its default result types, and for float32 summed
// in float64.
template <class Family, class Op, class T>
constexpr bool has_row_kernel = makes<Family, Op, T, narrow_accumulator<T>> ||
                                (std::same_as<Family, sum_family> && std::same_as<T, float>) ||
                                (stored_integer<T> && one_of<Family, sum_family, var_family, squares_family>);

// The kernels that are compiled for one input type. False if none suits the layout.
template <class Family, class T, class Op>
bool reduce_in_registers(const reduction_plan& plan, const operands& arrays, const Op& op) {
  const source<typed_elements<T>, is_paired<Family>> from{arrays, {}};
  const result_writer<Family> write{plan.results};
  auto* const stream = static_cast<cudaStream_t>(plan.launch.stream);
  if (has_long_rows<Op>(plan.shape, arrays)) {
    reduce_rows(from, op, write, plan.shape, stream);
    return true;
  }
  if constexpr (std::floating_point<T> && fits_column_kernel<T, Op>) {
    if (has_long_columns<Op>(plan.shape, arrays)) {
      reduce_columns(from, op, write, plan.shape, stream);
      return true;
    }
  }
  if constexpr (std::same_as<Op, ops::sum<float>> && std::same_as<T, float>) {
    if (has_records(plan.shape)) {
      reduce_records(static_cast<const T*>(plan.input), op, write, plan.shape, stream);
      return true;
    }
  }
  return false;
}

template <class Family, bool Masked, class Op, class Applied>
void reduce_any_layout(const reduction_plan& plan, const operands& arrays, const Applied& op) {
  const source<any_elements<Family, Op>, is_paired<Family>, Masked> from{
      arrays, any_elements<Family, Op>(plan.input_type), plan.skip_nan};
  const result_writer<Family> write{plan.results};
  auto* const stream = static_cast<cudaStream_t>(plan.launch.stream);
  if (plan.segments) return reduce_segments(from, op, write, plan.shape, *plan.segments, stream);
  // The planner has put the other operators' values in memory order.
  if constexpr (!Masked && (!order_free<Op> || std::same_as<Family, arg_family>)) {
    if (transposed_row_length(plan.shape) > 0) return reduce_transposed(from, op, write, plan.shape, stream);
  }
  reduce_tiles(from, op, write, plan.shape, stream);
}

}  // namespace

template <class Family>
void reduce_family(const reduction_plan& plan) {
  const operands arrays = operands_of(plan);
  visit_operator<Family>(plan.results, plan.input_type, plan.correction,
                         [&]<class Op, class T>(const Op& op, std::type_identity<T>) {
                           if (plan.leaves_values_out())
                             return reduce_any_layout<Family, true, Op>(plan, arrays, masked<Op>{op});
                           if constexpr (has_row_kernel<Family, Op, T>) {
                             if (!plan.segments && reduce_in_registers<Family, T>(plan, arrays, op)) return;
                           }
                           reduce_any_layout<Family, false, Op>(plan, arrays, op);
                         });
}

template void reduce_family<WARPFOLD_FAMILY>(const reduction_plan& plan);

}  // namespace warpfold::detail::gpu
