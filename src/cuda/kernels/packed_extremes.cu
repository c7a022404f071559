// The minima and maxima of narrow types down columns, which are compared a word at a time.
#include "cuda/kernel_tables.hpp"
#include "warpfold/device/reduce/column_extremes.cuh"
#include "warpfold/device/scan/launch.cuh"
#include "warpfold/ops/minmax.hpp"

namespace warpfold::detail::gpu {
namespace {

template <int Bytes>
void launch_packed_scan(const gpu_scan_plan& plan, const scan_plan& call, const operand_array& input,
                        const bound_workspace& memory) {
  const source<typed_elements<std::uint32_t>> words = {{input}, {}};
  const packed_extreme<Bytes> op(call.input_type, call.results.op == reduction::min);
  const typed_sink<std::uint32_t> sink = {static_cast<std::uint32_t*>(call.results.output)};
  if (const auto* work = std::get_if<staged_scan_work>(&plan.work))
    return launch_staged_scan(plan.grid, *work, words, op, sink, identity_of{}, call.exclusive, memory);
  launch_scan<kernels_of<kernel_kind::scan_strided>>(plan, words, op, sink, identity_of{}, call.exclusive,
                                                     call.shape, {}, memory);
}

}  // namespace

scan_entry find_packed_scan_kernels(const scan_plan& call) {
  scan_kernels kernels = scan_kernels_for<std::uint32_t, ops::max<std::uint32_t>>(
      kernels_of<kernel_kind::scan_staged, kernel_kind::scan_strided>);
  kernels.is_packed = true;
  return {kernels, size_of(call.input_type) == 1 ? launch_packed_scan<1> : launch_packed_scan<2>};
}

void launch_column_extremes(const gpu_reduce_plan& plan, const reduction_plan& call, const operands& arrays,
                            const bound_workspace& memory) {
  const auto& work = std::get<column_extremes_work>(plan.work);
  const destination& to = call.results;
  const bool as_truth = to.type == dtype::boolean;
  column_extremes_writer write = {{call.input_type, as_truth}, work.vectors, as_truth, {}, {}};
  (to.op == reduction::max || to.op == reduction::any ? write.greatest : write.least) = {to.output, false};
  if (to.op == reduction::minmax) write.greatest = {to.second_output, true};
  const auto launch =
      size_of(call.input_type) == 1 ? detail::launch_column_extremes<1> : detail::launch_column_extremes<2>;
  launch(plan.grid, work, plan.partials, arrays[operand::input], write, call.shape, memory);
}

}  // namespace warpfold::detail::gpu
