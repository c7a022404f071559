// The kernels of the linear recurrence. Rows get one for each type of up to 32 bits. The others get one for
// each type of arithmetic, and branch on the types of the arrays.
#include "cuda/kernel_tables.hpp"
#include "warpfold/device/scan/launch.cuh"
#include "warpfold/device/scan/recurrence_rows.cuh"
#include "warpfold/device/scan/recurrence_source.cuh"

namespace warpfold::detail::gpu {
namespace {

constexpr kernel_set general_kinds = kernels_of<kernel_kind::scan_strided, kernel_kind::scan_by_offsets>;
constexpr dtype_set narrow_floats = float_types & ~set_of(dtype::float64);

template <class A>
scan_kernels kernels_with(kernel_set kinds) {
  scan_kernels kernels = scan_kernels_for<affine_map<A>, affine<A>>(kinds);
  kernels.inputs = recurrence_source<A>::inputs;
  return kernels;
}

template <class T>
void launch_aligned_rows(const gpu_recurrence_plan& plan, const recurrence_plan& call,
                         const bound_workspace& memory) {
  const row_scan_plan& rows = std::get<row_scan_plan>(plan.work);
  const recurrence_row_scan<T> scan = {reinterpret_cast<const T*>(call.b.data), static_cast<T*>(call.output),
                                       call.terms, rows.work, plan.rows};
  launch_pipeline(rows.pipeline, scan, memory);
}

template <class A, dtype_set ResultTypes>
void launch_general(const gpu_recurrence_plan& plan, const recurrence_plan& call, const operand_array& b,
                    const bound_workspace& memory) {
  recurrence_source<A> from = {{b}, call.b.type, call.terms, {}};
  if (const auto* strided = std::get_if<strided_scan_plan>(&plan.work))
    from.slots = plan_recurrence_slots(strided->work, call.shape, call.terms.a);
  launch_scan<general_kinds>(plan, from, affine<A>{}, any_sink<ResultTypes>{call.output, call.result_type},
                             identity_of{}, false, call.shape,
                             {call.segments.value_or(segment_offsets{}), {}}, memory);
}

}  // namespace

scan_kernels find_recurrence_kernels(const recurrence_plan& call) {
  if (call.result_type == dtype::float64) return kernels_with<double>(general_kinds);
  const kernel_set rows = call.result_type == call.b.type ? kernels_of<kernel_kind::scan_rows> : 0;
  return kernels_with<float>(general_kinds | rows);
}

void launch_recurrence(const gpu_recurrence_plan& plan, const recurrence_plan& call, const operand_array& b,
                       const bound_workspace& memory) {
  if (call.result_type == dtype::float64)
    return launch_general<double, set_of(dtype::float64)>(plan, call, b, memory);
  if (plan.kind != kernel_kind::scan_rows) return launch_general<float, narrow_floats>(plan, call, b, memory);
  if (call.result_type == dtype::float32) return launch_aligned_rows<float>(plan, call, memory);
  (call.result_type == dtype::float16 ? launch_aligned_rows<float16>
                                      : launch_aligned_rows<bfloat16>)(plan, call, memory);
}

}  // namespace warpfold::detail::gpu
