// The cumulative product of complex numbers, a value at a time. Threads share the lines.
#include <algorithm>

#include "builtin/complex_scan.hpp"
#include "cpu/backend.hpp"
#include "cpu/copy/subarrays.hpp"
#include "cpu/runtime/float_environment.hpp"
#include "cpu/runtime/thread_budget.hpp"
#include "warpfold/ops/tree.hpp"

namespace warpfold::detail::cpu {
namespace {

template <class T>
void scan_line(const scan_plan& plan, const offset_set& start) {
  const complex_prod_of<T> op{};
  const axis& along = plan.shape.reduced[0];
  tree_stack<complex_prod_of<T>, 62> stack;
  std::int64_t next_segment = 0;
  for (std::int64_t i = 0; i < along.extent; ++i) {
    if (plan.keys.exists() && plan.keys.starts_run(i)) stack.clear();
    for (; plan.segments && (*plan.segments)[next_segment] == i; ++next_segment) stack.clear();
    const offset_set at = start + along.stride * i;
    const complex_prod::state own = op.lift(static_cast<const stored_complex<T>*>(plan.input)[at.input], i);
    if (!plan.exclusive) stack.push(op, own);
    static_cast<stored_complex<T>*>(plan.results.output)[at.output] = op.finish(stack.total(op), i);
    if (plan.exclusive) stack.push(op, own);
  }
}

}  // namespace

void scan_complex_products(const scan_plan& plan) {
  const default_float_environment environment;
  const axis_span kept = plan.shape.kept.empty() ? axis_span(unit_axis) : axis_span(plan.shape.kept);
  const std::int64_t lines = index_count(plan.shape.kept);
  const int threads = useful_threads(lines * plan.shape.reduced[0].extent, size_of(plan.input_type));
  const std::int64_t each = ceil_div<std::int64_t>(lines, threads);
  const auto scan = plan.input_type == dtype::complex64 ? scan_line<float> : scan_line<double>;
  parallel_for(threads, threads, [&](std::int64_t task, int /*thread*/) {
    for (std::int64_t line = task * each; line < std::min((task + 1) * each, lines); ++line)
      scan(plan, index_range{kept, line, 1}.start());
  });
}

}  // namespace warpfold::detail::cpu
