// The kernels for complex products and for magnitudes. They are rarer than the others, and so have only the
// kernels that take every layout.
#include "builtin/complex_scan.hpp"
#include "cuda/kernel_tables.hpp"
#include "cuda/kernels/result_writer.cuh"
#include "warpfold/device/load/any_elements.cuh"
#include "warpfold/device/reduce/launch.cuh"
#include "warpfold/device/scan/launch.cuh"

namespace warpfold::detail::gpu {
namespace {

template <class Family, class Op, dtype_set Types>
struct pair_kernels {
  using elements = any_elements<double, Types, Types & float_types>;
  using input = source<elements, pairing::partner_or_itself, masking::by_state>;
  static constexpr kernel_set kinds = general_kernels | segment_kernels;
  static_assert(sizeof(state_of<masked<Op>>) <= max_window_state_bytes);

  static void launch(const gpu_reduce_plan& plan, const reduction_plan& call, const operands& arrays,
                     const bound_workspace& memory) {
    const elements widening(call.input_type);
    Op op{};
    if constexpr (std::same_as<Op, magnitudes>) op.measure = call.results.measure;
    launch_reduce<kinds>(plan, input{arrays, widening, call.skip_nan, {}, widening}, masked<Op>{op},
                         result_writer<Family, true>{call.results}, call.shape, memory);
  }

  static reduce_entry entry() { return {reduce_kernels_for<input, masked<Op>>(kinds), launch, true}; }
};

template <class T>
struct product_scan_kernels {
  using number = stored_complex<T>;
  using op = complex_prod_of<T>;
  static constexpr kernel_set kinds =
      kernels_of<kernel_kind::scan_strided, kernel_kind::scan_by_offsets, kernel_kind::scan_by_keys>;

  static void launch(const gpu_scan_plan& plan, const scan_plan& call, const operand_array& input,
                     const bound_workspace& memory) {
    launch_scan<kinds>(plan, source<typed_elements<number>>{{input}, {}}, op{},
                       typed_sink<number>{static_cast<number*>(call.results.output)}, identity_of{},
                       call.exclusive, call.shape, {call.segments.value_or(segment_offsets{}), call.keys},
                       memory);
  }

  static scan_entry entry() { return {scan_kernels_for<number, op>(kinds), launch}; }
};

}  // namespace

reduce_entry find_complex_kernels(const reduction_plan& call) {
  constexpr dtype_set parts = set_of(dtype::float32) | set_of(dtype::float64);
  return call.results.is_complex ? pair_kernels<complex_prod_family, complex_prod, parts>::entry()
                                 : pair_kernels<magnitude_family, magnitudes, every_type>::entry();
}

scan_entry find_complex_scan_kernels(const scan_plan& call) {
  return call.input_type == dtype::complex64 ? product_scan_kernels<float>::entry()
                                             : product_scan_kernels<double>::entry();
}

}  // namespace warpfold::detail::gpu
